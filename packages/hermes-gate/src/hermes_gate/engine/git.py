"""A Git repository, read without touching the user's index or files."""

# ruff: noqa: PTH103, PTH106, PTH108, PTH110, PTH116, PTH118, PTH123 - pathlib is slow.
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Self

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.spawn import GitProcess

EMPTY_TREES = {
    "sha1": "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "sha256": "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
}
# Git sets these for its hooks. Passed on, they would point a stage's own Git calls at this index.
LOCATION_VARIABLES = frozenset(
    ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
)
# No setting may hide a change from the gate, and its private indexes run no hooks.
STRICT_SETTINGS = (
    *("core.trustctime=true", "core.checkStat=default", "core.ignoreStat=false"),
    *("core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false"),
    f"core.hooksPath={os.devnull}",
)


def neutral_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES}


def split_names(output: bytes) -> list[str]:
    """The fields of `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def join_names(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))


class Repository:
    """Use it as a context manager, which removes its private indexes and objects."""

    def __init__(
        self, path: str | os.PathLike[str] | None = None, located: Mapping[str, str] | None = None
    ) -> None:
        """Find the repository at `path`; without one, the one that Git itself would use here."""
        env = {**(os.environ if path is None else neutral_environment()), **(located or {})}
        query = ["-C", os.fspath(path or "."), "rev-parse", "--path-format=absolute"]
        query += ["--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "index"]
        query += ["--show-object-format", "--revs-only", "HEAD", "HEAD^{tree}"]
        env |= {"LC_ALL": "C", "GIT_NO_REPLACE_OBJECTS": "1"}
        _, output, complaint = GitProcess(query, env).finish()
        if "not a git repository" in complaint or "must be run in a work tree" in complaint:
            raise GateError("not a Git repository", "NOT_APPLICABLE")
        lines = os.fsdecode(output).split("\n")[:-1]
        if len(lines) not in (5, 7) or lines[4] not in EMPTY_TREES:
            problem = complaint or "HEAD is damaged, or Git is older than 2.31"
            raise GateError(f"the repository cannot be opened: {problem}")
        self.root, self.git_dir, self.common_dir, self.index = lines[:4]
        self.empty_tree = EMPTY_TREES[lines[4]]
        self.head = lines[5] if len(lines) == 7 else None
        self.head_tree = lines[6] if self.head else self.empty_tree
        self.state = os.path.join(self.git_dir, "hermes-gate")
        self.shared_state = os.path.join(self.common_dir, "hermes-gate")
        self._scratch = os.path.join(self.shared_state, "tmp", os.urandom(8).hex())
        self.private_objects = ""
        self.is_export = False
        self.answers: dict[tuple[str, ...], str | None] = {}  # Of programs asked by this command.
        self._env = {
            **neutral_environment(),
            "GIT_DIR": self.git_dir,
            "GIT_WORK_TREE": self.root,
            "GIT_INDEX_FILE": self.index,
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_NO_REPLACE_OBJECTS": "1",
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for folder, _folders, files in os.walk(self._scratch, topdown=False):
            for name in files:
                os.unlink(os.path.join(folder, name))
            os.rmdir(folder)

    @property
    def main_checkout(self) -> str:
        """The first working tree, if this is a linked one; else this one."""
        folder, name = os.path.split(self.common_dir)
        return folder if name == ".git" and self.git_dir != self.common_dir else self.root

    def start(
        self,
        *args: str,
        index: str | None = None,
        stdin: bytes = b"",
        durable: bool = False,
        accept: tuple[int, ...] = (0,),
    ) -> Callable[[], bytes]:
        """Start Git, and return the function that waits for its output."""
        env = dict(self._env)
        if self.private_objects and not durable:
            env["GIT_OBJECT_DIRECTORY"] = self.private_objects
        if index:
            env["GIT_INDEX_FILE"] = index
        settings = [word for setting in STRICT_SETTINGS for word in ("-c", setting)]
        process = GitProcess(["-C", self.root, *settings, *args], env)

        def finish() -> bytes:
            code, output, complaint = process.finish(stdin)
            if code not in accept:
                raise GateError(f"git failed: {complaint or f'exit {code}'}")
            return output

        return finish

    def run(self, *args: str, index: str | None = None, stdin: bytes = b"") -> bytes:
        return self.start(*args, index=index, stdin=stdin)()

    def ask(self, *args: str) -> str:
        """The answer to a question that may have none."""
        return os.fsdecode(self.start(*args, accept=(0, 1, 128))()).strip()

    def commit_id(self, revision: str) -> str:
        """Empty if `revision` names no commit."""
        if not revision.strip() or revision.startswith(("-", "^")) or "\0" in revision:
            return ""
        return self.ask("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    def tree_id(self, revision: str) -> str:
        if revision == (self.head or self.empty_tree):
            return self.head_tree
        return self.run("rev-parse", "--verify", f"{revision}^{{tree}}").decode().strip()

    def has_tree(self, tree: str) -> bool:
        loose = os.path.join(self.common_dir, "objects", tree[:2], tree[2:])
        return (
            tree == self.head_tree
            or os.path.exists(loose)
            or bool(self.ask("cat-file", "-t", tree))
        )

    def scratch_path(self) -> str:
        os.makedirs(self._scratch, exist_ok=True)
        return os.path.join(self._scratch, os.urandom(6).hex())

    def clock(self) -> int:
        """The time as the file system keeps it, which lags the system's or is another machine's."""
        os.makedirs(self._scratch, exist_ok=True)
        os.utime(self._scratch)
        return os.stat(self._scratch).st_ctime_ns

    def copy_index(self, source: str | None = None) -> str:
        """A private index. Git replaces an index and never edits one, so a link is a snapshot."""
        source, copy = source or self.index, self.scratch_path()
        try:
            os.link(source, copy)
        except FileNotFoundError:
            pass
        except OSError:
            import shutil

            shutil.copy2(source, copy)  # With its time, by which Git spots racily clean entries.
        return copy

    def keep_objects_private(self) -> None:
        """Send new objects to scratch space, so that unstaged work never enters the repository."""
        if not self.private_objects:
            objects = self.scratch_path()
            os.makedirs(os.path.join(objects, "info"))
            with open(os.path.join(objects, "info", "alternates"), "wb") as stream:
                stream.write(os.fsencode(os.path.join(self.common_dir, "objects")))
            self.private_objects = objects
