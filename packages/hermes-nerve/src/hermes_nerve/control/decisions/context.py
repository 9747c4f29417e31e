"""Plans which context to keep. What is set aside is stored whole, so nothing is lost."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ...errors import BackendError, NerveError
from ...reflex.protocol import yes_or_no
from ...text import clip, digest, one_line
from .questions import MAX_QUESTIONS, Arguments, Desk, Result, as_text

EVIDENCE = "nerve-evidence"
MAX_ITEMS = 48
MAX_ITEM_CHARS = 1_000_000
_PAGE_CHARS = 20_000
_EXCERPT_CHARS = 1200


@dataclass
class _Item:
    id: str
    content: str
    why_kept: str | None
    needed: float | None = None
    duplicate_of: str | None = None

    @property
    def evidence_id(self) -> str:
        return f"e_{digest(self.content)[:20]}"

    @property
    def anchor(self) -> str:
        return f"[Set aside as {self.evidence_id}: {one_line(self.content, 60)}]"


def curate(desk: Desk, arguments: Arguments) -> Result:
    items, mode = _items(arguments["items"]), arguments.get("mode", "apply")
    first: dict[str, _Item] = {}
    for item in items:
        if first.setdefault(item.content, item) is not item:
            item.duplicate_of = first[item.content].id
    unjudged = [item for item in items if not item.why_kept and not item.duplicate_of]
    decisions = list(_judge(desk, arguments["goal"], unjudged))
    shown = [item.content if item.why_kept else item.anchor for item in items]
    result: Result = {
        "mode": mode,
        "plan": [_planned(item) for item in items],
        "chars_before": sum(len(item.content) for item in items),
        "chars_after": sum(map(len, shown)),
        "decision_ids": decisions,
    }
    if mode == "apply":
        with desk.store.transaction(durable=True):
            for item in items:
                if not item.why_kept:
                    desk.store.keep(EVIDENCE, item.evidence_id, {"content": item.content})
        result["context"] = [{"id": i.id, "content": t} for i, t in zip(items, shown, strict=True)]
    return result


def _planned(item: _Item) -> Result:
    row: Result = {"id": item.id, "action": "KEEP" if item.why_kept else "SET_ASIDE"}
    repeats = item.duplicate_of and f"repeats {item.duplicate_of}"
    row["why"] = item.why_kept or repeats or "not needed for the goal"
    row |= {} if item.needed is None else {"probability_needed": round(item.needed, 4)}
    return row if item.why_kept else {**row, "evidence_id": item.evidence_id}


def _items(given: list[Any]) -> list[_Item]:
    if len(given) > MAX_ITEMS:
        raise NerveError(f"Give at most {MAX_ITEMS} items.")
    items = []
    for place, entry in enumerate(given, 1):
        fields = entry if isinstance(entry, dict) else {"content": entry}
        if "content" not in fields or fields.keys() - {"id", "content", "pinned"}:
            raise NerveError(
                f"Item {place} must be text, or have content and perhaps id and pinned."
            )
        item = _Item(str(fields.get("id", place)), as_text(fields["content"]), None)
        if len(item.content) > MAX_ITEM_CHARS or len(item.id) > 100:
            raise NerveError(f"Item {place} is over {MAX_ITEM_CHARS:,} long, or its id over 100.")
        short = "shorter than its anchor" if len(item.content) <= len(item.anchor) else None
        item.why_kept = "pinned" if fields.get("pinned") else short
        items.append(item)
    if len({item.id for item in items}) < len(items):
        raise NerveError("Two items have the same id.")
    return items


def _judge(desk: Desk, goal: str, items: list[_Item]) -> Iterator[str]:
    """Only a confident no sets an item aside. Gives the id of each decision."""
    for item in items:
        item.why_kept = "no backend judged it"
    if desk.reflex is None:
        return
    for state, batch in _batches(goal, items, desk.reflex.authority.max_state_chars):
        questions = {i.id: yes_or_no(f"Is item [{i.id}] needed to reach the goal?") for i in batch}
        try:
            reply = desk.ask("curate", state, questions)
        except BackendError as error:
            for item in items:
                if item.needed is None:
                    item.why_kept = f"no backend judged it ({error})"
            return
        for item in batch:
            answer = reply.answers[item.id]
            item.needed = answer.yes
            sure = answer.confidence >= desk.settings.pass_probability
            item.why_kept = "needed" if answer.choice == "true" else None if sure else "unsure"
        yield reply.decision_id


def _batches(goal: str, items: list[_Item], room: int) -> Iterator[tuple[str, list[_Item]]]:
    head = f"Goal: {clip(goal, room // 4)}\n"
    half = min(_EXCERPT_CHARS, room // 2) // 2 - 3
    state, batch = head, list[_Item]()
    for item in items:
        text = item.content
        excerpt = text if len(text) <= 2 * half + 5 else f"{text[:half]} ... {text[-half:]}"
        entry = f"\n[{item.id}]\n{excerpt}\n"
        if batch and (len(state + entry) > room or len(batch) == MAX_QUESTIONS):
            yield state, batch
            state, batch = head, []
        state += entry
        batch.append(item)
    if batch:
        yield state, batch


def rehydrate(desk: Desk, arguments: Arguments) -> Result:
    name, start = arguments["evidence_id"], arguments.get("offset", 0)
    found = desk.store.documents(EVIDENCE, key=name)
    if not found:
        raise NerveError(f"No evidence {name!r} is stored. Only the apply mode stores any.")
    content, end = found[0]["content"], start + arguments.get("max_chars", _PAGE_CHARS)
    return {
        "evidence_id": name,
        "content": content[start:end],
        "total_chars": len(content),
        "next_offset": end if end < len(content) else None,
    }
