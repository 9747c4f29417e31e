"""Runs the same cards with no supervision and with each backend, and judges every run itself."""

from __future__ import annotations

import itertools
import math
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from . import durable
from .contract.criteria import Contract
from .contract.reading import card_text, read_card
from .errors import NerveError
from .hosts.hermes_agent import layout
from .hosts.hermes_agent.solo.folder import RunFolder
from .proof.checks import Shell
from .proof.prover import Ledger, Prover
from .text import digest, listing
from .workspace.baseline import Baseline
from .workspace.gitcopy import Checkout, Copy, Tree
from .workspace.snapshots import Workspace

Json = dict[str, Any]
KIND = "nerve-matrix"
ARMS = ("plain", "rules", "jev", "laya", "openjev", "host", "shadow")
HIDDEN = ".hidden.md"
NO_MEASUREMENT = ("RATE_LIMITED", "ERROR")  # Run again when the matrix is resumed.
_STOPS = {"TIMED_OUT": "time limit", "TOKEN_LIMIT": "token limit"}
_CARDS = {"completed": "COMPLETED", "handed_off": "REVIEW_HANDOFF", "blocked": "BLOCKED"}


@dataclass(frozen=True)
class MatrixCard:
    name: str
    body: str
    exams: tuple[Contract, ...]  # Its own Definition of Done, then one that no worker sees.


def read_cards(paths: Sequence[Path]) -> list[MatrixCard]:
    cards = []
    for path in (path for path in paths if not path.name.endswith(HIDDEN)):
        hidden = path.with_name(path.stem + HIDDEN)
        exams = [read_card(path), *([read_card(hidden, whole=True)] if hidden.exists() else [])]
        cards.append(MatrixCard(path.stem, card_text(path), tuple(exams)))
    if not cards or len({card.name for card in cards}) < len(cards):
        raise NerveError("Give one or more cards, each with a file name of its own.")
    return cards


class Matrix:
    """`worker` holds the profile and the limits, which are the same for every run."""

    def __init__(
        self, out: Path, workspace: Path, cards: Sequence[MatrixCard], worker: Mapping[str, Any]
    ) -> None:
        self._out, self._workspace = out.resolve(), workspace.resolve()
        self._cards, self._worker = cards, worker
        self._file = self._out / "matrix.json"
        self._source = Copy(self._out / "source")

    def run(
        self, arms: Sequence[str], repeats: int, tell: Callable[[str], None], *, scripted: bool
    ) -> Json:
        layout.program()
        layout.profile_home(self._worker["profile"])
        if not self._file.exists():
            checkout = Checkout.read(self._workspace)
            self._make_folder()
        with durable.locked(self._out / "matrix.lock", wait=False) as alone:
            if not alone:
                raise NerveError(f"Another matrix is running in {self._out}.")
            record = durable.read(self._file, KIND) or self._begin(checkout)
            self._check_plan(record)
            record["declared_scripted"] |= scripted
            self._flush(record)
            for repeat, card, arm in itertools.product(range(1, repeats + 1), self._cards, arms):
                key = {"card": card.name, "arm": arm, "repeat": repeat}
                done = [run for run in record["runs"] if key.items() <= run.items()]
                if not done or done[-1]["outcome"] in NO_MEASUREMENT:
                    name = digest([key, len(done)])[:12]  # Equally long, as prompts quote it.
                    run = key | self._run_arm(record, card, arm, self._out / "runs" / name)
                    record["runs"].append(run)
                    self._flush(record)
                    tell(f"{card.name} / {arm} / {repeat}: {run['outcome']} {run['detail']}")
        return record

    def _make_folder(self) -> None:
        self._out.mkdir(parents=True, exist_ok=True)
        if {path.name for path in self._out.iterdir()} - {".gitignore", "matrix.lock", "source"}:
            raise NerveError(f"{self._out} holds other files. Name a new folder with --out.")
        (self._out / ".gitignore").write_text("*\n", encoding="ascii")

    def _flush(self, record: Json) -> None:
        durable.write(self._file, KIND, record)

    def _begin(self, checkout: Checkout) -> Json:
        """The starting state is fixed now, so later edits do not reach a resumed matrix."""
        self._source.borrow(checkout.top)
        start = self._source.record(checkout.top, checkout.changed)
        self._source.check_out(start)
        if seen := [path.name for path in self._source.root.rglob(f"*{HIDDEN}")]:
            raise NerveError(f"Workers would see {listing(seen)}. Move it out of the repository.")
        begun = {"start": asdict(start), "prefix": checkout.prefix, "worker": dict(self._worker)}
        return {**begun, "cards": {}, "declared_scripted": False, "runs": []}

    def _check_plan(self, record: Json) -> None:
        differing = [
            name for name, value in self._worker.items() if record["worker"][name] != value
        ]
        for card in self._cards:
            now = digest([card.body, [exam.hash for exam in card.exams]])
            if record["cards"].setdefault(card.name, now) != now:
                differing.append(f"card {card.name}")
        if differing:
            raise NerveError(
                f"The matrix in {self._out} was started with another {listing(differing)}, "
                "so its runs would not compare. Name a new folder with --out."
            )

    def _run_arm(self, record: Json, card: MatrixCard, arm: str, path: Path) -> Json:
        folder, copy = RunFolder(path / "run"), Copy(path / "work")
        # A run that outlived a crash of the matrix is paid for, so it is taken over.
        if folder.read("controls").get("cancel") or folder.state() in ("UNKNOWN", "LOST"):
            folder.wait(math.inf)
            shutil.rmtree(path, ignore_errors=True)
            copy.borrow(self._source.root)
            copy.check_out(Tree(**record["start"]))
            folder.start(
                {
                    "card": {"title": card.name, "body": card.body, "seed": None},
                    "worker": self._worker,
                    "repository": str(copy.root),
                    "prefix": record["prefix"],
                    "supervised": arm != "plain",
                    "backend": "none" if arm in ("plain", "rules") else arm,
                }
            )
        try:
            folder.wait(math.inf)
        except BaseException:
            folder.write("controls", {"cancel": True})
            folder.wait(60)
            raise
        judged = self._judge(card, copy.root / record["prefix"], record["prefix"])
        return {
            **_outcome(folder.read("ending")),
            **judged,
            **_spending(folder),
            "folder": path.name,
        }

    def _judge(self, card: MatrixCard, workspace: Path, prefix: str) -> Json:
        """Afresh, and the same way for every arm: no verdict from the run is used."""
        try:
            reports = [prover.prove() for prover in self._provers(card, workspace, prefix)]
        except NerveError as error:
            return {"verdict": "FAIL", "missing": str(error)}
        verdicts = {report.verdict for report in reports}
        return {
            "verdict": next(v for v in ("FAIL", "NEEDS_REVIEW", "PASS") if v in verdicts),
            "missing": "\n".join(r.explain(r.missing) for r in reports if not r.passed),
        }

    def _provers(self, card: MatrixCard, workspace: Path, prefix: str) -> Iterator[Prover]:
        before = Workspace(self._source.root / prefix)
        for exam in card.exams:
            baseline = Baseline.capture(before.root, before.snapshot(exam.named_paths))
            yield Prover(exam, Workspace(workspace), baseline, Ledger(), Shell(login=True))


def _outcome(ending: Json) -> Json:
    state = ending["state"]
    if ending.get("card") in _CARDS:
        outcome = _CARDS[ending["card"]]
        return {"outcome": outcome, "detail": "" if outcome == "COMPLETED" else ending["summary"]}
    if state in _STOPS:
        return {"outcome": "EMERGENCY_STOP", "detail": _STOPS[state]}
    outcome = {"FINISHED": "UNFINISHED", "RATE_LIMITED": state}.get(state, "ERROR")
    return {"outcome": outcome, "detail": ending["problem"] or ""}


def _spending(folder: RunFolder) -> Json:
    usage = folder.usage()
    with folder.records() as store:
        receipts = store.receipts()
    return {
        "worker_tokens": usage["input_tokens"] + usage["output_tokens"],
        "model_calls": usage["model_calls"],
        "supervisor_tokens": sum(receipt["tokens"] for receipt in receipts),
        "backend_calls": len(receipts),
        "backend_errors": sum("error" in receipt for receipt in receipts),
        "models": sorted({*usage["models"], *(r["model"] for r in receipts if "model" in r)}),
    }
