"""What is checked: the working tree, the index or a commit, each as a Git tree."""

# ruff: noqa: PTH110, PTH114, PTH118, PTH123 - pathlib is slow.
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, join_names, split_names
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.listing import names_state, untracked_paths
from hermes_gate.engine.storage import digest, file_digest, remember

DELETED, SYMLINK, SUBMODULE = "000000", "120000", "160000"
REGULAR = ("100644", "100755")
# An untracked, excluded file is taken for a tool's by-product, except in these folders.
NEVER_GENERATED = (".hermes/", "vendor/")


class Look(NamedTuple):
    """How the working tree was when it was read."""

    began: int
    index_file: str  # A private one, which holds every file's times.
    names: str
    submodules: list[str]


class Content(NamedTuple):
    source: str  # "working", "index" or "commit"
    tree: str
    dirty_submodules: dict[str, str]
    commit: str | None = None
    index_tree: str = ""  # Beside the working tree; empty during a merge conflict.
    look: Look | None = None

    @property
    def identity(self) -> str:
        """The tree's id, unless a submodule holds work that no tree describes."""
        return digest([self.tree, self.dirty_submodules]) if self.dirty_submodules else self.tree


class Entry(NamedTuple):
    mode: str
    object_id: str


def commit_content(repo: Repository, commit: str) -> Content:
    return Content("commit", repo.tree_id(commit), {}, commit)


def index_content(repo: Repository, index: str | None = None) -> Content:
    tree = _index_facts(repo, repo.copy_index(index))["tree"]
    if not tree:
        raise GateError("the index has unmerged paths; resolve the conflicts and stage them")
    return Content("index", tree, {})


def working_content(repo: Repository, exclusions: tuple[str, ...]) -> Content:
    """The tree that `git add -A` would stage, were Git told to overlook nothing."""
    began, index = repo.clock(), repo.copy_index()
    compare = ("diff-files", "-z", "--name-status", "--ignore-submodules=dirty")
    modified = repo.start(*compare, index=index)
    try:
        facts, names = _index_facts(repo, index), names_state(repo)
        others = untracked_paths(repo, index, _index_checksum(repo, index))
    finally:
        fields = split_names(modified())
    if _reveal_hidden_entries(repo, index, facts):
        fields = split_names(repo.run(*compare, index=index))
    statuses = dict(zip(fields[1::2], fields[::2], strict=True))
    statuses |= dict.fromkeys(new_content(others, exclusions), "A")
    tree = _overlay(repo, index, statuses) if statuses or not facts["tree"] else facts["tree"]
    dirty = {}
    for path, submodule in submodules(repo, facts["submodules"]):
        inner = working_content(submodule, exclusions)
        if inner.identity != submodule.head_tree:
            dirty[path] = inner.identity
    look = Look(began, index, names, facts["submodules"])
    return Content("working", tree, dirty, index_tree=facts["tree"], look=look)


def new_content(untracked: list[str], exclusions: tuple[str, ...]) -> list[str]:
    """A final slash marks a nested repository, which is content once it is a submodule."""
    excluded = matcher(exclusions)
    return [
        path
        for path in untracked
        if not path.endswith("/") and (path.startswith(NEVER_GENERATED) or not excluded(path))
    ]


def submodules(repo: Repository, paths: list[str]) -> Iterator[tuple[str, Repository]]:
    """Those of `paths` that are checked out."""
    for path in paths:
        folder = os.path.join(repo.root, path)
        if not os.path.islink(folder) and os.path.exists(os.path.join(folder, ".git")):
            try:
                submodule = Repository(folder)
            except GateError as error:
                raise GateError(f"submodule {path}: {error}") from None
            if submodule.git_dir != repo.git_dir:
                with submodule:
                    yield path, submodule


def _index_facts(repo: Repository, index: str) -> dict[str, Any]:
    def read() -> dict[str, Any]:
        listed = repo.start("ls-files", "-z", "--stage", "-v", index=index)
        # Kept in the repository, as a commit would: these trees hold only what is staged.
        written = repo.start(
            "write-tree", index=repo.copy_index(index), durable=True, accept=(0, 128)
        )
        tree, listing = written().decode().strip(), b"\0" + listed()
        unusual = re.findall(rb"\0(?!H 1[02])(.) (\d+) \w+ \d\t([^\0]*)", listing)
        rows = [[os.fsdecode(field) for field in row] for row in unusual]
        if not tree and not any(tag in "Mm" for tag, _, _ in rows):
            repo.run("write-tree", index=repo.copy_index(index))  # Raises with Git's reason.
        return {
            "tree": tree,
            "assumed": [path for tag, _, path in rows if tag in "hs"],
            "skipped": [path for tag, _, path in rows if tag in "Ss"],
            "submodules": sorted({path for _, mode, path in rows if mode == SUBMODULE}),
        }

    facts: dict[str, Any] = remember(repo.shared_state, "index", _index_checksum(repo, index), read)
    return read() if facts["tree"] and not repo.has_tree(facts["tree"]) else facts  # After a gc.


def _index_checksum(repo: Repository, index: str) -> str:
    """Git ends an index with its checksum, or with zeros under `index.skipHash`."""
    if not os.path.exists(index):
        return repo.empty_tree
    with open(index, "rb") as stream:
        size = stream.seek(0, os.SEEK_END)
        stream.seek(max(size - 20, 0))
        ending = stream.read()
        written = os.fstat(stream.fileno()).st_mtime_ns  # Damage leaves the checksum as it was.
    return f"{size} {written} {ending.hex()}" if any(ending) else file_digest(index)


def _reveal_hidden_entries(repo: Repository, index: str, facts: dict[str, Any]) -> bool:
    """Clear the flags that stop Git from looking at a file. What is sparse stays as staged."""
    present = [path for path in facts["skipped"] if os.path.lexists(f"{repo.root}/{path}")]
    _update_index(repo, index, facts["assumed"], "--no-assume-unchanged")
    _update_index(repo, index, present, "--no-skip-worktree")
    return bool(facts["assumed"] or present)


def _overlay(repo: Repository, index: str, statuses: dict[str, str]) -> str:
    repo.keep_objects_private()
    gone = {path for path, status in statuses.items() if status == "D"}
    links = {path for path in statuses.keys() - gone if os.path.islink(f"{repo.root}/{path}")}
    files = statuses.keys() - gone - links
    _update_index(repo, index, sorted(gone), "--force-remove")
    _update_index(repo, index, sorted(links), "--add", "--remove", "--replace")
    # Files are hashed and not stored; only links are read back.
    _update_index(repo, index, sorted(files), "--add", "--remove", "--replace", "--info-only")
    return repo.run("write-tree", "--missing-ok", index=index).decode().strip()


def _update_index(repo: Repository, index: str, paths: list[str], *options: str) -> None:
    if paths:
        repo.run("update-index", *options, "-z", "--stdin", index=index, stdin=join_names(paths))


def changes_between(repo: Repository, base: str, content: Content) -> dict[str, Entry]:
    """Each path that differs from `base`, as it is now. A rename is a deletion and an addition."""
    options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
    raw = remember(
        *(repo.shared_state, "changes", f"{base} {content.tree}"),
        lambda: os.fsdecode(repo.run("diff-tree", *options, base, content.tree)),
    )
    fields = raw.split("\0")[:-1]
    changes = {
        path: Entry(*status.split()[1:4:2])
        for status, path in zip(fields[::2], fields[1::2], strict=True)
    }
    for path, identity in content.dirty_submodules.items():
        changes[path] = Entry(SUBMODULE, identity)
    return changes


def tree_entries(repo: Repository, tree: str) -> dict[str, Entry]:
    rows = (row.partition("\t") for row in split_names(repo.run("ls-tree", "-r", "-z", tree)))
    return {path: Entry(*details.split()[::2]) for details, _, path in rows}
