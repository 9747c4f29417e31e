"""Untracked and ignored files. Git's search for them is repeated only if a name came or went."""

# ruff: noqa: PTH111, PTH116, PTH118 - pathlib is slow.
import contextlib
import os
from typing import Any

from hermes_gate.engine.git import Repository, join_names, split_names
from hermes_gate.engine.storage import digest, file_digest, read_sealed, remember, write_sealed

LISTING_SCHEMA = "hermes-gate/listing-v1"
# A file or folder written a moment ago could be written again without a new time.
SETTLED_NS = 2_000_000_000
UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
IGNORED = (*UNTRACKED, "--ignored", "--directory")
# These choose the files of ignore rules that lie outside the repository.
RULE_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_PARAMETERS")


def untracked_paths(repo: Repository, index: str, checksum: str) -> list[str]:
    """Those that are not ignored. `checksum` names the index."""
    if repo.is_export:  # It keeps no state.
        return split_names(repo.run(*UNTRACKED, index=index))
    listing, found = _listing(repo), list[str]()

    def search() -> list[str] | None:
        found.extend(split_names(repo.run(*UNTRACKED, index=index)))
        return found if _holds(repo, listing) else None

    return remember(repo.shared_state, "untracked", f"{listing['id']} {checksum}", search) or found


def names_state(repo: Repository) -> str:
    """It stays the same for as long as no name comes or goes, and no ignore rule changes."""
    return os.urandom(8).hex() if repo.is_export else str(_listing(repo)["id"])


def ignored_paths(repo: Repository) -> list[str]:
    """Whatever the rules match, tracked or not. A whole folder is listed with a final slash."""
    return list(_listing(repo)["ignored"])


def _listing(repo: Repository) -> dict[str, Any]:
    slot = f"{repo.shared_state}/memo/listing-{digest(repo.root)[:2]}.json"
    key = digest([repo.root, [os.environ.get(name) for name in RULE_VARIABLES]])
    listing: dict[str, Any] = read_sealed(slot, LISTING_SCHEMA, key)
    if not listing or not _holds(repo, listing):
        listing = _search(repo)
        with contextlib.suppress(OSError):
            write_sealed(slot, LISTING_SCHEMA, key, listing)
    return listing


def _holds(repo: Repository, listing: dict[str, Any]) -> bool:
    return all(_rules_in(path) == rules for path, rules in listing["rules"].items()) and all(
        (changed and _changed(path) == changed) or digest(_names(path)) == names
        for folder, (changed, names) in listing["folders"].items()
        if (path := f"{repo.root}/{folder}")
    )


def _search(repo: Repository) -> dict[str, Any]:
    began, no_index = repo.clock(), repo.scratch_path()
    ignored = split_names(repo.run(*IGNORED, index=no_index))
    # Git also lists a folder that merely holds nothing else, and a new file there would count.
    listed = join_names(f"./{path[:-1]}" for path in ignored if path.endswith("/"))
    ask = ("check-ignore", "--no-index", "-z", "--stdin")
    matched = split_names(repo.start(*ask, stdin=listed, accept=(0, 1))()) if listed else []
    closed = {f"{path[2:]}/" for path in matched} | {".git/"}
    folders: dict[str, tuple[int | None, str]] = {}
    rules, unread = _outside_rules(repo), [""]
    while unread:
        folder = unread.pop()
        names, changed = _names(f"{repo.root}/{folder}"), _changed(f"{repo.root}/{folder}")
        # One that changed during the search matches nothing later.
        known = digest(names) if changed <= began else ""
        folders[folder] = (changed if changed < began - SETTLED_NS else None, known)
        rules += [f"{repo.root}/{folder}.gitignore"] * (".gitignore" in names)
        if not folder or {".git", ".git/"}.isdisjoint(names):
            unread += {folder + name for name in names if name.endswith("/")} - closed
    contents = {path: _rules_in(path) if _changed(path) <= began else "stale" for path in rules}
    return {"id": os.urandom(8).hex(), "ignored": ignored, "folders": folders, "rules": contents}


def _outside_rules(repo: Repository) -> list[str]:
    settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    own = repo.ask("config", "--path", "core.excludesFile") or f"{settings}/git/ignore"
    user = os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig")
    shared = (f"{repo.common_dir}/info/exclude", f"{repo.common_dir}/config")
    return [os.path.join(repo.root, own), user, f"{settings}/git/config", *shared]


def _names(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as entries:
            return sorted(e.name + "/" * e.is_dir(follow_symlinks=False) for e in entries)
    except OSError:
        return []


def _changed(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0


def _rules_in(path: str) -> str:
    try:
        return file_digest(path)
    except OSError:
        return ""
