"""Checks for `hermes doctor`. Only the campaign needs these programs."""

from __future__ import annotations

from collections.abc import Iterator

from hermes_evidence import OperationalError
from hermes_operator.qualification.processes import find_program


def checks() -> Iterator[tuple[str, str, str]]:
    for program in ("postgres", "nats-server"):
        try:
            yield f"operator: {program}", "PASS", str(find_program(program))
        except OperationalError as error:
            yield f"operator: {program}", "NOT_AVAILABLE", str(error.problems[0].fix)
