"""Open a report that `--json` wrote. It may have been edited, so each field is read afresh."""

from collections.abc import Mapping
from typing import Any

from ..model.records import (
    DELEGATION_KINDS,
    KIND,
    MESSAGE_KINDS,
    SCHEMA,
    STATUSES,
    Agent,
    Attempt,
    Card,
    Event,
    Interaction,
)
from ..model.renames import BRIDGE
from ..model.values import FlowError, count, mapping, moment, name, number
from ..report import Report, new_report
from .capture import NOTES, Capture
from .lineage import parents_first
from .rows import security

CHOICES = {"status": STATUSES, "kind": (*DELEGATION_KINDS, *MESSAGE_KINDS)}


def is_saved_report(row: Any) -> bool:
    return isinstance(row, Mapping) and "schema" in row and "agents" in row


def restore(saved: Mapping[str, Any], source: str) -> Report:
    """Verdicts are not restored: they are made again from the files that the user names."""
    if (kind := name(saved.get("kind")) or KIND) != KIND:
        raise FlowError(f"{source} is a {kind}, not a report; save one with `hermes-flow --json`")
    if saved["schema"] != SCHEMA:
        raise FlowError(f"{source} is not a schema {SCHEMA} report; a newer Flow may read it")
    coverage = mapping(saved.get("coverage"))
    capture = Capture()
    for note in map(mapping, _items(coverage.get("notes"))):
        if (code := name(note.get("code"))) in NOTES:
            capture.notes[code] = {
                "code": code,
                "message": NOTES[code],
                "count": count(note.get("count")) or 1,
                "examples": _names(note.get("examples")),
            }
    try:
        agents = _records(Agent, saved, "agents")
        events = _records(Event, saved, "events")
        interactions = _records(Interaction, saved, "interactions")
        cards = _records(Card, saved, "cards")
    except FlowError as error:
        raise FlowError(f"{source}: {error}") from None
    known = {agent["id"] for agent in agents}
    if len(known) < len(agents):
        raise FlowError(f"{source}: two agents have the same id")
    if stray := next((event for event in events if event["session"] not in known), None):
        raise FlowError(f"{source}: an event names session {stray['session']}, which is no agent")
    if "undecoded_call" not in capture.notes:  # An earlier Flow saved these with no note.
        for event in events:
            if event["tool"] == BRIDGE:
                capture.note("undecoded_call", f"a call in session {event['session']}")
    agents = parents_first(agents, capture)
    sources, notes = _names(coverage.get("sources")) or [source], list(capture.notes.values())
    return new_report(agents, events, interactions, cards, {"sources": sources, "notes": notes})


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _names(value: Any) -> list[str]:
    return [text for item in _items(value) if (text := name(item))]


def _records(shape: type, owner: Mapping[str, Any], key: str) -> list[Any]:
    rows = owner.get(key, [])
    if not isinstance(rows, list):
        raise FlowError(f"{key} must be a list")
    return [_record(shape, mapping(row), f"{key}[{place}]") for place, row in enumerate(rows)]


def _record(shape: type, row: dict[str, Any], where: str) -> dict[str, Any]:
    record = {}
    value: Any
    for key, kind in shape.__annotations__.items():
        if kind == list[Attempt]:
            value = _records(Attempt, row, key)
        elif key == "timestamp" or key.endswith("_at"):
            value = moment(row.get(key))
        else:
            value = _READERS[kind](row.get(key))
        if kind is str and (value is None or value not in CHOICES.get(key, [value])):
            raise FlowError(f"{where}.{key} is missing or not valid")
        record[key] = value
    return record


_READERS: dict[Any, Any] = {
    str: name,
    str | None: name,
    int: lambda value: count(value) or 0,
    int | None: count,
    float | None: number,
    bool: bool,
    list[str]: _names,
    dict[str, str] | None: security,
}
