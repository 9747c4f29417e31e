"""Checks on which files exist, which changed, and what Git has recorded."""

from __future__ import annotations

from ...errors import Unprovable
from ...text import listing
from ...workspace.patterns import TEST_FILES, matcher
from ...workspace.snapshots import differences
from .scene import Finding, Params, Scene


def present(params: Params, scene: Scene) -> Finding:
    missing = [
        pattern
        for pattern in params["paths"]
        if not any((scene.root / path).exists() for path in scene.now.select([pattern]))
    ]
    if missing:
        return Finding(False, f"missing: {listing(missing)}")
    return Finding(True, f"found {listing(params['paths'])}")


def changed(params: Params, scene: Scene) -> Finding:
    for pattern in params["paths"]:
        covers = matcher([pattern])
        if not any(map(covers, scene.now.files)):
            raise Unprovable(f"No file matches {pattern}. Is it misspelt?")
        if not scene.changes(covers):
            return Finding(False, f"{pattern} is as it was at the start")
    return Finding(True, f"changed: {listing(params['paths'])}")


def protected(params: Params, scene: Scene) -> Finding:
    patterns = params["paths"]
    old, new = scene.start.snapshot.select(patterns), scene.now.select(patterns)
    broken = [
        f"{path} was {how}"
        for path, how in differences(old, new).items()
        if how != "added" or not params.get("allow_new")
    ]
    if broken:
        if params.get("disputable"):
            return Finding(False, listing(broken), disputable=True)
        return Finding(False, f"{listing(broken)}. Put back the original.")
    unmatched = [pattern for pattern in patterns if not scene.start.snapshot.select([pattern])]
    # A misspelt path would pass for ever. The stock list of test locations is meant to be loose.
    if unmatched and tuple(patterns) != TEST_FILES:
        raise Unprovable(f"No file matched {listing(unmatched)} at the start. Is it misspelt?")
    return Finding(True, f"{len(old)} protected file(s) unchanged")


def confined(params: Params, scene: Scene) -> Finding:
    allowed = matcher(params["paths"])
    if outside := scene.changes(lambda path: not allowed(path)):
        return Finding(False, listing(f"{path} was {how}" for path, how in outside.items()))
    return Finding(True, f"nothing changed outside {listing(params['paths'])}")


def committed(params: Params, scene: Scene) -> Finding:
    if scene.now.uncommitted is None:
        return Finding(False, "the workspace is not in a Git repository")
    if scene.now.uncommitted:
        return Finding(False, f"uncommitted: {listing(e.strip() for e in scene.now.uncommitted)}")
    if scene.now.head is None:
        return Finding(False, "the repository has no commit")
    return Finding(True, f"clean at {scene.now.head[:12]}")
