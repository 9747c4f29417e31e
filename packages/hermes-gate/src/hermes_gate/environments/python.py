"""Python environments: what is installed in them, and which checkout they import."""

# ruff: noqa: PTH110, PTH112, PTH118, PTH119, PTH120 - pathlib is slow.
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository
from hermes_gate.engine.storage import read_json
from hermes_gate.environments.files import Fingerprints, names_in, stamp_of, start_of
from hermes_gate.environments.surroundings import Surroundings

# The current folder is left out, so that no file of the repository is imported to answer.
ASK_FOR_PATH = "import sys; del sys.path[0]; import json; print(json.dumps(sys.path))"
RECORDS = (".dist-info", ".egg-info")
SITE_FOLDERS = ("site-packages", "dist-packages")


def import_path(repo: Repository, surroundings: Surroundings, python: str) -> list[str] | None:
    """The interpreter's own answer, which holds whatever its wrappers and `.pth` files do."""
    answer = surroundings.ask(repo, python, "-B", "-c", ASK_FOR_PATH)
    try:
        return [os.path.realpath(folder) for folder in json.loads((answer or "").splitlines()[-1])]
    except (ValueError, IndexError, TypeError):
        return None


def installed(repo: Repository, files: Fingerprints, folders: list[str]) -> list[Any]:
    """The distributions in `folders`, and outside source that is imported in place."""
    places, parts = checkouts(repo), []
    for folder in folders:
        if is_site(folder):
            parts.append(distributions(folder))
            mapped = (path for path in _mapped_paths(folder) if not _within(path, places))
            parts += map(files.of, mapped)
        elif not _within(folder, places) and not re.search(r"/lib(64)?/python[\d.t]+(/|$)", folder):
            parts.append(files.of(folder))
    return parts


def is_site(folder: str) -> bool:
    return folder.endswith(SITE_FOLDERS) or any(n.endswith(".dist-info") for n in names_in(folder))


def distributions(site: str) -> list[Any]:
    """With their times, since the same version can be installed again with other code."""
    names = names_in(site)
    timed = (name for name in names if name.endswith((*RECORDS, ".pth", ".py", ".egg-link")))
    return [sorted(set(names) - {"__pycache__"}), [stamp_of(f"{site}/{name}") for name in timed]]


def checkouts(repo: Repository) -> list[str]:
    """Every working tree of the repository, the innermost first."""
    linked = f"{repo.common_dir}/worktrees"
    pointers = ((name, start_of(f"{linked}/{name}/gitdir").strip()) for name in names_in(linked))
    others = (
        os.path.realpath(os.path.join(linked, name, path, "..")) for name, path in pointers if path
    )
    return sorted({repo.root, repo.main_checkout, *others}, key=len, reverse=True)


def redirections(repo: Repository, folders: list[str], root: str, strict: bool) -> list[str]:
    """Folders under `root` that must come first, for imports to reach the content that is checked.

    An editable install leads to the checkout that it was made in, and a plain one to a copy.
    """
    places, found = checkouts(repo), []
    for folder in folders:
        sources = [*_project_sources(folder, places, root, strict)] if is_site(folder) else [folder]
        for source in sources:
            place = _within(source, places)
            own = root + source[len(place) :]
            if place and (place != root or source not in folders) and os.path.isdir(own):
                found.append(own)
    return list(dict.fromkeys(found))


def _project_sources(site: str, places: list[str], root: str, strict: bool) -> Iterator[str]:
    for path in _mapped_paths(site):
        if (place := _within(path, places)) and place != root and path != place:
            yield os.path.dirname(path.removesuffix("/__init__.py"))
    for record in (f"{site}/{name}" for name in names_in(site) if name.endswith(".dist-info")):
        origin = read_json(f"{record}/direct_url.json")
        if "dir_info" not in origin or not (place := _within(source := _origin(origin), places)):
            continue
        editable = origin["dir_info"].get("editable")
        if not editable and "Root-Is-Purelib: true" in start_of(f"{record}/WHEEL"):
            yield f"{source}/src" if os.path.isdir(f"{source}/src") else source
        elif editable and strict and place != root and _loads_itself(site, source):
            name = os.path.basename(record).partition("-")[0]
            raise GateError(
                f"{name} is installed from {place} in a way that cannot be led to the content "
                "that is checked; install it from this worktree, into an environment of its own"
            )


def _origin(direct_url: dict[str, Any]) -> str:
    from urllib.parse import unquote

    return os.path.realpath(unquote(str(direct_url.get("url")).removeprefix("file://")))


def _finders(site: str) -> Iterator[str]:
    names = (name for name in names_in(site) if "editable" in name and name.endswith(".py"))
    return (start_of(f"{site}/{name}") for name in names)


def _mapped_paths(site: str) -> list[str]:
    """Some editable installs are a module that maps each package to its folder."""
    quoted = (path for text in _finders(site) for path in re.findall(r"""['"](/[^'"\n]+)""", text))
    paths = (os.path.realpath(path) for path in quoted if path.count("/") > 1)
    return [path for path in paths if os.path.exists(path) or os.path.exists(f"{path}.py")]


def _loads_itself(site: str, source: str) -> bool:
    """Meson's and scikit-build's finders go before `PYTHONPATH`."""
    return any("meta_path.insert" in text and source in text for text in _finders(site))


def _within(path: str, places: list[str]) -> str:
    return next((place for place in places if f"{path}/".startswith(f"{place}/")), "")
