"""Outcome labels, and how well each backend's probabilities have matched them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

from ...errors import NerveError
from ...supervision.store import Store
from ...text import suggestion

LABEL = "nerve-label"
MIN_SAMPLES = 12
Json = dict[str, Any]
Spread = Mapping[str, float]
Sample = tuple[Spread, str]  # What was forecast, and what was right.


def label(store: Store, decision_id: str, outcome: str | Mapping[str, Any]) -> Json:
    """Record the right answers to a decision. A later label for a question replaces the earlier."""
    answered = (r for r in store.receipts() if r["decision_id"] == decision_id and "answers" in r)
    answers = next(answered, {}).get("answers")
    if answers is None:
        raise NerveError(f"No decision {decision_id!r} was answered on this board.")
    if isinstance(outcome, str):
        if len(answers) > 1:
            raise NerveError(f"Give the outcome of each question by name: {', '.join(answers)}.")
        outcome = dict.fromkeys(answers, outcome)
    right = {n: str(v).lower() if isinstance(v, bool) else str(v) for n, v in outcome.items()}
    for name, value in right.items():
        if name not in answers:
            raise NerveError(f"There was no question {name!r}. {suggestion(name, answers)}")
        if value not in answers[name]:
            raise NerveError(f"{value!r} was not an option. {suggestion(value, answers[name])}")
    with store.transaction():
        for earlier in store.documents(LABEL, key=decision_id):
            right = {**earlier["answers"], **right}
        labelled = {"decision_id": decision_id, "answers": right}
        store.keep(LABEL, decision_id, labelled)
    return labelled


def brier(samples: Iterable[Sample]) -> float:
    """Half the mean squared distance from the right answer: the usual score for a yes or no."""
    return fmean(
        sum((p - (option == right)) ** 2 for option, p in spread.items()) / 2
        for spread, right in samples
    )


def _top(spread: Spread) -> str:
    return max(spread, key=spread.__getitem__)


def _success(receipt: Json) -> float:
    """A decision about a run, read as the probability that the run succeeds."""
    answers: Mapping[str, Spread] = receipt["answers"]
    if receipt["purpose"] == "trajectory":
        return answers["trajectory"]["CONTINUE"] + answers["trajectory"]["WATCH"]
    return min(spread["true"] for spread in answers.values())


class _Truth:
    def __init__(self, store: Store, receipts: list[Json]) -> None:
        self._labels = {d["decision_id"]: d["answers"] for d in store.documents(LABEL)}
        self._runs = {
            (task_id, event.run_id): event.data["outcome"]
            for task_id in {receipt["task_id"] for receipt in receipts if receipt["task_id"]}
            for event in store.events(task_id, "OUTCOME")
        }
        # A run's outcome says nothing of the drafts that were judged before its last.
        judged = (r for r in receipts if (r["purpose"], r["role"]) == ("completion", "authority"))
        self._last = set({(r["task_id"], r["run_id"]): r["decision_id"] for r in judged}.values())

    def samples(self, receipt: Json) -> list[Sample]:
        if "answers" not in receipt:
            return []
        if right := self._labels.get(receipt["decision_id"]):
            return [(receipt["answers"][name], value) for name, value in right.items()]
        outcome = self._runs.get((receipt["task_id"], receipt["run_id"]))
        draft = receipt["purpose"] == "completion" and receipt["decision_id"] not in self._last
        if outcome is None or draft:
            return []
        success = _success(receipt)
        return [({"success": success, "failure": 1 - success}, outcome)]


def report(store: Store, receipts: list[Json]) -> Json:
    truth = _Truth(store, receipts)
    groups: dict[tuple[str, str, str], list[Json]] = defaultdict(list)
    for receipt in receipts:
        groups[receipt["backend"], receipt["role"], receipt["purpose"]].append(receipt)
    rows = []
    for (backend, role, purpose), group in sorted(groups.items()):
        samples = [sample for receipt in group for sample in truth.samples(receipt)]
        rows.append(
            {"backend": backend, "role": role, "purpose": purpose, "calls": len(group)}
            | {
                "errors": sum("error" in r for r in group),
                "tokens": sum(r["tokens"] for r in group),
            }
            | {"labelled": len(samples), "enough_labels": len(samples) >= MIN_SAMPLES}
            | {"brier": round(brier(samples), 4) if samples else None}
            | {"accuracy": _share([_top(spread) == right for spread, right in samples])}
        )
    return {"calibration": rows, "shadow_agreement": _agreement(receipts)}


def _agreement(receipts: list[Json]) -> list[Json]:
    answered = [receipt for receipt in receipts if "answers" in receipt]
    decided = {r["decision_id"]: r for r in answered if r["role"] == "authority"}
    pairs: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for shadow in (receipt for receipt in answered if receipt["role"] == "shadow"):
        if authority := decided.get(shadow["decision_id"]):
            pairs[authority["backend"], shadow["backend"]] += [
                _top(spread) == _top(shadow["answers"][name])
                for name, spread in authority["answers"].items()
            ]
    return [
        {"authority": authority, "shadow": shadow, "answers": len(same), "agreement": _share(same)}
        for (authority, shadow), same in sorted(pairs.items())
    ]


def _share(hits: list[bool]) -> float | None:
    return round(fmean(hits), 4) if hits else None
