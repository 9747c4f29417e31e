"""A run's folder: all that its starter, its runner and its worker know of each other."""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from .... import durable
from ....contract.criteria import Contract
from ....errors import NerveError
from ....supervision.store import Binding, Store
from ....workspace.gitcopy import Copy
from .. import layout
from ..kanban import KanbanBoard
from . import processes

Json = dict[str, Any]
FOLDER_VARIABLE = "HERMES_NERVE_RUN"
MARK_VARIABLE = "HERMES_NERVE_MARK"
POLL_SECONDS = 0.2
_CALL = "nerve-model-call"
_RUNNER = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from hermes_nerve.hosts.hermes_agent.solo.runner import main; main(sys.argv[2])"
)


class RunFolder:
    """Holds `spec`, then `claim` once the card exists, `controls`, and last `ending`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.board = path / "board" / "kanban.db"
        self.log = path / "worker.log"
        self._usage = path / "usage.jsonl"

    @classmethod
    def of_this_process(cls) -> RunFolder | None:
        path = os.environ.get(FOLDER_VARIABLE)
        return cls(Path(path)) if path else None

    def read(self, name: str) -> Json:
        """Empty if it has not been written."""
        return durable.read(self.path / f"{name}.json", f"nerve-run-{name}") or {}

    def write(self, name: str, fields: Mapping[str, Any]) -> None:
        durable.write(self.path / f"{name}.json", f"nerve-run-{name}", fields)

    @contextlib.contextmanager
    def records(self) -> Iterator[Store]:
        path = layout.records_beside(self.board)
        with contextlib.closing(Store(path if path.exists() else None)) as store:
            yield store

    # Its life

    def start(self, spec: Mapping[str, Any]) -> None:
        """The runner inherits the lock, so a run that has a spec and no lock is over."""
        package = Path(__file__).resolve().parents[4]
        with durable.locked(self.path / "alive.lock") as alive, self.log.open("ab") as log:
            self.write("spec", {**spec, "mark": secrets.token_hex(16)})
            subprocess.Popen(
                [sys.executable, "-P", "-c", _RUNNER, package, self.path],
                cwd=self.path,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[alive.fileno()] if alive else [],
                start_new_session=True,
            )

    def state(self) -> str:
        if not (self.path / "spec.json").exists():
            return "UNKNOWN"
        with durable.locked(self.path / "alive.lock", wait=False) as free:
            if free and not self.read("ending"):
                self.finish("LOST", None, "its runner died, perhaps with the machine")
        return str(self.read("ending").get("state", "RUNNING"))

    def wait(self, seconds: float) -> str:
        deadline = time.monotonic() + seconds
        while (state := self.state()) == "RUNNING" and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        return state

    def finish(self, state: str, exit_code: int | None, problem: str | None = None) -> None:
        """End what is left running, and only then record the files."""
        spec = self.read("spec")
        processes.end(f"{MARK_VARIABLE}={spec['mark']}")
        ending: Json = {"state": state, "exit_code": exit_code, "problem": problem, "tree": None}
        try:
            ending["tree"] = asdict(Copy(Path(spec["repository"])).record_itself())
            ending |= self._card_outcome()
        except (NerveError, OSError) as error:
            ending["problem"] = "; ".join(filter(None, [problem, str(error)]))
        self.write("ending", ending)

    def _card_outcome(self) -> Json:
        if not (claim := self.read("claim")):
            return {}
        task_id = claim["task_id"]
        outcome, summary = KanbanBoard(self.board).run_outcome(claim["run_id"])
        with self.records() as store:
            proposals, handoffs = (store.events(task_id, kind) for kind in ("PROPOSAL", "HANDOFF"))
        handed_off = [event.data for event in handoffs if event.run_id is not None]
        proposed = outcome == "completed" or any(event["proposed"] for event in handed_off)
        if proposed and proposals:
            said = proposals[-1].data["proposal"]
            summary = said.get("summary") or said.get("result") or ""
        elif handed_off:
            summary = handed_off[-1]["reason"]
        return {
            "card": "handed_off" if handed_off else outcome,
            "proposed": proposed,
            "summary": summary,
        }

    # Usage

    def meter(self, usage: Any = None, response_model: str = "", **_: Any) -> None:
        """The host's `post_api_request` hook. It counts alike with supervision and without."""
        if usage:
            call = {
                "input_tokens": int(usage.get("prompt_tokens") or 0),
                "output_tokens": int(usage.get("output_tokens") or 0),
                "model": str(response_model),
            }
            with self._usage.open("a", encoding="utf-8") as file:
                file.write(json.dumps(durable.document(_CALL, call)) + "\n")

    def usage(self) -> Json:
        lines = self._usage.read_bytes().split(b"\n")[:-1] if self._usage.exists() else []
        calls = [durable.fields_of(_CALL, json.loads(line), self._usage) for line in lines]
        return {
            "input_tokens": sum(call["input_tokens"] for call in calls),
            "output_tokens": sum(call["output_tokens"] for call in calls),
            "model_calls": len(calls),
            "models": sorted({call["model"] for call in calls}),
        }

    # Controls

    def apply_controls(self) -> None:
        """Called after writing `controls` and after writing `claim`, so that none is missed."""
        claim, controls = self.read("claim"), self.read("controls")
        if not (claim and controls.get("contract")):
            return
        task_id, run_id = claim["task_id"], claim["run_id"]
        with self.records() as store, store.transaction():
            contract, locked = Contract.from_dict(controls["contract"]), store.binding(task_id)
            if locked is None or locked.contract.hash != contract.hash:
                amended = Binding(contract, store.revision(task_id) + 1, "controller")
                store.add_contract(task_id, amended, "amended by the controller")
            for text in controls["directives"][len(store.events(task_id, "CONTROL")) :]:
                store.add_event(task_id, run_id, "CONTROL", {"reason": text})
                store.add_directive(task_id, run_id, text)
            if controls["hold"]:
                store.hold(task_id, run_id, controls["hold"])
            if controls["stop"] and not store.events(task_id, "STOP_REQUESTED"):
                store.add_event(task_id, run_id, "STOP_REQUESTED", {})
