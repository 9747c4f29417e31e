"""Reduce a report to who reached whom, by label: what baselines, diffs and graphs work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .records import DELEGATION_KINDS, Contents

MAX_EXAMPLE_SESSIONS = 5


class Connection(NamedTuple):
    source: str  # agent:LABEL, or unresolved-agent:ID for a session that is not in the report.
    kind: str
    target: str  # The same, or tool:NAME.

    def key(self) -> "Connection":
        """Lineage and hand-off are one act with weaker or stronger evidence, so they match."""
        return self._replace(kind="lineage") if self.kind in DELEGATION_KINDS else self


@dataclass
class Usage:
    connection: Connection
    count: int = 0
    errors: int = 0
    sessions: list[str] = field(default_factory=list)


class Identities(dict[str, str]):
    """Each session's name in a connection, after aliases."""

    def __init__(self, report: Contents, aliases: Mapping[str, str] | None = None) -> None:
        if aliases is None:
            aliases = report.get("comparison", {}).get("agent_aliases", {})
        labels = {link["target"]: link["target_label"] for link in report.interactions}
        labels |= {agent["id"]: agent["label"] for agent in report.agents}
        super().__init__(
            (session, f"agent:{aliases.get(label, label)}")
            for session, label in labels.items()
            if label
        )

    def __missing__(self, session_id: str) -> str:
        return f"unresolved-agent:{session_id}"


def bare(endpoint: str) -> str:
    """A connection's end as people read it."""
    prefix, _, rest = endpoint.partition(":")
    return f"unknown session {rest}" if prefix == "unresolved-agent" else rest


def observed(report: Contents, identities: Identities) -> dict[Connection, Usage]:
    """Each connection's use, by its key."""
    found: dict[Connection, Usage] = {}
    by_ends: dict[tuple[str, str, str], Usage] = {}

    def count(session: str, kind: str, target: str) -> Usage:
        ends = (identities[session], kind, target)
        if (usage := by_ends.get(ends)) is None:
            connection = Connection(*ends)
            usage = by_ends[ends] = found.setdefault(connection.key(), Usage(connection))
        usage.count += 1
        if len(usage.sessions) < MAX_EXAMPLE_SESSIONS and session not in usage.sessions:
            usage.sessions.append(session)
        return usage

    for link in report.interactions:
        count(link["source"], link["kind"], identities[link["target"]])
    for event in report.events:
        usage = count(event["session"], "uses", f"tool:{event['tool']}")
        usage.errors += event["status"] == "error"
    return dict(sorted(found.items()))


def deviations(report: Contents) -> set[Connection]:
    """The keys of the connections that a comparison found new."""
    found = report.get("comparison", {}).get("deviations", [])
    return {Connection(new["source"], new["kind"], new["target"]).key() for new in found}
