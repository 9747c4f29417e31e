"""A checkout of the gate's own, for content that is not in the working tree or may be rewritten.

Each worktree has one, kept between runs so that only the differences are written and the tools'
caches stay warm. It is a repository of its own that borrows the objects, so a tool that stashes,
commits or installs hooks there cannot reach the user's.
"""

# ruff: noqa: PTH103, PTH110, PTH111, PTH114, PTH118, PTH120, PTH123, PTH208 - pathlib is slow.
import contextlib
import fcntl
import os
from collections.abc import Iterator

from hermes_gate.engine.content import (
    REGULAR,
    SUBMODULE,
    Content,
    changes_between,
    submodules,
    tree_entries,
    working_content,
)
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, join_names, split_names
from hermes_gate.engine.storage import DAY, digest, remove, remove_older_than

EXPORT_LIFETIME = 7 * DAY
CACHE_TAG = "CACHEDIR.TAG"  # Cargo, Ruff, mypy, pytest and uv mark their caches with it.
EXPORT_SETTINGS = """[core]
repositoryformatversion = {version}
{extensions}
[include]
path = {common}/config"
[core]
bare = false
sparseCheckout = false
splitIndex = false
fsmonitor = false
[submodule]
recurse = false
[gc]
auto = 0
[maintenance]
auto = false
[lfs]
storage = {common}/lfs"
"""
COMMITTER = ("-c", "user.name=Hermes Gate", "-c", "user.email=gate@hermes.invalid")


def export_home(repo: Repository) -> str:
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(cache, "hermes-gate", "exports", digest(repo.git_dir)[:16])


@contextlib.contextmanager
def export_folder(repo: Repository) -> Iterator[str]:
    """The kept folder; or a temporary one, if that is in use or cannot be written."""
    home = export_home(repo)
    with contextlib.ExitStack() as stack:
        try:
            os.makedirs(home, 0o700, exist_ok=True)
            lock = stack.enter_context(open(f"{home}/lock", "ab"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            os.utime(home)
            remove_older_than(os.path.dirname(home), EXPORT_LIFETIME)
        except OSError:
            import tempfile

            temporary = tempfile.TemporaryDirectory("", "hermes-gate-", ignore_cleanup_errors=True)
            home = stack.enter_context(temporary)
        yield os.path.realpath(home)


def open_export(root: str) -> Repository:
    """Named outright, so that Git never takes a repository above it for a damaged export."""
    export = Repository(root, {"GIT_DIR": f"{root}/.git", "GIT_WORK_TREE": root})
    export.is_export = True
    return export


def write_export(repo: Repository, content: Content, root: str) -> list[str]:
    """Make `root` hold `content` and nothing else but caches. Returns its submodules' paths."""
    if content.source == "working":
        _store_working_files(repo, content)
    try:
        _check_out(repo, content, root)
    except (GateError, OSError):  # What an earlier run left may be damaged.
        remove(root)
        _check_out(repo, content, root)
    entries = tree_entries(repo, content.tree)
    nested = [path for path, entry in entries.items() if entry.mode == SUBMODULE]
    written = []
    for path, submodule in submodules(repo, nested):
        inner = Content("commit", entries[path].object_id, {}, entries[path].object_id)
        if path in content.dirty_submodules:
            inner = working_content(submodule, ())
        deeper = write_export(submodule, inner, f"{root}/{path}")
        written += [path, *(f"{path}/{name}" for name in deeper)]
    return written


def _store_working_files(repo: Repository, content: Content) -> None:
    """They were hashed and not stored when the working tree was read."""
    repo.keep_objects_private()
    changed = changes_between(repo, content.index_tree or repo.head_tree, content)
    files = [path for path, entry in changed.items() if entry.mode in REGULAR]
    add = ("update-index", "--add", "--remove", "-z", "--stdin")
    repo.run(*add, index=repo.scratch_path(), stdin=join_names(files))


def _check_out(repo: Repository, content: Content, root: str) -> None:
    _write_git_folder(repo, content.commit or repo.head, f"{root}/.git")
    with open_export(root) as export:
        export.run("read-tree", "--reset", "-u", content.tree)
        for path in split_names(export.run("ls-files", "-z", "--others", "--directory")):
            stray = os.path.join(root, path.rstrip("/"))
            if os.path.islink(stray) or not os.path.exists(f"{stray}/{CACHE_TAG}"):
                remove(stray)


def _write_git_folder(repo: Repository, head: str | None, folder: str) -> None:
    os.makedirs(folder, exist_ok=True)
    for name in set(os.listdir(folder)) - {"index"}:
        remove(f"{folder}/{name}")
    sha256 = len(repo.empty_tree) > 40
    escaped = repo.common_dir.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    extensions = "[extensions]\nobjectformat = sha256" * sha256
    refs = ("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags")
    texts = {
        "HEAD": head or "ref: refs/heads/hermes-gate-unborn",
        "config": EXPORT_SETTINGS.format(
            version=int(sha256), extensions=extensions, common=f'"{escaped}'
        ),
        "objects/info/alternates": f"{repo.common_dir}/objects\n{repo.private_objects}",
        "packed-refs": repo.ask(*refs, "refs/remotes"),
    }
    for name in ("refs", "objects/info", "info"):
        os.makedirs(f"{folder}/{name}")
    for name, text in texts.items():
        with open(f"{folder}/{name}", "wb") as stream:
            stream.write(os.fsencode(text and f"{text}\n"))
    for name in ("shallow", "info/exclude", "info/attributes"):
        with (
            contextlib.suppress(FileNotFoundError),
            open(f"{repo.common_dir}/{name}", "rb") as own,
            open(f"{folder}/{name}", "wb") as stream,
        ):
            stream.write(own.read())


def stage_as_change(export: Repository, tree: str, base: str, files: list[str]) -> None:
    """Move the export's HEAD so that just `files` are staged, which is what hook managers read."""
    before, now, index = (
        tree_entries(export, base),
        tree_entries(export, tree),
        export.scratch_path(),
    )
    export.run("read-tree", tree, index=index)
    export.run(
        "update-index", "--force-remove", "-z", "--stdin", index=index, stdin=join_names(files)
    )
    edited = (path for path in files if before.get(path, now[path]) != now[path])
    rows = (f"{before[path].mode} {before[path].object_id}\t{path}" for path in edited)
    export.run("update-index", "-z", "--index-info", index=index, stdin=join_names(rows))
    earlier = export.run("write-tree", index=index).decode().strip()
    parent = ("-p", base) if base != export.empty_tree else ()
    commit = export.run(*COMMITTER, "commit-tree", "--no-gpg-sign", *parent, "-m", "Base", earlier)
    with open(f"{export.git_dir}/HEAD", "wb") as stream:
        stream.write(commit)
