"""Claude Code's sessions, and which of them first held each call and each reply."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

from ...model.records import BILLED_TOKENS, Event
from ...model.values import name, total
from ...sources.capture import Capture
from ...sources.threads import Thread, Tokens

_NO_REPLY = "no reply"  # Stands for the reply's id where a call is known only by its result.


class Conversation(Thread):
    def __init__(self, own_id: str, main_id: str, source: str) -> None:
        super().__init__(own_id, source)
        self.main_id = main_id  # A subagent's is that of the session that it works for.
        self.origins: list[str] = []  # The sessions that its copied lines name, in order.
        self.children: dict[str, str | None] = {}  # The subagents that it started, with their type.
        self.times: dict[str, float | None] = {}  # Of each message, by its id.
        self.costs: dict[Hashable, float | None] = {}
        self.totals: list[tuple[float, Tokens]] = []  # The client's own running totals.
        self._announced: dict[str | None, str] = {}
        self._now = 0.0

    def saw(self, time: float | None) -> None:
        self._now = max(self._now, time or 0)

    def line(self, message: str, time: float | None, origin: str | None) -> None:
        self.times.setdefault(message, time)
        self.saw(time)
        self.active(time)
        if origin and origin not in (self.main_id, *self.origins):
            self.origins.append(origin)

    def used(self, reply: str, tokens: Tokens, cost: float | None) -> None:
        """Each block of one reply has a line, and the early ones may count too little."""
        known = self.usage.get(reply, tokens)
        self.usage[reply] = {f: max(tokens[f], known[f], key=lambda n: n or 0) for f in tokens}
        self.costs[reply] = cost

    def spent(self, tokens: Tokens) -> None:
        self.totals.append((self._now, tokens))

    def started(self, call_id: str | None, tool: Any) -> None:
        self._announced[call_id] = name(tool) or "unknown"

    def asked(self, reply: str, call_id: str | None, tool: str, time: float | None) -> None:
        key: Hashable = (reply, call_id, tool)
        if known := self.calls.get(key):
            if call_id and (known["timestamp"] == time or known["status"] == "unknown"):
                self.agent["copied_calls"] += 1
                return
            key = (key, len(self.calls))  # A provider that gives every call the same id.
        self.call(key, tool, call_id, time)

    def unasked(self, call_id: str | None, time: float | None) -> Event:
        tool = self._announced.get(call_id, "unknown")
        return self.call((_NO_REPLY, call_id), tool, call_id, time)

    def add_announced_calls(self) -> None:
        """A client that is killed may have started a call that it never wrote down."""
        for call_id in self._announced.keys() - self.latest.keys():
            self.unasked(call_id, self._now or None)


def settle(conversations: Mapping[str, Conversation], capture: Capture) -> None:
    """Relate the sessions, leave each call and token with its maker, and add them to `capture`."""
    first_holder: dict[tuple[str, float | None], Conversation] = {}
    families: defaultdict[str, list[Conversation]] = defaultdict(list)
    for each in sorted(conversations.values(), key=_originals_first):
        holders = [first_holder.setdefault(line, each) for line in each.times.items() if line[1]]
        copied_from = [*(h for h in dict.fromkeys(holders) if h is not each)]
        named = [conversations[origin] for origin in each.origins if origin in conversations]
        if each.relation is None and (each.origins or copied_from):
            each.relation = "fork"
            each.agent["parent"] = each.origins[-1] if each.origins else copied_from[-1].agent["id"]
            each.agent["inferred"] += [] if each.origins else ["relation"]
        each.add_announced_calls()
        parent = conversations.get(each.agent["parent"] or "")
        _drop_copies(each, {*copied_from, *named, parent or each} - {each})
        families[each.main_id].append(each)
    for each in conversations.values():
        _link_children(each, conversations, capture)
        _add_side_work(each, families[each.main_id])
    for each in conversations.values():
        each.agent["cost_usd"] = total(map(each.costs.get, each.usage))
        if any(call["tool"] == "unknown" for call in each.calls.values()):
            capture.note("undecoded_call", f"a call in session {each.agent['id']}")
        if each.times:
            capture.add(each.session())


def _originals_first(each: Conversation) -> tuple[bool, int, float, list[float]]:
    """Of two unmarked copies, the one that went on first is taken for the original."""
    times = list(filter(None, each.times.values()))
    return each.relation == "delegation", len(each.origins), times[0] if times else 0, times


def _drop_copies(each: Conversation, earlier: set[Conversation]) -> None:
    for other in earlier:
        # Strangers may have the same ids from a careless provider, but not the same times.
        is_named = other.agent["id"] in (each.agent["parent"], *each.origins)
        same = {
            m
            for m in each.times.keys() & other.times.keys()
            if is_named or each.times[m] == other.times[m]
        }
        strays = {(_NO_REPLY, call_id) for call_id in other.latest}
        copies = {key for key in other.calls if isinstance(key, tuple) and key[0] in same}
        each.drop_copies(copies | strays, same)
        own = [time for message, time in each.times.items() if time and message not in same]
        if same and own:
            each.agent["started_at"] = max(each.agent["started_at"] or 0, min(own))


def _link_children(
    parent: Conversation, conversations: Mapping[str, Conversation], capture: Capture
) -> None:
    for call in parent.calls.values():
        if child_id := call["child_session_id"]:
            if not (child := conversations.get(child_id)):
                capture.note("missing_subagent", child_id)
            elif not child.agent["parent_call_id"]:
                child.agent["parent"], child.agent["parent_call_id"] = (
                    call["session"],
                    call["call_id"],
                )
                child.agent["role"] = child.agent["role"] or parent.children[child_id]


def _add_side_work(main: Conversation, family: list[Conversation]) -> None:
    """Summaries and titles have no line, but are in the client's totals for the whole family."""
    # A fork's totals start from its parent's, so only their growth is known.
    totals = main.totals if main.relation == "fork" else [(0.0, {}), *main.totals]
    if len(totals) < 2:
        return
    (start, before), (end, after) = totals[0], totals[-1]
    replies = [
        tokens
        for each in family
        for reply, tokens in each.usage.items()
        if start < (each.times.get(str(reply)) or 0) <= end
    ]
    side = {}
    for field in BILLED_TOKENS:
        grown = (after.get(field) or 0) - (before.get(field) or 0)
        side[field] = max(0, grown - sum(tokens.get(field) or 0 for tokens in replies))
    main.usage[_NO_REPLY] = side
