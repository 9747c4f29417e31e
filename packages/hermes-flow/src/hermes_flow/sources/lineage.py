"""Settle how sessions descend from each other, what to call them, and which calls are copies."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ..model.records import CONTINUATIONS, Agent, Event, Interaction, new_interaction
from ..model.values import name
from ..report import Report, new_report
from .capture import Capture, Session

DELEGATE_TOOL = "delegate_task"
# A compressed session's successor starts as it ends; other children start before, or long after.
SUCCESSION_S = 60
MAX_INHERITED_LABEL = 160


def assemble(capture: Capture) -> Report:
    sessions = capture.sessions
    agents = parents_first([session.agent for session in sessions.values()], capture)
    families = [(sessions[a["id"]], sessions.get(a["parent"] or "")) for a in agents]
    for session, parent in families:
        _relate(session, parent, capture)
    _drop_copied_calls(families)
    _infer_roles(families)
    interactions = []
    for session, parent in families:
        _label(session, parent)
        if parent and not session.agent["card"]:
            session.agent["card"] = parent.agent["card"]
            session.agent["attempt"] = parent.agent["attempt"]
        if session.agent["relation"] == "delegation" and session.agent["parent"]:
            interactions.append(_delegation(session, parent))
    interactions += capture.interactions
    for interaction in interactions:
        if target := sessions.get(interaction["target"]):
            interaction["target_label"] = target.agent["label"]
        else:
            capture.note("unknown_target", interaction["target"])
    return new_report(
        agents,
        [call for session, _ in families for call in session.calls],
        interactions,
        capture.cards,
        {"sources": capture.sources, "notes": list(capture.notes.values())},
    )


def parents_first(agents: Iterable[Agent], capture: Capture) -> list[Agent]:
    """Depth first, oldest first. Loops are cut."""
    by_age = sorted(agents, key=lambda agent: agent["started_at"] or 0)
    by_id = {agent["id"]: agent for agent in by_age}
    _cut_loops(by_id, capture)
    children = defaultdict(list)
    for agent in reversed(by_age):
        children[agent["parent"] if agent["parent"] in by_id else None].append(agent)
    ordered, stack = [], children[None]
    while stack:
        ordered.append(stack.pop())
        stack += children.get(ordered[-1]["id"], [])
    return ordered


def _cut_loops(by_id: dict[str, Agent], capture: Capture) -> None:
    rank = {session_id: place for place, session_id in enumerate(by_id)}
    visited: set[str] = set()
    for start in by_id:
        path, at = [], start
        while at in by_id and at not in visited:
            visited.add(at)
            path.append(at)
            at = by_id[at]["parent"] or ""
        if at in path:
            earliest = min(path[path.index(at) :], key=rank.__getitem__)
            by_id[earliest]["parent"] = None
            capture.note("cycle", earliest)


def _relate(session: Session, parent: Session | None, capture: Capture) -> None:
    agent = session.agent
    if not parent and (agent["parent"] or session.marked_relation):
        capture.note("orphan", agent["id"])
    if session.marked_relation:
        agent["relation"] = session.marked_relation
    elif agent["parent"] and not session.from_host:
        agent["relation"] = "delegation"
    elif agent["parent"]:
        agent["relation"] = _unmarked_relation(agent, parent.agent if parent else None)
        agent["inferred"].append("relation")


def _unmarked_relation(child: Agent, parent: Agent | None) -> str:
    """The host marks neither compressions nor forks, and old hosts marked nothing."""
    if parent and parent["end_reason"] == "compression":
        started, ended = child["started_at"], parent["ended_at"]
        follows = started is None or ended is None or -1 <= started - ended <= SUCCESSION_S
        if follows and (child["source"] != "subagent" or parent["source"] == "subagent"):
            return "compression"
    if child["source"] == "subagent":
        return "delegation"
    if child["source"] == "api_server" or (parent and parent["end_reason"] == "branched"):
        return "fork"
    return "continuation"


def _drop_copied_calls(families: list[tuple[Session, Session | None]]) -> None:
    """A continuation starts with a copy of the transcript. Each call stays where it was made."""
    made_before: dict[str, Counter[tuple[str | None, str]]] = {}
    for session, parent in families:
        if not parent:
            made_before.clear()  # A new tree starts.
        if not (parent and session.agent["relation"] in CONTINUATIONS):
            continue
        if parent.agent["id"] not in made_before:
            made_before[parent.agent["id"]] = _keys(parent.calls)
        earlier = made_before[session.agent["id"]] = made_before[parent.agent["id"]]
        copies = _keys(session.calls) & earlier
        session.agent["copied_calls"] += copies.total()
        own = []
        for call in session.calls:
            if copies[key := (call["call_id"], call["tool"])]:
                copies[key] -= 1  # A further use of the id is a new call.
            else:
                own.append(call)
        session.calls = own
        earlier |= _keys(own)


def _keys(calls: list[Event]) -> Counter[tuple[str | None, str]]:
    """Each id once, unless one batch used a tool several times."""
    batches = Counter((c["call_id"], c["tool"], c["timestamp"]) for c in calls if c["call_id"])
    return Counter({(call_id, tool): times for (call_id, tool, _), times in batches.items()})


def _infer_roles(families: list[tuple[Session, Session | None]]) -> None:
    """The host lets only an orchestrator delegate further."""
    delegators = set()
    for session, _ in reversed(families):
        agent = session.agent
        delegates = agent["id"] in delegators or any(
            call["tool"] == DELEGATE_TOOL and call["status"] != "error" for call in session.calls
        )
        if agent["relation"] == "delegation" or delegates:
            delegators.add(agent["parent"])
        if session.from_host and agent["relation"] == "delegation" and not agent["role"]:
            agent["role"] = "orchestrator" if delegates else "leaf"
            agent["inferred"].append("role")


def _label(session: Session, parent: Session | None) -> None:
    """Labels hold no id, time or sibling order, so that they match from one run to the next."""
    agent = session.agent
    if agent["label"]:
        return
    if not session.from_host:
        agent["label"], inferred = agent["source"] or agent["id"], True
    elif parent and agent["relation"] in CONTINUATIONS:
        agent["label"], agent["role"] = parent.agent["label"], parent.agent["role"]
        agent["inferred"] += [fact for fact in parent.agent["inferred"] if fact == "role"]
        inferred = "label" in parent.agent["inferred"]
    elif parent:
        above = parent.agent["label"]
        agent["label"] = f"{above}/{agent['role']}" if len(above) < MAX_INHERITED_LABEL else above
        inferred = "role" in agent["inferred"] or "label" in parent.agent["inferred"]
    elif agent["card"] or session.claimed_card:
        agent["label"] = f"worker@{agent['profile']}"
        inferred = not agent["card"] or "card" in agent["inferred"]
    else:
        suffix = "" if agent["profile"] in (None, "default") else f"@{agent['profile']}"
        agent["label"], inferred = f"{agent['source'] or 'session'}{suffix}", not agent["source"]
    agent["label"] = name(agent["label"]) or agent["id"]
    if inferred:
        agent["inferred"].append("label")


def _delegation(session: Session, parent: Session | None) -> Interaction:
    """A hand-off when the parent's call and the child name each other; otherwise only lineage."""
    agent, calls = session.agent, parent.calls if parent else []
    named, started = agent["parent_call_id"], agent["started_at"]
    if named:
        # The recorder writes both ends at once, and one call may start many children.
        confirmed = any(
            call["call_id"] == named
            and (session.from_host or call["child_session_id"] == agent["id"])
            for call in calls
        )
    else:
        confirmed = False
        for call in reversed(calls if session.from_host and started else []):
            if call["tool"] == DELEGATE_TOOL and (call["timestamp"] or 0) <= (started or 0):
                agent["parent_call_id"] = call["call_id"]
                agent["inferred"].append("parent_call_id")
                break
    kind = "handoff" if confirmed else "lineage"
    return new_interaction(
        agent["parent"] or "", kind, agent["id"], agent["parent_call_id"], started
    )
