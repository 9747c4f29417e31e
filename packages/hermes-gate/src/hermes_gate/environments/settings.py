"""Settings and source files that tools read although Git ignores them or they lie outside."""

# ruff: noqa: PTH111, PTH113, PTH118 - pathlib is slow.
import os
from collections.abc import Iterable

from hermes_gate.engine.git import Repository
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.listing import ignored_paths
from hermes_gate.engine.plan import settings_names
from hermes_gate.environments.files import folders_above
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


def ignored_inputs(repo: Repository) -> list[str]:
    """Ignored settings and generated source. Folders that are ignored whole are not entered."""
    is_input = matcher(READ_BY_TOOLS)
    return [
        path
        for path in ignored_paths(repo)
        if is_input(name := path.rpartition("/")[2])
        or (not name and path.split("/")[-2] in SETTINGS_FOLDERS)
    ]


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
