"""Narrow a report to the sessions that the user asked for."""

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from ..model.records import Agent, trees
from ..model.values import FlowError, moment, name
from ..report import Report, new_report

SECONDS_PER = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_START_OF_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f-]*)?")
Ids = str | Iterable[str]
When = str | float | datetime | None


@dataclass(frozen=True)
class Selection:
    """Sessions and cards add up; `since` and `last` then narrow."""

    session_ids: tuple[str, ...] = ()
    cards: tuple[str, ...] = ()
    since: float | None = None
    last: int | None = None

    @classmethod
    def of(cls, session_ids: Ids, cards: Ids, since: When, last: int | None) -> "Selection":
        if last is not None and last < 1:
            raise FlowError(f"last must be 1 or more, not {last}")
        return cls(ids(session_ids), ids(cards), _start_time(since), last)

    def apply(self, report: Report) -> Report:
        if self == Selection():
            return report
        agents, since = report.agents, self.since
        if self.session_ids or self.cards:
            named = self._named_sessions(report)
            self._require_cards(report)
            chosen = {a["id"] for a in agents if a["card"] in self.cards} | named
            for agent in agents:
                if agent["parent"] in chosen:
                    chosen.add(agent["id"])
            agents = [agent for agent in agents if agent["id"] in chosen]
        if since is not None:
            agents = [a for a in agents if _not_before(a["last_active_at"], since)]
        if self.last:
            by_age = sorted(trees(agents), key=lambda tree: max(map(_last_seen, tree)))
            newest = {agent["id"] for tree in by_age[-self.last :] for agent in tree}
            agents = [agent for agent in agents if agent["id"] in newest]
        kept = {agent["id"] for agent in agents}
        known = {agent["id"] for agent in report.agents}
        cards = {agent["card"] for agent in agents}
        # What a chosen session sent stays, wherever it went, or selecting would hide a deviation.
        interactions = [
            link
            for link in report.interactions
            if (link["source"] in kept or (link["source"] not in known and link["target"] in kept))
            and _not_before(link["timestamp"], since)
        ]
        return new_report(
            agents,
            [
                e
                for e in report.events
                if e["session"] in kept and _not_before(e["timestamp"], since)
            ],
            interactions,
            [card for card in report.cards if card["id"] in cards],
            report["coverage"],
        )

    def may_name(self, sessions: set[str]) -> bool:
        return any(_meant_by(wanted, sessions) for wanted in self.session_ids)

    def _named_sessions(self, report: Report) -> set[str]:
        sessions = {agent["id"] for agent in report.agents}
        meant = {wanted: _meant_by(wanted, sessions) for wanted in self.session_ids}
        if absent := [wanted for wanted, found in meant.items() if not found]:
            raise FlowError(
                f"no session {', '.join(absent)} in {', '.join(report['coverage']['sources'])}; "
                "`sessions` lists the ids, and --all-profiles looks in every profile"
            )
        for wanted, found in meant.items():
            if len(found) > 1:
                raise FlowError(f"{len(found)} sessions start with {wanted}; give more of the id")
        return set().union(*meant.values())

    def _require_cards(self, report: Report) -> None:
        cards = {agent["card"] for agent in report.agents}
        if absent := [wanted for wanted in self.cards if wanted not in cards]:
            raise FlowError(
                f"no recorded session worked on card {', '.join(absent)}; "
                "`sessions --all-profiles` lists the cards that have one"
            )


def _last_seen(agent: Agent) -> float:
    return agent["last_active_at"] or agent["started_at"] or 0


def _not_before(when: float | None, since: float | None) -> bool:
    """What has no time is kept: it may be recent."""
    return since is None or when is None or when >= since


def ids(given: Ids) -> tuple[str, ...]:
    texts = [given] if isinstance(given, str) else list(given)
    found = tuple(filter(None, (name(part) for text in texts for part in text.split(","))))
    if texts and not found:
        raise FlowError("an empty id was given; leave the option out to select everything")
    return found


def _start_time(since: When) -> float | None:
    if since is None:
        return None
    if isinstance(since, datetime):
        return since.timestamp()
    text = str(since).strip()
    if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.lower()):
        return time.time() - float(age[1]) * SECONDS_PER[age[2]]
    if re.fullmatch(r"\d{9,}(\.\d*)?", text) and (epoch := moment(text)):
        return epoch
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise FlowError(
            f"cannot read {text!r} as a time; give an age (90m, 12h, 7d), "
            "an ISO date or time (2026-03-01, 2026-03-01T09:30Z) or an epoch"
        ) from None


def _meant_by(wanted: str, sessions: set[str]) -> set[str]:
    if wanted in sessions or not _START_OF_UUID.fullmatch(wanted):
        return sessions & {wanted}
    return {session for session in sessions if session.startswith(wanted)}
