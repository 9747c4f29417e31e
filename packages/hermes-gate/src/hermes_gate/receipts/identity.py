"""Everything besides the tree that decides a stage's outcome: tools, environment, outside files."""

# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH116, PTH118, PTH119, PTH120, PTH123, PTH208 - pathlib is slow.
import operator
import os
import re
import stat
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from hermes_gate.engine.content import SYMLINK, tree_entries
from hermes_gate.engine.git import Repository
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.plan import PACKAGE_MANAGERS, argument_paths
from hermes_gate.engine.profile import Profile, Stage
from hermes_gate.engine.scope import Scope
from hermes_gate.engine.storage import digest, file_digest, remember

ALWAYS_WATCHED = (
    *("PYTHONPATH", "PYTHONHOME", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTEST_ADDOPTS"),
    *("MYPYPATH", "NODE_ENV", "NODE_OPTIONS", "NODE_PATH"),
)
SHIM_SELECTORS = ("PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION")
# Programs whose real tool is one of their arguments.
LAUNCHERS = frozenset(
    ("sh", "bash", "dash", "zsh", "env", "nice", "timeout", "xargs", "npx", "uv", "uvx")
) | {"poetry", "pdm", "hatch", "pipenv"}
INTERPRETERS = ("python", "node", "sh", "bash", "dash", "zsh", "ruby", "perl")
SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar")
SETTINGS_SUFFIXES = (".toml", ".ini", ".cfg", ".yaml", ".yml")
NODE_INSTALL_RECORDS = (".package-lock.json", ".modules.yaml", ".yarn-state.yml", ".yarn-integrity")
LARGE_FILE = 256 * 1024
SETTLED_NS = 2_000_000_000
MOST_FILES_IN_FOLDER = 10_000

Stamp = tuple[int, int, int, int]
# Changes whenever the file is written, even if its bytes and its mtime are put back.
stamp = operator.attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


class Surroundings(NamedTuple):
    """The part of the environment that keys depend on. Values are held only as digests."""

    path: str
    variables: dict[str, str]

    @classmethod
    def current(cls, profile: Profile) -> "Surroundings":
        stages = (*profile.checks("fast"), *profile.checks("full"))
        names = (name for stage in stages for name in _watched_names(stage))
        watched = matcher((*ALWAYS_WATCHED, *SHIM_SELECTORS, *names))
        variables = {name: digest(os.environ[name]) for name in os.environ if watched(name)}
        return cls(os.environ.get("PATH", os.defpath), variables)


def _watched_names(stage: Stage) -> tuple[str, ...]:
    text = " ".join(stage.argv)
    mentioned = re.findall(r"\$\{?([A-Za-z_]\w*)", text) if "$" in text else []
    return (*stage.env, *(name for name in mentioned if name not in ("PWD", "PATH")))


class Keys:
    """Computes keys from one look at the world. Make another to look again."""

    def __init__(self, repo: Repository, surroundings: Surroundings) -> None:
        self._repo, self._surroundings = repo, surroundings
        self._known: dict[str, Any] = {}
        self._stamps: dict[str, Stamp] = {}

    def outside_stamps(self) -> dict[str, Stamp]:
        """Of the files seen so far. Inside the repository, a stage may rebuild its own tools."""
        inside = f"{self._repo.root}/"
        return {path: seen for path, seen in self._stamps.items() if not path.startswith(inside)}

    def of_stage(self, kind: str, stage: Stage, scope: Scope) -> str:
        links = {path: self._outside(path) for path in link_targets(self._repo, scope.content.tree)}
        base = self._repo.tree_id(scope.base) if stage.reads_diff else None
        return digest([kind, scope.content.identity, links, base, self.of_command(stage)])

    def of_command(self, stage: Stage) -> str:
        """The declaration, its tools, its environment and the files that it names."""
        watched = matcher((*ALWAYS_WATCHED, *_watched_names(stage)))
        variables = {n: value for n, value in self._surroundings.variables.items() if watched(n)}
        tools = {name: self.of_tool(name) for name in _tools_of(stage)}
        files = {path: self.of_file(path) for path in named_files(self._repo.root, stage)}
        return digest([stage, variables, tools, files])

    def find(self, program: str) -> str | None:
        """Where `program` would be started from, with the repository root as working directory."""
        folders = [""] if "/" in program else self._surroundings.path.split(os.pathsep)
        for folder in folders:
            path = os.path.join(self._repo.root, folder, program)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return os.path.normpath(path)
        return None

    def of_tool(self, program: str, depth: int = 0) -> Any:
        """Its bytes, its interpreter, and the packages installed beside it."""
        path = self.find(program)
        if path is None or depth > 4:
            return None
        name, folder = os.path.basename(path), os.path.dirname(path)
        interpreter = _interpreter(path)
        parts = [self.of_file(path), interpreter and self.of_tool(interpreter, depth + 1)]
        if name.startswith("python"):
            parts += [self._packages(os.path.dirname(folder)), self._user_packages(folder)]
        if name in LAUNCHERS or name in PACKAGE_MANAGERS or name == "node":
            parts.append(self._packages(os.path.join(self._repo.root, ".venv")))
            parts += [self.of_file(f"node_modules/{record}") for record in NODE_INSTALL_RECORDS]
        if os.path.basename(folder) == "shims":
            parts.append(self._behind_shim(os.path.dirname(folder), name))
        return parts

    def _behind_shim(self, manager: str, name: str) -> Any:
        """A version manager's shim never changes; what it chooses from and by does."""
        versions = [f"{manager}/versions/{version}" for version in _names(f"{manager}/versions")]
        choices = (f"{manager}/version", ".python-version", ".tool-versions", ".node-version")
        return [
            [self._surroundings.variables.get(selector) for selector in SHIM_SELECTORS],
            [self.of_file(choice) for choice in choices],
            [[self.of_file(f"{home}/bin/{name}"), self._packages(home)] for home in versions],
        ]

    def _user_packages(self, folder: str) -> list[str]:
        in_venv = os.path.exists(os.path.join(folder, os.pardir, "pyvenv.cfg"))
        return [] if in_venv else self._packages(os.path.expanduser("~/.local"))

    def _packages(self, prefix: str) -> list[str]:
        """The names and versions of the Python distributions under an installation prefix."""
        folders = (name for name in _names(f"{prefix}/lib") if name.startswith("python"))
        return [
            name
            for folder in folders
            for site in ("site-packages", "dist-packages")
            for name in _names(f"{prefix}/lib/{folder}/{site}")
            if name.endswith((".dist-info", ".egg-info"))
        ]

    def _outside(self, path: str) -> Any:
        """A link's target. Folders of the repository, and those around it, hold by-products."""
        real, root = os.path.realpath(os.path.join(self._repo.root, path)), self._repo.root
        related = os.path.commonpath((real, root)) in (real, root)
        return None if related and os.path.isdir(real) else self.of_file(path)

    def of_file(self, name: str) -> Any:
        path = os.path.join(self._repo.root, name)
        if path not in self._known:
            self._known[path] = self._fingerprint(path)
        return self._known[path]

    def _fingerprint(self, path: str) -> Any:
        try:
            status = os.stat(path)
            if stat.S_ISDIR(status.st_mode):
                return digest(list(_folder_stamps(path)))
            if not stat.S_ISREG(status.st_mode):
                return "special"
            self._stamps[path] = stamp(status)
            executable = bool(status.st_mode & stat.S_IXUSR)
            # A file written a moment ago could be written again without a new time.
            if status.st_size < LARGE_FILE or time.time_ns() - status.st_ctime_ns < SETTLED_NS:
                return [executable, file_digest(path)]
            key = digest([path, self._stamps[path]])
            state = self._repo.shared_state
            return [executable, remember(state, "file", key, lambda: file_digest(path))]
        except OSError:  # Absent; or a program that may be run and not read.
            return self._stamps.get(path)


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _folder_stamps(top: str) -> Iterator[tuple[str, Stamp]]:
    seen = 0
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(set(folders) - {".git", "__pycache__"})
        for name in sorted(files):
            if (seen := seen + 1) > MOST_FILES_IN_FOLDER:
                return
            path = os.path.join(folder, name)
            yield os.path.relpath(path, top), stamp(os.lstat(path))


def _interpreter(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            first = stream.readline(512)
    except OSError:
        return ""
    words = os.fsdecode(first[2:]).split() if first.startswith(b"#!") and b"\0" not in first else []
    return next((w for w in words if not w.endswith("/env") and not w.startswith("-")), "")


def _tools_of(stage: Stage) -> list[str]:
    tools = [stage.argv[0], *stage.tools]
    if os.path.basename(stage.argv[0]) in LAUNCHERS:
        tools += re.findall(r"(?<![\w./$-])[\w./][\w./+-]*", " ".join(stage.argv[1:]))
    return tools


def named_files(root: str, stage: Stage) -> list[str]:
    """Declared inputs, and the scripts and settings in `argv`. Other words may name outputs."""
    paths = argument_paths(stage)
    interpreted = os.path.basename(paths[0]).startswith(INTERPRETERS)
    return [os.path.expanduser(path) for path in stage.inputs] + [
        path
        for position, path in enumerate(paths)
        if os.path.isfile(full := os.path.join(root, path))
        and (
            path.endswith(SCRIPT_SUFFIXES + SETTINGS_SUFFIXES)
            or (position == 1 and interpreted)
            or os.access(full, os.X_OK)
        )
    ]


def link_targets(repo: Repository, tree: str) -> list[str]:
    """Where the tree's symbolic links lead, for those that lead to nothing in the tree."""

    def find() -> list[str]:
        if SYMLINK.encode() + b" blob" not in repo.run("ls-tree", "-r", "-z", tree):
            return []
        entries = tree_entries(repo, tree)
        links = {path: entry.object_id for path, entry in entries.items() if entry.mode == SYMLINK}
        blobs = repo.run("cat-file", "--batch", stdin="\n".join(links.values()).encode() + b"\n")
        targets, offset = set(), 0
        for path in links:
            start = blobs.index(b"\n", offset) + 1
            end = start + int(blobs[offset:start].split()[2])
            target = os.path.join(os.path.dirname(path), os.fsdecode(blobs[start:end]))
            targets.add(os.path.normpath(target))
            offset = end + 1
        return sorted(targets - entries.keys())

    targets: list[str] = remember(repo.shared_state, "links", tree, find)
    return targets
