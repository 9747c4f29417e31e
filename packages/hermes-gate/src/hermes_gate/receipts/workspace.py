"""A folder that holds exactly the content to check, watched while the checks run."""

# ruff: noqa: PTH103, PTH110, PTH118, PTH119, PTH120, PTH123, PTH211 - pathlib is slow.
import contextlib
import itertools
import os
from collections.abc import Iterator

from hermes_gate.engine.content import (
    DELETED,
    SUBMODULE,
    Content,
    changes_between,
    submodules,
    tree_entries,
    working_content,
)
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, split_names
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.profile import PROFILE_PATH, Profile, Stage
from hermes_gate.engine.scope import Scope
from hermes_gate.receipts.identity import Stamp, link_targets, named_files, stamp


class Workspace:
    def __init__(
        self, repo: Repository, exclusions: tuple[str, ...], tree: str, seen: Content | None = None
    ) -> None:
        """`seen` is the working content, if it has been read already."""
        self.root = repo.root
        self._repo, self._exclusions = repo, exclusions
        files, nested = _files_below(repo, tree)
        self._paths = list(itertools.filterfalse(matcher(exclusions), files))
        # Stamps are read again after the last look. So a file that is not as `seen` for the
        # checks shows in that look or, if it was put back, in its stamp.
        self._stamps = self._read_stamps()
        # A submodule's files were listed only now, and one may have gone since `seen`.
        self.content = seen if seen and not nested else working_content(repo, exclusions)

    def _read_stamps(self) -> list[Stamp | None]:
        stamps: list[Stamp | None] = []
        folder = os.open(self.root, os.O_RDONLY)
        try:
            for path in self._paths:
                try:
                    stamps.append(stamp(os.lstat(path, dir_fd=folder)))
                except OSError:
                    stamps.append(None)
        finally:
            os.close(folder)
        return stamps

    def changes(self) -> tuple[list[str], list[str]]:
        """The paths that were written since the start, even if restored; and the new ones."""
        now = working_content(self._repo, self._exclusions)
        stamps = zip(self._paths, self._stamps, self._read_stamps(), strict=True)
        written = {path for path, before, after in stamps if before != after}
        if now.identity == self.content.identity:
            return sorted(written), []
        was, is_now = self.content.dirty_submodules, now.dirty_submodules
        differing = changes_between(
            self._repo, self.content.tree, now._replace(dirty_submodules={})
        )
        new = differing.keys() - tree_entries(self._repo, self.content.tree).keys()
        written |= differing.keys() - new | {path for path, _ in was.items() ^ is_now.items()}
        return sorted(written), sorted(new)


def _files_below(repo: Repository, tree: str) -> tuple[list[str], list[str]]:
    """Every file, those of submodules too; and the submodules."""
    files: list[str] = []
    nested: list[str] = []
    for row in split_names(repo.run("ls-tree", "-r", "-z", tree)):
        (nested if row.startswith(SUBMODULE) else files).append(row.partition("\t")[2])
    for folder, submodule in submodules(repo, nested):
        inner, _ = _files_below(submodule, working_content(submodule, ()).tree)
        files += (f"{folder}/{path}" for path in inner)
    return files, nested


@contextlib.contextmanager
def open_workspace(
    repo: Repository, profile: Profile, scope: Scope, stages: list[Stage]
) -> Iterator[Workspace]:
    """The working tree if it is the content, and otherwise a temporary export."""
    content = scope.content
    if content.source == "working" or _is_checked_out(repo, profile, scope):
        workspace = Workspace(repo, profile.exclusions, content.tree, content)
        if workspace.content.identity != content.identity:
            raise GateError("content changed as the run began; run it again")
        yield workspace
        return
    import tempfile

    with tempfile.TemporaryDirectory(prefix="hermes-gate-", ignore_cleanup_errors=True) as top:
        # Under the repository's own path, so that `../shared` can be lent at the same place.
        mirror = os.path.realpath(top)
        _export(repo, content, mirror + repo.root)
        for path in _lent_paths(repo, profile, content, stages):
            _lend(os.path.normpath(os.path.join(repo.root, path)), mirror)
        with Repository(mirror + repo.root) as export:
            yield Workspace(export, profile.exclusions, content.tree)


def _is_checked_out(repo: Repository, profile: Profile, scope: Scope) -> bool:
    present = (path for path, entry in scope.changes.items() if entry.mode != DELETED)
    return (
        scope.content.commit in (None, repo.head)
        and working_content(repo, profile.exclusions).identity == scope.content.identity
        and all(os.path.lexists(f"{repo.root}/{path}") for path in present)  # Or it is sparse.
    )


def _export(repo: Repository, content: Content, root: str) -> None:
    """A worktree that the repository knows nothing of, so that a kill leaves no trace there."""
    os.makedirs(f"{root}/.git")
    head = content.commit or repo.head or "ref: refs/heads/hermes-gate-unborn"
    for name, text in (("HEAD", head), ("commondir", repo.common_dir)):
        with open(f"{root}/.git/{name}", "wb") as stream:
            stream.write(os.fsencode(f"{text}\n"))
    with Repository(root) as export:
        everything = ("-c", "core.sparseCheckout=false", "-c", "submodule.recurse=false")
        export.run(*everything, "read-tree", "--reset", "-u", content.tree)
    entries = tree_entries(repo, content.tree)
    nested = [path for path, entry in entries.items() if entry.mode == SUBMODULE]
    for path, submodule in submodules(repo, nested):
        commit = entries[path].object_id
        _export(submodule, Content("commit", commit, {}, commit), f"{root}/{path}")


def _lent_paths(
    repo: Repository, profile: Profile, content: Content, stages: list[Stage]
) -> Iterator[str]:
    """What the stages need and no tree holds: installed dependencies, tools, outside files."""
    yield PROFILE_PATH
    for path in split_names(repo.run("ls-files", "-z", "--others", "--directory")):
        if os.path.basename(path.rstrip("/")) in profile.dependency_dirs:
            yield path
    for stage in stages:
        yield from named_files(repo.root, stage)
    yield from (path for path in link_targets(repo, content.tree) if path.startswith("../"))


def _lend(source: str, mirror: str) -> None:
    link = mirror + source
    inside = f"{os.path.realpath(os.path.dirname(link))}/".startswith(f"{mirror}/")
    if inside and os.path.exists(source) and not os.path.lexists(link):
        os.makedirs(os.path.dirname(link), exist_ok=True)
        os.symlink(source, link)
