"""`init` and `uninstall-repo`."""

import hashlib
from pathlib import Path
from typing import Any

from hermes_gate import __version__
from hermes_gate.engine.content import changes_between, working_content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.export import export_home
from hermes_gate.engine.git import Repository
from hermes_gate.engine.outcome import no_real_check
from hermes_gate.engine.profile import DEFAULT_EXCLUSIONS, PROFILE_PATH, RUNNER_PATH
from hermes_gate.engine.scope import head_or_empty
from hermes_gate.engine.storage import file_digest, read_json, remove, write_atomically, write_json
from hermes_gate.judging.boundaries import WORKFLOW_PATH
from hermes_gate.judging.governing import UNINSTALLED_MARKER, manifest_path
from hermes_gate.receipts.latest import repository_facts
from hermes_gate.setup.bundling import runner_source
from hermes_gate.setup.proposal import propose
from hermes_gate.setup.wiring import wired_hooks

INSTALLED_PATHS = (PROFILE_PATH, RUNNER_PATH, WORKFLOW_PATH)
NEXT_STEPS = f"read {PROFILE_PATH}, run hermes-gate install-git-hooks, and commit the new files"


def read_manifest(repo: Repository) -> dict[str, Any]:
    """Empty if there is none, or if it is not one that `init` could have written."""
    path = manifest_path(repo)
    manifest = {"backups": {}, **(read_json(path) if path else {})}
    tables = (manifest.get("files"), manifest["backups"])
    valid = all(isinstance(table, dict) and table.keys() <= {*INSTALLED_PATHS} for table in tables)
    return manifest if valid else {}


def _backup_folder(repo: Repository) -> Path:
    shared = manifest_path(repo) == str(Path(repo.shared_state, "install.json"))
    return Path(repo.shared_state if shared else repo.state, "install-backup")


def install(repo: Repository, force: bool, runner_only: bool, no_run: bool) -> dict[str, Any]:
    root, names = Path(repo.root), (RUNNER_PATH,) if runner_only else INSTALLED_PATHS
    if runner_only and not (root / PROFILE_PATH).exists():
        raise GateError("run hermes-gate init", "NOT_CONFIGURED")
    for name in names:
        if (root / name).resolve() != root / name or (root / name).is_dir():
            reason = f"{name} is a folder, a symbolic link or behind one; move that away first"
            return {"status": "PARKED", "reason": reason, "existing": [name]}
    existing = [name for name in names if (root / name).exists()]
    if existing and not force and not runner_only:
        reason = "these files exist; init --force replaces them and keeps a backup"
        return {"status": "PARKED", "reason": reason, "existing": existing}
    texts = {RUNNER_PATH: runner_source()}
    report: dict[str, Any] = {"status": "PASS", "reason": "commit the new runner"}
    if not runner_only:
        texts[PROFILE_PATH], texts[WORKFLOW_PATH], choice = propose(repo, no_run)
        report |= {"found": choice.found, "warnings": choice.warnings, "reason": NEXT_STEPS}
        if not choice.has_real_check:
            report |= {"status": "NOT_CONFIGURED", "reason": no_real_check("fast")}
            choice.warnings.append("no working check was found, so nothing can PASS yet")
    _write(repo, texts, existing)
    return {
        **report,
        "profile": str(root / PROFILE_PATH),
        "runner": str(root / RUNNER_PATH),
        "runner_sha256": file_digest(root / RUNNER_PATH),
        "workflow": str(root / WORKFLOW_PATH),
        "adapter_status": "NATIVE_DEFAULT",
    }


def _write(repo: Repository, texts: dict[str, str], existing: list[str]) -> None:
    """The backups and the manifest first, so that an interrupted `init` can be undone."""
    root = Path(repo.root)
    earlier, folder = read_manifest(repo), _backup_folder(repo)
    files, backups = earlier.get("files", {}), earlier.get("backups", {})
    for name in existing:
        if (found := file_digest(root / name)) != files.get(name):
            if (folder / name).exists():  # An older backup steps aside, and is not lost.
                (folder / name).rename(folder / f"{name}.{file_digest(folder / name)[:12]}")
            _copy(root / name, folder / name)
            backups[name] = found
    files |= {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
    facts = repository_facts(repo)
    dirty = changes_between(repo, head_or_empty(repo), working_content(repo, DEFAULT_EXCLUSIONS))
    baseline = {"repository": facts, "dirty": {path: e.object_id for path, e in dirty.items()}}
    write_json(folder.with_name("baseline.json"), {"schema": "hermes-gate/baseline-v1", **baseline})
    manifest = {
        "schema": "hermes-gate/install-v1",
        "repository": facts,
        "files": files,
        "backups": backups,
        "runner_sha256": files[RUNNER_PATH],
        "runner_version": __version__,
        "rollback": "hermes-gate uninstall-repo",
    }
    write_json(folder.with_name("install.json"), manifest)
    Path(repo.shared_state, UNINSTALLED_MARKER).unlink(missing_ok=True)
    for name, text in texts.items():
        write_atomically(root / name, text.encode(), 0o777 if name == RUNNER_PATH else 0o666)


def uninstall(repo: Repository) -> dict[str, Any]:
    path, manifest = manifest_path(repo), read_manifest(repo)
    if path is None:
        advice = "to leave the gate, commit the removal of its files on their own"
        raise GateError(f"no install manifest; {advice}", "NOT_CONFIGURED")
    if not manifest:
        raise GateError(f"{path} is damaged; delete it and the gate's files by hand")
    root, folder = Path(repo.root), _backup_folder(repo)
    restored, removed = sorted(manifest["backups"]), []
    for name, installed in manifest["files"].items():
        file, known = root / name, (installed, manifest["backups"].get(name))
        if file.resolve() != file or (file.exists() and file_digest(file) not in known):
            raise GateError(f"installed file changed: {name}; move or delete it first", "PARKED")
    for name in restored:
        if not (folder / name).is_file() or file_digest(folder / name) != manifest["backups"][name]:
            raise GateError(f"the backup {folder / name} is missing or changed", "PARKED")
    for name in sorted(manifest["files"]):
        if name in restored:
            _copy(folder / name, root / name)
        elif (root / name).exists():
            (root / name).unlink()
            removed.append(name)
    write_atomically(Path(repo.shared_state, UNINSTALLED_MARKER), b"")
    Path(path).unlink()
    remove(export_home(repo))
    hooked = any(wired_hooks(repo).values())
    warnings = ["the Git hooks remain; run hermes-gate uninstall-git-hooks"] * hooked
    return {"status": "PASS", "restored": restored, "removed": removed, "warnings": warnings}


def _copy(source: Path, destination: Path) -> None:
    write_atomically(destination, source.read_bytes(), source.stat().st_mode & 0o777)
