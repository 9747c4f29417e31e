"""Fixes a task's Definition of Done and its baseline, before the agent has changed anything."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import reduce
from pathlib import Path

from ...contract.criteria import Contract, Criterion
from ...contract.reading import DEFAULT_FILE, default_file, parse_card, read_card
from ...errors import ContractError
from ...proof.checks import RUNS_CODE
from ...proof.report import CONTROLLER, State, Verdict
from ...redaction import redact
from ...text import one_line
from ...workspace.baseline import Baseline
from .task import UNFINISHED, Task, tasks_around

# A prompt on a command line is one line: "Mend it. Done when: tests pass".
_MID_LINE_LABEL = re.compile(
    r"(?i)(?<=[.!?;,]) +(?=(?:definition of done|acceptance criteria|done when|dod):)"
)
# Or the agent could weaken it for the next task.
_FILE_IS_KEPT = Criterion(
    "DOD-FILE",
    f"`{DEFAULT_FILE}` is unchanged",
    "protected",
    {"paths": [DEFAULT_FILE], "disputable": True},
)


def lock(earlier: Task | None, client: str, session: str, here: Path, prompt: str) -> Task | None:
    """The task that this prompt starts or goes on with, if there is a Definition of Done."""
    try:
        asked = parse_card(_MID_LINE_LABEL.sub("\n", prompt))
    except ContractError as error:
        raise ContractError(f"Your prompt: {error}") from None
    if earlier and earlier.contract and earlier.phase in UNFINISHED:
        # An agent can schedule its own prompts, so a later one may add but not take away.
        contract = earlier.contract.plus(asked) if asked else earlier.contract
        from_prompt = earlier.from_prompt or asked is not None
        return replace(earlier, contract=contract, from_prompt=from_prompt, refusals=0)
    file = default_file(here)
    parts = [*filter(None, [asked])]
    if file:
        parts = [read_card(file, whole=True), *parts, Contract((_FILE_IS_KEPT,))]
    if not parts:
        return None
    contract, root = reduce(Contract.plus, parts), file.parent if file else here
    task = Task(session, client, str(root), title_of(prompt), contract, asked is not None)
    task.verdicts = _still_true(earlier) if earlier and earlier.workspace == str(root) else []
    now = task.files().snapshot(contract.named_paths)
    if left := _left_unfinished(task):
        start = left.baseline()
        named = {**now.named, **start.snapshot.named}  # Ignored files that only now are named.
        task.keep_baseline(replace(start, snapshot=replace(start.snapshot, named=named)))
    else:
        task.keep_baseline(Baseline.capture(root, now))
    return task


def title_of(prompt: str) -> str:
    return one_line(redact(prompt.strip().partition("\n")[0]), 80)


def _still_true(earlier: Task) -> list[Verdict]:
    """A command that passed on some content need not run on it again for the next question."""
    criteria = earlier.contract.criteria if earlier.contract else ()
    commands = {criterion.digest for criterion in criteria if criterion.kind in RUNS_CODE}
    passed = {v.criterion: v for v in earlier.verdicts if v.state == State.VERIFIED_PASS}
    return [v for v in passed.values() if v.criterion in commands and v.judge == CONTROLLER]


def _left_unfinished(task: Task) -> Task | None:
    """The workspace's last task, if it is unfinished and no one has touched the files since.

    Its edits are not yet accepted, so a new session must not take them for the starting state.
    """
    others = (t for t in tasks_around(Path(task.workspace)) if t.workspace == task.workspace)
    last = next((other for other in others if other.contract), None)
    if last and last.phase in UNFINISHED and last.left_at:
        return last if last.prover().scene().now.digest == last.left_at else None
    return None


def adopt(client: str, session: str, here: Path) -> Task | None:
    """A fork goes on with the unfinished task in its folder. The clients do not name its parent."""
    last = next((task for task in tasks_around(here) if task.client == client), None)
    if not last or last.phase not in UNFINISHED:
        return None
    task = replace(last, id=session, verdicts=list(last.verdicts))
    task.keep_baseline(last.baseline())
    return task
