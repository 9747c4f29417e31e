"""Questions and answers of the `/v1/systemone` protocol."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ..errors import BackendError

Question = Mapping[str, Any]


def yes_or_no(instructions: str) -> Question:
    return {"type": "noul", "instructions": instructions}


def choice(instructions: str, options: Mapping[str, str | None]) -> Question:
    return {"type": "choice", "instructions": instructions, "criteria": dict(options)}


def labels(question: Question) -> list[str]:
    if question["type"] == "noul":
        return ["true", "false"]
    options = question["criteria"]
    return list(options) if question["type"] == "choice" else list(map(str, range(len(options))))


@dataclass(frozen=True)
class Answer:
    """Backends define `confidence` differently, so only the probabilities are kept."""

    probabilities: Mapping[str, float]

    @property
    def choice(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def confidence(self) -> float:
        return self.probabilities[self.choice]

    @property
    def yes(self) -> float:
        return self.probabilities["true"]


@dataclass(frozen=True)
class Reply:
    model: str
    answers: Mapping[str, Answer]
    tokens: int
    request_id: str | None = None
    decision_id: str = ""  # Nerve's own, as on the receipt.


class Backend(Protocol):
    name: str
    scope: str  # Where the state goes: LOCAL_ONLY, REMOTE, HOSTED or HOST_MODEL.
    max_state_chars: int

    def ask(self, state: str, questions: Mapping[str, Question]) -> Reply: ...


def read_answers(given: Any, questions: Mapping[str, Question]) -> dict[str, Answer]:
    """One well-formed answer for every question, or an error. Nothing is guessed."""
    answers = {}
    for name, question in questions.items():
        answer = given.get(name) if isinstance(given, dict) else None
        if not isinstance(answer, dict):
            raise BackendError(f"the reply has no answer to {name}")
        if question["type"] == "noul":
            yes = _probability(answer.get("noul"), name)
            answers[name] = Answer({"true": yes, "false": 1 - yes})
            continue
        spread, known = answer.get("probabilities"), labels(question)
        if not isinstance(spread, dict) or not spread.keys() <= set(known):
            raise BackendError(f"the answer to {name} does not use the labels that were offered")
        found = {label: _probability(spread.get(label, 0), name) for label in known}
        if abs(sum(found.values()) - 1) > 0.05:
            raise BackendError(f"the probabilities for {name} do not add up to 1")
        answers[name] = Answer(found)
    return answers


def _probability(value: Any, name: str) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise BackendError(f"the answer to {name} is not a probability")
    return float(value)
