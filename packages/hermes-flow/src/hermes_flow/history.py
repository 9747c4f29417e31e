"""The three ways to a report: the hosts' own history, a file, or rows in memory."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .hosts import readers
from .hosts.hermes_agent.home import STATE_FILE, current_home
from .hosts.hermes_agent.reader import HermesAgent
from .model.values import FlowError, name
from .report import Report
from .sources.capture import Capture
from .sources.json_files import read_rows
from .sources.lineage import assemble
from .sources.reader import Reader
from .sources.rows import RowReader, folded
from .sources.saved_report import is_saved_report, restore
from .sources.selection import Ids, Selection, When, ids


def load(
    db: str | os.PathLike[str] | None = None,
    *,
    hosts: Ids = (),
    all_profiles: bool = False,
    session_ids: Ids = (),
    cards: Ids = (),
    since: When = None,
    last: int | None = None,
) -> Report:
    """Read the history of Hermes Agent, Claude Code and Codex, without changing it.

    Args:
        db: A state.db, or a host's folder. By default, every host's that is on this machine.
        hosts: Only these of `hermes-agent`, `claude-code` and `codex`.
        all_profiles: Read the database of every Hermes Agent profile, and no other host.
        session_ids: Only these sessions and their descendants.
        cards: Only the attempts at these Kanban cards. They add to `session_ids`.
        since: Only activity since an age such as `7d`, an ISO date, an epoch or a datetime.
        last: Only this many of the newest session trees.

    Returns:
        The report. What could not be read is listed in its `["coverage"]["notes"]`.

    Raises:
        FlowError: There is no history or it is unreadable, or a selector is wrong or names nothing.
    """
    selection = Selection.of(session_ids, cards, since, last)
    path = None if db is None else Path(db).expanduser().absolute()
    capture = Capture()
    every = readers(capture)
    chosen = _named(every, hosts) or ([] if all_profiles or selection.cards else every)
    if path:
        is_hermes_home = (path / STATE_FILE).is_file()  # Its workers may keep anything below it.
        found = [] if is_hermes_home else [reader for reader in chosen if reader.owns(path)]
    else:
        found = [reader for reader in chosen if reader.places()]
        absent = [r.host for r in chosen if r not in found and not isinstance(r, HermesAgent)]
        if hosts and absent:
            raise FlowError(f"there is no history of {absent[0]} in its usual place; pass --db")
        if not hosts and chosen and not found:
            raise FlowError(
                f"there is no Hermes Agent database at {current_home() / STATE_FILE}, and no "
                "history of Claude Code or Codex; pass --db, or try `demo`"
            )
    for reader in found or [HermesAgent(capture)]:
        reader.read_store(path, selection, all_profiles=all_profiles)
        reader.finish()
    return selection.apply(assemble(capture))


def hosts_found() -> dict[str, list[Path]]:
    """Each host that has history on this machine, with its places."""
    return {r.host: places for r in readers(Capture()) if (places := r.places())}


def _named(every: list[Reader], hosts: Ids) -> list[Reader]:
    known = {r.host: r for r in every if type(r).read_store is not Reader.read_store}
    wanted = dict.fromkeys(host.lower() for host in ids(hosts))
    if unknown := [host for host in wanted if host not in known]:
        raise FlowError(f"there is no host {unknown[0]}; name one of {', '.join(known)}")
    return [known[host] for host in wanted]


def load_file(
    path: str | os.PathLike[str],
    *,
    session_ids: Ids = (),
    cards: Ids = (),
    since: When = None,
    last: int | None = None,
) -> Report:
    """Read the JSON or JSONL file at `path`, and the files of the subagents that it started.

    It may be a transcript, spans, a session export, event rows or a saved report.
    The other arguments and the result are those of `load`.

    Raises:
        FlowError: The file cannot be read or holds no usable row, or a selector is wrong.
    """
    file = Path(path).expanduser()
    if file.is_dir():
        return load(file, session_ids=session_ids, cards=cards, since=since, last=last)
    selection = Selection.of(session_ids, cards, since, last)
    capture = Capture(sources=[name(file.name) or "file"])
    hosts = readers(capture)
    return selection.apply(_from_rows(_rows_of_run(file, hosts), hosts, capture))


def _rows_of_run(file: Path, hosts: list[Reader]) -> Iterator[tuple[str, Any]]:
    companions = [other for host in hosts if file.is_file() for other in host.companions(file)]
    for each in (file, *companions):
        for host in hosts:
            host.open_file(each)
        for where, row in read_rows(each, may_be_empty=each != file):
            yield where if each == file else f"{each.name} {where}", row


def observe(rows: Iterable[Mapping[str, Any]]) -> Report:
    """Return the report of `rows`: event rows, or sessions as the host exports them.

    Raises:
        FlowError: There are rows, but none is usable.
    """
    numbered = ((f"row {place}", row) for place, row in enumerate(rows, 1))
    capture = Capture(sources=["rows"])
    return _from_rows(numbered, readers(capture), capture)


def _from_rows(rows: Iterable[tuple[str, Any]], hosts: list[Reader], capture: Capture) -> Report:
    events, saved = RowReader(capture), []
    for where, given in rows:
        if is_saved_report(given):
            saved.append(given)
            continue
        row = folded(given)
        if not (row and any(host.read_row(row, where) for host in hosts)):
            events.read(row, where)
    for host in hosts:
        host.finish()
    source = capture.sources[0]
    if saved:
        if len(saved) > 1 or capture.sessions or capture.notes:
            raise FlowError(f"{source} holds a saved report among other rows; keep one to a file")
        return restore(saved[0], source)
    if not capture.sessions and (note := capture.notes.get("unreadable_row")):
        raise FlowError(
            f"{source} holds no usable row ({note['examples'][0]}); Flow reads the "
            "transcripts that Claude Code and Codex keep (not what they print), OTLP spans in JSON "
            "(not protobuf or a console exporter's), Hermes Agent's exports, and event rows, which "
            'need "session_id" and "tool"'
        )
    events.adopt_named_children()
    return assemble(capture)
