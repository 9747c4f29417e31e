"""PyGate and QuickGate: run the installed program, and believe only a result that holds up."""

import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.outcome import Outcome
from hermes_gate.engine.plan import Job
from hermes_gate.engine.process import Execution, execute
from hermes_gate.engine.profile import ADAPTER_FLOORS, Stage
from hermes_gate.engine.redaction import redact
from hermes_gate.engine.storage import digest, file_digest, read_json
from hermes_gate.providers.gate_result import load_schema, violations
from hermes_gate.receipts.store import locked

FAST_MODES = {"pygate": "canary", "quick-gate": "quick"}
STATUSES = {"pass": "PASS", "fail": "FAIL", "timeout": "FAIL", "error": "ERROR"}


def run_adapter(
    job: Job, kind: str, root: str, state: str, env: Mapping[str, str], timeout: float
) -> Outcome:
    stage, deadline = job.stage, time.monotonic() + timeout
    checks: list[dict[str, Any]] = []

    def call(*arguments: str) -> Execution:
        argv = [*stage.argv, *arguments]
        run = execute(argv, root, env, deadline - time.monotonic())
        checks[:] = [run.as_check(stage.name, argv)]
        if run.returncode is None:
            raise GateError(run.reason)
        return run

    folder = Path(state, "adapters", stage.name, kind)
    listing, result_path = folder / "changed-files.txt", folder / "gate-result.json"
    try:
        version = _accepted_version(stage, call("--version"))
        if any(path.splitlines() != [path.strip()] for path in job.files):
            raise GateError("its file list cannot hold a name with a line break or outer spaces")
        with locked(str(folder)):
            result_path.unlink(missing_ok=True)
            listing.write_bytes(os.fsencode("".join(f"{path}\n" for path in job.files)))
            mode = FAST_MODES[stage.name] if kind == "fast" else "full"
            places = ("--changed-files", str(listing), "--output-dir", str(folder))
            run = call("run", "--mode", mode, *places)
            result = read_json(result_path)
        _verify(result, run, job.files, Path(root))
    except GateError as error:
        return Outcome(*redact(["ERROR", f"{stage.name}: {error}", checks, [], {}], stage.argv))
    status = STATUSES[result["status"]]
    reason = "" if status == "PASS" else f"{stage.name} returned {result['status']}"
    versions = {**result["command_versions"], stage.name: version}
    fields = [status, reason, result["checks"], result["findings"], versions]
    return Outcome(*redact(fields, stage.argv))


def _accepted_version(stage: Stage, probe: Execution) -> str:
    def numbers(text: str) -> tuple[int, ...]:
        found = re.search(r"(\d+)\.(\d+)(?:\.(\d+))?", text)
        return tuple(map(int, found.groups("0"))) if found else ()

    said = (probe.stdout.text() or probe.stderr.text()).strip()
    if stage.options[0] and not numbers(stage.options[0]):
        raise GateError(f"adapter.minimum_version {stage.options[0]!r} is not a version")
    floor = max(ADAPTER_FLOORS[stage.name], stage.options[0], key=numbers)
    if probe.reason or numbers(said) < numbers(floor):
        raise GateError(f"version {floor} or newer is required, and --version said {said[:80]!r}")
    return said.splitlines()[0]


def _verify(result: dict[str, Any], run: Execution, files: list[str], root: Path) -> None:
    if not result:
        raise GateError("it wrote no readable gate-result/v1")
    if problems := list(violations(result, load_schema())):
        raise GateError(f"invalid gate-result/v1: {'; '.join(problems[:5])}")
    if unchecked := sorted(set(files) - set(result["checked_paths"])):
        raise GateError(f"its result leaves out {', '.join(unchecked[:5])}")
    if result.get("snapshot_changed"):
        raise GateError("its inputs changed during the run")
    records = [_snapshot_record(root, path) for path in sorted(set(result["checked_paths"]))]
    expected, after = digest(records), result.get("snapshot_digest_after")
    if result["snapshot_digest"] != expected or after not in (None, expected):
        raise GateError("its snapshot digest is not that of the files")
    failing = any(
        c["status"] not in ("pass", "skipped") or c["timed_out"] for c in result["checks"]
    )
    if result["status"] == "pass" and (
        run.reason or result["findings"] or result["errors"] or failing
    ):
        raise GateError("it said pass beside a failing exit code, check, finding or error")


def _snapshot_record(root: Path, name: str) -> dict[str, Any]:
    path = root / name
    record: dict[str, Any] = {"path": name, "exists": path.is_symlink() or path.exists()}
    if path.is_symlink():
        kind = "file" if path.is_file() else "directory" if path.is_dir() else "missing"
        record.update(symlink=os.readlink(path), target_type=kind)  # noqa: PTH115 - as written.
    if path.is_file():
        record.update(size=path.stat().st_size, sha256=file_digest(path))
    return record
