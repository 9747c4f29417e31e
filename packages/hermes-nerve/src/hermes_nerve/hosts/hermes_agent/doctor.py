"""Checks that the cards which need Nerve will get it."""

from __future__ import annotations

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from ... import __version__
from ...contract.reading import parse_card
from ...errors import NerveError
from ...supervision.status import phase
from ...supervision.supervisor import CardSupervisor
from ...text import listing
from . import layout
from .records import every_card

Check = tuple[str, str, str]  # Name; PASS, WARN, FAIL or NOT_AVAILABLE; detail.


def probe(profile: str) -> tuple[str, str]:
    """Starts the host in that profile and asks the loaded plugin, instead of reading its config."""
    try:
        printed = layout.run(profile, layout.PLUGIN_ID, "loaded")
        answer = json.loads(printed[printed.index('{"nerve"') :].partition("\n")[0])
    except (NerveError, ValueError) as error:
        why = "" if "invalid choice" in str(error) else f" ({error})"
        return "FAIL", f"does not load Nerve{why}. Run: hermes-nerve install --profile {profile}"
    if "error" in answer:
        return "FAIL", answer["error"]
    if answer["nerve"] != __version__:
        return "WARN", f"loads Nerve {answer['nerve']}, not {__version__}. Install it again."
    if "warning" in answer:
        return "WARN", answer["warning"]
    return "PASS", f"loads Nerve: {answer['detail']}"


def checks() -> Iterator[Check]:
    try:
        program, profiles = layout.program(), layout.profiles()
        yield "host", "PASS", " ".join(program)
        yield _worker_program()
        yield ("git", "PASS", git) if (git := shutil.which("git")) else _NO_GIT
        with every_card() as supervisors:
            cards = [supervisor.card() for supervisor in supervisors]
            yield from _contracts(supervisors)
    except NerveError as error:
        others = (
            "" if is_in_use() else " For Claude Code or Codex, run: hermes-nerve install --help"
        )
        yield "host", "FAIL", f"{error}{others}"
        return
    assignees = {card.assignee.lower() for card in cards if card.assignee and card.status != "done"}
    for name in sorted(assignees - profiles.keys()):
        detail = "is not a profile here, so its cards are supervised only as remote jobs"
        yield f"assignee {name}", "WARN", detail
    results = {name: probe(name) for name in profiles}
    nowhere = all(status == "FAIL" for status, _ in results.values())
    for name, (status, detail) in results.items():
        needed = name in assignees or nowhere
        yield f"profile {name}", "WARN" if status == "FAIL" and not needed else status, detail
    yield from _trials({n: home for n, home in profiles.items() if results[n][0] != "FAIL"})


def _trials(homes: Mapping[str, Path]) -> Iterator[Check]:
    """Loading is not working. Profiles that hold the same copy of Nerve share one trial."""
    from .trial import take_card_through  # Late: http.server is slow to import.

    by_copy = defaultdict(list)
    for name, home in homes.items():
        files = sorted((home / "plugins" / layout.PLUGIN_ID).rglob("*.py"))
        by_copy[tuple(file.read_bytes() for file in files)].append(name)
    for copy, names in by_copy.items():
        title = f"trial card for {listing(names)}"
        try:
            take_card_through(homes[names[0]] / "plugins" / layout.PLUGIN_ID if copy else None)
        except NerveError as error:
            advice = "Upgrade hermes-nerve, and run its install again."
            yield title, "FAIL", f"Nerve does not work on this host: {error}. {advice}"
        else:
            yield title, "PASS", "a false claim was refused, and the mended work closed the card"


_NO_GIT: Check = ("git", "WARN", "not found: commit criteria will fail")


def _worker_program() -> Check:
    script = shutil.which("hermes")
    if not os.environ.get("HERMES_BIN") and script and layout.is_lab_script(script):
        advice = "Set HERMES_BIN to Hermes Agent's script where the dispatcher runs."
        return "worker program", "WARN", f"{script} is not Hermes Agent. {advice}"
    return "worker program", "PASS", "no other `hermes` would be started as a worker"


def _contracts(supervisors: list[CardSupervisor]) -> Iterator[Check]:
    bypassed = []
    for supervisor in supervisors:
        card = supervisor.card()
        if phase(supervisor, card) == "CLOSED_WITHOUT_PROOF":
            bypassed.append(card.id)
        elif card.status != "done" and supervisor.binding is None:
            try:
                parse_card(card.body)
            except NerveError as error:
                yield f"card {card.id}", "FAIL", str(error)
    if bypassed:
        yield "closed cards", "WARN", f"closed without proof: {listing(bypassed)}"


def is_in_use() -> bool:
    """Whether a profile has Nerve, or a board has cards that might need it."""
    homes = layout.profiles().values() if layout.root().is_dir() else ()
    copies = (home / "plugins" / layout.PLUGIN_ID for home in homes)
    return any(path.exists() for path in (*copies, *layout.boards().values()))


def summary_checks() -> list[Check]:
    """For `hermes doctor`, whose user may have no agent, or may not want Nerve in it."""
    try:
        layout.program()
        homes = layout.profiles().values()
    except NerveError as error:
        return [("Nerve", "NOT_AVAILABLE", str(error))]
    if not any((home / "plugins" / layout.PLUGIN_ID).exists() for home in homes):
        return [("Nerve", "NOT_AVAILABLE", "not installed in any Hermes Agent profile")]
    return [(f"Nerve {name}", status, detail) for name, status, detail in checks()]
