"""Where the branch that is checked out began."""

from __future__ import annotations

from pathlib import Path

from . import git

_TRUNKS = ("main", "master", "trunk")
_INTEGRATION_BRANCHES = ("develop", "dev")


def beginning(root: Path) -> str | None:
    """The last commit shared with the trunk; on the trunk, with its published copy.

    None if there is no such branch to compare with.
    """
    refs = git.run(
        root, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes"
    )
    links = dict(line.split(" ") for line in refs.decode(errors="replace").splitlines())
    current = _short(git.answer(root, "symbolic-ref", "--quiet", "HEAD") or "")
    trunks = {*_TRUNKS, *(_short(target) for target in links.values() if target)}
    if current in trunks:
        others = [r for r in links if _short(r) == current and r.startswith("refs/remotes/")]
    else:
        known = {*trunks, *_INTEGRATION_BRANCHES}
        others = [r for r in links if _short(r) in known and r != f"refs/heads/{current}"]
    return git.answer(root, "merge-base", "HEAD", *others) if others else None


def _short(ref: str) -> str:
    return ref.split("/", 3 if ref.startswith("refs/remotes/") else 2)[-1]


def first_commit(root: Path) -> str | None:
    """None in a shallow clone, whose history is cut off."""
    if git.answer(root, "rev-parse", "--is-shallow-repository") == "true":
        return None
    return git.answer(root, "rev-list", "--first-parent", "--max-parents=0", "HEAD")
