"""Settings and source files that tools read although Git ignores them or they lie outside."""

# ruff: noqa: PTH111, PTH113, PTH116, PTH118 - pathlib is slow.
import contextlib
import os
import time
from collections.abc import Iterable

from hermes_gate.engine.content import index_checksum
from hermes_gate.engine.git import Repository
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.lending import ignored_paths
from hermes_gate.engine.plan import settings_names
from hermes_gate.engine.storage import digest, read_sealed, write_sealed
from hermes_gate.environments.files import SETTLED_NS, folders_above, stamp_of
from hermes_gate.environments.surroundings import Surroundings

# Reports, logs and data are left out: a check that writes one would void its own PASS.
READ_BY_TOOLS = (
    *(f"*.{end}" for end in ("toml", "ini", "cfg", "conf", "yaml", "yml", "jsonc", "mk", "sh")),
    *(f"*.{end}" for end in ("py", "pyi", "js", "cjs", "mjs", "jsx", "ts", "mts", "cts", "tsx")),
    *(f"*.{end}" for end in ("go", "rs", "c", "h", "so", "lock", "work", "env")),
    *("*rc", "*ignore", "*rc.json", "*config.json", "biome.json", "package.json"),
    *(".env.*", ".flake8", ".editorconfig", ".python-version", "rust-toolchain"),
)
SETTINGS_FOLDERS = (".cargo", ".config")
MEMO_SCHEMA = "hermes-gate/ignored-v1"


def ignored_inputs(repo: Repository) -> list[str]:
    """Ignored settings and generated source. Folders that are ignored whole are not entered."""
    slot, key = f"{repo.shared_state}/memo/ignored-{digest(repo.root)[:8]}.json", repo.root
    memo = read_sealed(slot, MEMO_SCHEMA, key)
    if memo and memo["state"] == _state(repo, memo["watched"]):
        return list(memo["inputs"])
    began, ignored, is_input = time.time_ns(), ignored_paths(repo), matcher(READ_BY_TOOLS)
    inputs = [
        path
        for path in ignored
        if is_input(name := path.rpartition("/")[2])
        or (not name and path.split("/")[-2] in SETTINGS_FOLDERS)
    ]
    # No file comes or goes without a new time on its folder, so those stand in for the search.
    watched = _folders_and_rules(repo, set(ignored), began - SETTLED_NS)
    if watched:
        with contextlib.suppress(OSError):
            state = _state(repo, watched)
            write_sealed(
                slot, MEMO_SCHEMA, key, {"watched": watched, "state": state, "inputs": inputs}
            )
    return inputs


def _state(repo: Repository, watched: list[str]) -> str:
    rules = (f"{repo.common_dir}/info/exclude", os.path.expanduser("~/.config/git/ignore"))
    stamps = [stamp_of(os.path.join(repo.root, path)) for path in (*watched, *rules)]
    return digest([index_checksum(repo, repo.index), stamps])


def _folders_and_rules(repo: Repository, ignored: set[str], settled: int) -> list[str]:
    """Empty if one changed so lately that it could change again without a new time."""
    found, unread = [], [""]
    while unread:
        folder = unread.pop()
        found.append(folder)
        with contextlib.suppress(OSError), os.scandir(f"{repo.root}/{folder}") as entries:
            if os.stat(f"{repo.root}/{folder}").st_ctime_ns > settled:
                return []
            for entry in entries:
                if entry.name == ".gitignore":
                    found.append(folder + entry.name)
                elif entry.is_dir(follow_symlinks=False) and entry.name != ".git":
                    unread += {f"{folder}{entry.name}/"} - ignored
    return found


def outside_settings(root: str, tools: Iterable[str], surroundings: Surroundings) -> list[str]:
    """The tools' settings in the folders above the repository, and among the user's own."""
    home = os.path.expanduser("~")
    config = surroundings.locators.get("XDG_CONFIG_HOME") or f"{home}/.config"
    candidates: list[str] = []
    for tool in tools:
        names = settings_names(tool)
        for folder in dict.fromkeys((*folders_above(root), home, f"{config}/{tool}")):
            candidates += (os.path.join(folder, name) for name in names)
        candidates += (
            f"{config}/{tool}",
            f"{config}/{tool}/config",
            f"{config}/{tool}/pyproject.toml",
        )
    return [path for path in candidates if os.access(path, os.F_OK) and os.path.isfile(path)]
