"""Whether the gate has a say over some content, and by which profile."""

# ruff: noqa: PTH110, PTH118 - pathlib is slow.
import os

from hermes_gate.engine.git import Repository
from hermes_gate.engine.profile import (
    PROFILE_PATH,
    Profile,
    build_profile,
    load_profile,
    parse_toml,
)

UNINSTALLED_MARKER = "uninstalled"


def manifest_path(repo: Repository) -> str | None:
    folders = (repo.state, repo.shared_state, os.path.join(repo.root, ".hermes"))
    paths = (os.path.join(folder, "install.json") for folder in folders)
    return next(filter(os.path.lexists, paths), None)


def is_adopted(repo: Repository, commit: str | None = None) -> bool:
    """For the working tree and the index, or else for `commit`."""
    on_disk = os.path.lexists(os.path.join(repo.root, PROFILE_PATH))
    if on_disk and commit in (None, repo.head):
        return True
    tip = commit or repo.head
    if tip and _profile_blob(repo, tip):
        left = os.path.exists(os.path.join(repo.shared_state, UNINSTALLED_MARKER))
        return on_disk or not left
    return (on_disk or bool(manifest_path(repo))) and not (tip and _is_older(repo, tip))


def _is_older(repo: Repository, tip: str) -> bool:
    """Whether the commit that adopted the gate is on other branches only."""
    adoption = ("log", "-1", "--format=%H", "--diff-filter=A", "--all", "--not", tip)
    return bool(repo.ask(*adoption, "--", PROFILE_PATH))


def profile_for(repo: Repository, commit: str | None = None) -> Profile:
    """The one on disk, unless `commit` has another than HEAD has."""
    if commit and commit != repo.head:
        blob = _profile_blob(repo, commit)
        if blob and blob != _profile_blob(repo, "HEAD"):
            return build_profile(parse_toml(repo.run("cat-file", "blob", blob)))
    return load_profile(repo.root)


def _profile_blob(repo: Repository, commit: str) -> str:
    return repo.ask("rev-parse", "--quiet", "--verify", f"{commit}:{PROFILE_PATH}")
