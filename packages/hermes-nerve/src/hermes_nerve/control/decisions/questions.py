"""Decide, rank, verify and assess. Their answers are advice: none of them verifies a criterion."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...errors import NerveError
from ...redaction import redact
from ...reflex import Reflex
from ...reflex.protocol import Answer, Question, Reply, choice
from ...settings import Settings
from ...supervision.store import Store

Arguments = Mapping[str, Any]
Result = dict[str, Any]
MAX_QUESTIONS = 16
MAX_OPTIONS = 64
_MAX_LABEL_CHARS = 200
_MAX_QUESTION_CHARS = 20_000
_VERDICTS = {
    "PASS": "The evidence shows that the requirement is met.",
    "RETRY": "It is not met, but the same approach can meet it.",
    "REPLAN": "It is not met, and another approach is needed.",
    "ESCALATE": "The evidence does not settle it, or a person must decide.",
}


@dataclass(frozen=True)
class Desk:
    """What the decision tools work with."""

    settings: Settings
    store: Store
    reflex: Reflex | None

    @property
    def backend(self) -> Reflex:
        if self.reflex is None:
            raise NerveError(
                "This needs a decision backend. Set Nerve's `backend` setting; "
                "`host` uses the agent's own model."
            )
        return self.reflex

    def ask(self, purpose: str, state: object, questions: Mapping[str, Question]) -> Reply:
        text, room = as_text(state), self.backend.authority.max_state_chars
        if len(text) > room:
            raise NerveError(
                f"The state has {len(text):,} characters, and the backend reads {room:,}. "
                "Shorten it, or raise max_state_chars."
            )
        if any(len(as_text(question)) > _MAX_QUESTION_CHARS for question in questions.values()):
            raise NerveError(f"A question with its options is over {_MAX_QUESTION_CHARS:,} long.")
        return self.backend.ask(purpose, text, questions)

    def source(self, reply: Reply) -> Result:
        authority = self.backend.authority
        called = {"backend": authority.name, "scope": authority.scope, "model": reply.model}
        return {"decision_id": reply.decision_id, **called, "tokens": reply.tokens}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def described(answer: Answer) -> Result:
    spread = {label: round(p, 4) for label, p in answer.probabilities.items()}
    return {"choice": answer.choice, "probability": spread[answer.choice], "probabilities": spread}


def _options(name: str, given: object) -> dict[str, str | None]:
    """From a list of labels, or from a mapping of labels to what they mean."""
    if isinstance(given, list) and all(isinstance(label, str) for label in given):
        pairs: list[tuple[str, str | None]] = [(label, None) for label in given]
    elif isinstance(given, dict) and all(isinstance(v, str | None) for v in given.values()):
        pairs = list(given.items())
    else:
        raise NerveError(f"{name} must be a list of labels, or map each label to its meaning.")
    options = {redact(label): meaning and redact(meaning) for label, meaning in pairs}
    if not 2 <= len(pairs) <= MAX_OPTIONS or len(options) < len(pairs):
        raise NerveError(f"{name} must hold from 2 to {MAX_OPTIONS} labels, all different.")
    if not all(label.strip() and len(label) <= _MAX_LABEL_CHARS for label in options):
        raise NerveError(f"Each label in {name} must have from 1 to {_MAX_LABEL_CHARS} characters.")
    return options


def _choose(desk: Desk, name: str, arguments: Arguments, options: Mapping[str, Any]) -> Reply:
    question = choice(redact(arguments["instructions"]), options)
    return desk.ask(name, arguments["state"], {"answer": question})


def decide(desk: Desk, arguments: Arguments) -> Result:
    reply = _choose(desk, "decide", arguments, _options("choices", arguments["choices"]))
    answer = reply.answers["answer"]
    confident = answer.confidence >= desk.settings.directive_confidence
    return {**described(answer), "confident": confident, **desk.source(reply)}


def rank(desk: Desk, arguments: Arguments) -> Result:
    items = arguments["items"]
    if isinstance(items, list):  # Candidates may be long or alike, so their places name them.
        items = {str(place): as_text(item) for place, item in enumerate(items, 1)}
    options = _options("items", items)
    reply = _choose(desk, "rank", arguments, options)
    spread = described(reply.answers["answer"])["probabilities"]
    ranking = [{"id": k, "item": v or k, "probability": spread[k]} for k, v in options.items()]
    return {"ranking": sorted(ranking, key=lambda row: -row["probability"]), **desk.source(reply)}


def verify(desk: Desk, arguments: Arguments) -> Result:
    reply = _choose(desk, "verify", arguments, _VERDICTS)
    answer = reply.answers["answer"]
    doubtful = answer.choice == "PASS" and answer.confidence < desk.settings.pass_probability
    verdict = "ESCALATE" if doubtful else answer.choice
    return {"verdict": verdict, **described(answer), **desk.source(reply)}


def assess(desk: Desk, arguments: Arguments) -> Result:
    given = arguments["questions"]
    if len(given) > MAX_QUESTIONS:
        raise NerveError(f"Ask at most {MAX_QUESTIONS} questions at once.")
    questions = {name: _question(name, fields) for name, fields in given.items()}
    reply = desk.ask("assess", arguments["state"], questions)
    answers = {name: described(answer) for name, answer in reply.answers.items()}
    for name, answer in reply.answers.items():
        if questions[name]["type"] == "score":
            mean = sum(int(level) * p for level, p in answer.probabilities.items())
            answers[name]["score"] = round(mean, 4)
    return {"answers": answers, **desk.source(reply)}


def _question(name: str, fields: Any) -> Question:
    where = f"questions.{name}"
    if not isinstance(fields, dict) or fields.keys() - {"type", "instructions", "criteria"}:
        raise NerveError(f"{where} must be an object with type, instructions and criteria.")
    kind, instructions, criteria = map(fields.get, ("type", "instructions", "criteria"))
    if kind not in ("choice", "score", "noul"):
        raise NerveError(f"{where}.type must be choice, score or noul (yes or no).")
    if not isinstance(instructions, str) or not instructions.strip():
        raise NerveError(f"{where} needs instructions.")
    question = {"type": kind, "instructions": redact(instructions)}
    if kind == "noul" and not criteria:
        return question
    options = _options(f"{where}.criteria", criteria)
    if kind == "noul" and options.keys() != {"true", "false"}:
        raise NerveError(f"{where}.criteria must say what 'true' and 'false' mean.")
    if kind == "score" and not isinstance(criteria, list):
        raise NerveError(f"{where}.criteria must list the levels, lowest first.")
    return {**question, "criteria": list(options) if kind == "score" else options}
