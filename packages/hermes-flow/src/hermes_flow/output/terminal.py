"""Plain text: the tree, the session list and the diff. A ~ marks what is inferred."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..model.connections import Identities, bare
from ..model.records import (
    Agent,
    Attempt,
    Card,
    Contents,
    Event,
    events_by_session,
    runs,
    totals,
    trees,
)
from ..model.values import printable
from . import wording
from .wording import counted

DEFAULT_LIMIT = 50
MAX_INDENT = 60
MAX_LISTED = 50
ALARM = "! "


def to_text(report: Mapping[str, Any], limit: int = DEFAULT_LIMIT) -> str:
    """Return `report` as text: its runs as trees, then totals, notes and deviations.

    `limit` is how many of the newest runs to draw; 0 leaves the trees out.
    """
    run = Contents(report)
    return _joined([*(_forest(run, limit) if limit else ()), *_summary(run), *_verdicts(run)])


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{printable(line)}\n" for line in lines)


def _mark(agent: Agent, fact: str) -> str:
    return "~" if fact in agent["inferred"] else ""


def _forest(report: Contents, limit: int) -> Iterator[str]:
    every_run = runs(report.agents)
    shown = every_run[-limit:]
    if hidden := len(every_run) - len(shown):
        yield from (f"… {counted(hidden, 'earlier run')} not drawn; raise --limit to see them", "")
    ids = {agent["id"] for run in shown for agent in run}
    events = events_by_session(event for event in report.events if event["session"] in ids)
    identities = Identities(report, {})
    sent: dict[str, Counter[tuple[str, str]]] = {session: Counter() for session in ids}
    for link in report.interactions:
        # A child's place in the tree already shows its delegation.
        if link["source"] in ids and link["kind"] != "lineage":
            sent[link["source"]][link["kind"], link["target"]] += 1
    for agent in report.agents:
        if agent["parent"] in ids:
            del sent[agent["parent"]]["handoff", agent["id"]]
    details = {
        session: [
            *_tools(events[session]),
            *(
                f"{kind} → {bare(identities[target])}{f' x{times}' if times > 1 else ''}"
                for (kind, target), times in sent[session].items()
            ),
        ]
        for session in ids
    }
    cards = {card["id"]: card for card in report.cards}
    for run in shown:
        yield from _run(run, cards.get(run[0]["card"] or ""), details)
        yield ""


def _run(agents: list[Agent], card: Card | None, details: dict[str, list[str]]) -> Iterator[str]:
    ids = {agent["id"] for agent in agents}
    parents = {a["id"]: a["parent"] if a["parent"] in ids else None for a in agents}
    last_child = {parent: child for child, parent in parents.items()}
    indents: dict[str | None, str] = {None: ""}
    outcomes = {}
    if card:
        outcomes = {attempt["number"]: _outcome(attempt) for attempt in card["attempts"]}
        yield f"card {card['id']} · {card['status']} · {counted(len(outcomes), 'attempt')}"
        for attempt in card["attempts"]:
            if attempt["cause"] and not attempt["session"]:
                yield f"├─ attempt {attempt['number']} ({_outcome(attempt)}): no session"
    for agent in agents:
        session, parent = agent["id"], parents[agent["id"]]
        is_last, indent = last_child[parent] == session, indents[parent]
        if parent:
            lead = f"{agent['relation']}{_mark(agent, 'relation')}: "
        elif card:
            outcome = outcomes.get(agent["attempt"] or 0)
            lead = f"attempt {agent['attempt']}{_mark(agent, 'card')} ({outcome}): "
        else:
            lead = ""
        fork, below = (("└─ ", "   ") if is_last else ("├─ ", "│  ")) if lead else ("", "")
        indents[session] = (indent + below)[:MAX_INDENT]
        yield f"{indent}{fork}{lead}{_heading(agent, with_date=not parent)}"
        stem = "│  " if session in last_child else "   "
        yield from (f"{indents[session]}{stem}{line}" for line in details[session])


def _outcome(attempt: Attempt) -> str:
    return ": ".join(filter(None, [attempt["outcome"], attempt["cause"]])) or "unknown"


def _heading(agent: Agent, *, with_date: bool) -> str:
    facts, started = [], agent["started_at"]
    if started is not None:
        facts += [wording.local_time(started)] if with_date else []
        facts.append(wording.duration(max((agent["last_active_at"] or 0) - started, 0)))
    session = "" if agent["id"] == agent["label"] else f" [{agent['id']}]"
    facts += [*_usage([agent]), *filter(None, [wording.bad_ending(agent)])]
    return f"{agent['label']}{_mark(agent, 'label')}{session}  {' · '.join(facts)}"


def _usage(agents: list[Agent]) -> list[str]:
    sums = totals(agents)
    facts = [counted(sums["calls"], "call")]
    if sums["errors"]:
        facts.append(counted(sums["errors"], "error"))
    if sums["total_tokens"]:
        facts.append(counted(sums["total_tokens"], "token"))
    if sums["cost_usd"] is not None:
        mark = max(_mark(agent, "cost_usd") for agent in agents)
        facts.append(wording.dollars(sums["cost_usd"]) + mark)
    return facts


def _tools(events: list[Event]) -> Iterator[str]:
    failed = Counter(event["tool"] for event in events if event["status"] == "error")
    if events:
        yield ", ".join(
            tool
            + (f" x{n}" if n > 1 else "")
            + (f" ({failed[tool]} failed)" if failed[tool] else "")
            for tool, n in Counter(event["tool"] for event in events).items()
        )


def _summary(report: Contents) -> Iterator[str]:
    legend = "  (~ inferred)" if any(agent["inferred"] for agent in report.agents) else ""
    yield " · ".join([counted(len(report.agents), "session"), *_usage(report.agents)]) + legend
    yield from note_lines(report)


def note_lines(report: Mapping[str, Any]) -> Iterator[str]:
    for note in report["coverage"]["notes"]:
        yield f"note: {note['message']} ({note['count']:,}: {'; '.join(note['examples'])})"


def _capped(lines: list[str], amount: int) -> list[str]:
    more = [f"{ALARM}  … and {amount - MAX_LISTED:,} more"] if amount > MAX_LISTED else []
    return lines[:MAX_LISTED] + more


def _verdicts(report: Contents) -> Iterator[str]:
    if comparison := report.get("comparison"):
        new, against = comparison["deviations"], comparison["baseline"] or "the baseline"
        found = counted(len(new), "new connection")
        yield f"{ALARM if new else ''}{found}, compared with {against}"
        lines = [f"{ALARM}  {wording.connection(each)} ({wording.use(each)})" for each in new]
        yield from _capped(lines, len(new))
    for rule in report.get("order_rules", []):
        if broken := rule["violation_count"]:
            identities = Identities(report)
            yield f"{ALARM}Rule broken by {counted(broken, 'call')}: {rule['name']}"
            lines = [f"{ALARM}  {wording.violation(v, identities)}" for v in rule["violations"]]
            yield from _capped(lines, broken)
        else:
            yield f"Rule {'held' if rule['after_calls'] else 'never triggered'}: {rule['name']}"


def session_rows(report: Contents) -> list[dict[str, Any]]:
    """One row per tree, newest first."""
    keys = ("id", "label", "profile", "card", "attempt", "started_at")
    roots: Any = ((tree[0], totals(tree)) for tree in reversed(trees(report.agents)))
    return [{key: root[key] for key in keys} | sums for root, sums in roots]


def session_table(rows: list[dict[str, Any]]) -> str:
    head = ["SESSION", "STARTED", "AGENT", "CARD", *_TOTALS_HEAD]
    body = [
        [
            *(row["id"], wording.local_time(row["started_at"]), row["label"]),
            f"{row['card']} #{row['attempt']}" if row["card"] else "-",
            *(_figure(row, key) for key in _TOTALS),
        ]
        for row in rows
    ]
    return _joined(_table([head, *body], text_columns=4))


def diff_text(changes: Mapping[str, Any]) -> str:
    def use(side: Mapping[str, int]) -> str:
        return f"{side['count']:,}" + (f" ({side['errors']:,} failed)" if side["errors"] else "")

    def figures(pair: Mapping[str, Any]) -> Iterator[str]:
        for key in _TOTALS:
            was, now = _figure(pair["before"], key), _figure(pair["after"], key)
            yield was if was == now else f"{was} → {now}"

    lines = [
        f"{sign} {wording.connection(each)} ({wording.kind(each)}): "
        + " → ".join(use(each[side]) for side in ("before", "after") if each[side])
        for sign, change in (("+", "added"), ("-", "removed"), ("*", "changed"))
        for each in changes[change]
    ]
    body = [[row["label"], *figures(row)] for row in changes["agents"]]
    table = [["AGENT", *_TOTALS_HEAD], *body, ["(all)", *figures(changes["totals"])]]
    same = ["Both runs made the same connections, equally often."]
    return _joined([*(lines or same), "", *_table(table, text_columns=1)])


_TOTALS = ("sessions", "calls", "errors", "total_tokens", "cost_usd")
_TOTALS_HEAD = ("SESSIONS", "CALLS", "ERRORS", "TOKENS", "COST")


def _figure(sums: Mapping[str, Any], key: str) -> str:
    if sums[key] is None:
        return "-"
    return wording.dollars(sums[key]) if key == "cost_usd" else f"{sums[key]:,}"


def _table(rows: Sequence[Sequence[str]], text_columns: int) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(
            cell.ljust(width) if place < text_columns else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
