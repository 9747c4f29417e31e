"""Events that a controller reports, judged in the background while it works on."""

from __future__ import annotations

import secrets
from collections import defaultdict, deque

from ...errors import NerveError
from ...job import Job, wait_for_all
from ...redaction import redact
from ...reflex.protocol import choice
from ...text import clip, digest, one_line
from .calibration import label
from .questions import Arguments, Desk, Result, as_text

EVENT = "nerve-nervous-event"
_HISTORY = 10
_MAX_GOALS = 1000
_MAX_UNDER_WAY = 4
_QUESTION = choice(
    "After the last event, how should this agent go on toward its goal?",
    {
        "CONTINUE": "Nothing needs to change.",
        "WATCH": "It may be drifting, and should check its assumptions.",
        "REPLAN": "Its approach is not working, and it needs another.",
        "BLOCK": "It should stop and ask a person.",
    },
)


class NervousSystem:
    """One for each process. A session hears only of its own events, and of each at most once."""

    def __init__(self) -> None:
        self._history: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_HISTORY))
        self._advice: dict[str, deque[str]] = defaultdict(deque)
        self._jobs: list[Job[None]] = []

    def report(self, desk: Desk, arguments: Arguments, session: str) -> Result:
        kind, goal = one_line(arguments["type"], 40).upper(), one_line(arguments["goal"], 300)
        if kind == "OUTCOME":
            if not {"decision_id", "outcome"} <= arguments.keys():
                raise NerveError("An OUTCOME needs decision_id, and the right answer as outcome.")
            return label(desk.store, arguments["decision_id"], arguments["outcome"])
        line = redact(f"{kind}: {one_line(as_text(arguments.get('state', '')), 600)}")
        history = self._history[digest([session, goal])]
        history.append(line)
        if len(self._history) > _MAX_GOALS:  # A gateway runs for months.
            del self._history[next(iter(self._history))]
        event = {"event_id": f"n_{secrets.token_hex(6)}", "type": kind, "goal": redact(goal)}
        self._jobs = [job for job in self._jobs if not job.wait(0)]
        if desk.reflex and len(self._jobs) < _MAX_UNDER_WAY:
            desk.store.keep(EVENT, event["event_id"], {**event, "decision": None})
            seen = list(history)
            self._jobs.append(Job(lambda: self._judge(desk, event, seen, session)))
            return {"event_id": event["event_id"], "judgement": "pending"}
        self._conclude(desk, event, _by_rule(desk, list(history)), session)
        return {"event_id": event["event_id"], "judgement": "by rule"}

    def _judge(self, desk: Desk, event: Result, history: list[str], session: str) -> None:
        room = desk.backend.authority.max_state_chars
        state = f"Goal: {event['goal']}\nEvents, newest first:\n" + "\n".join(reversed(history))
        try:
            reply = desk.ask("event", clip(state, room), {"trajectory": _QUESTION})
        except NerveError as error:
            verdict = {**_by_rule(desk, history), "error": str(error)}
        else:
            answer = reply.answers["trajectory"]
            sure = answer.confidence >= desk.settings.directive_confidence
            verdict = {"decision": answer.choice, "confident": sure, **desk.source(reply)}
        self._conclude(desk, event, verdict, session)

    def _conclude(self, desk: Desk, event: Result, verdict: Result, session: str) -> None:
        desk.store.keep(EVENT, event["event_id"], {**event, **verdict})
        decision = verdict["decision"]
        if verdict["confident"] and decision != "CONTINUE":
            advice = f"[Nerve] {decision} after {event['type']}: {_QUESTION['criteria'][decision]}"
            if desk.settings.trajectory_mode != "shadow":
                self._advice[session].append(advice)

    def take_advice(self, session: str) -> str:
        waiting = self._advice.get(session) or deque()
        return "\n".join(waiting.popleft() for _ in range(len(waiting)))

    def settle(self, seconds: float) -> None:
        wait_for_all(self._jobs, seconds)


def _by_rule(desk: Desk, history: list[str]) -> Result:
    looping = history.count(history[-1]) == desk.settings.repeated_failures
    return {"decision": "REPLAN" if looping else "CONTINUE", "confident": True, "backend": "rule"}
