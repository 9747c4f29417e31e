"""Options of every command that reads or runs a scenario."""

import enum
from pathlib import Path
from typing import Annotated

from typer import Option

from hermes_evidence import UsageError

__all__ = [
    "Assignments",
    "CatalogPaths",
    "Ego",
    "Faults",
    "Headless",
    "Ignore",
    "MaxTime",
    "Policy",
    "PolicyConfig",
    "Shield",
    "ShieldConfig",
    "Simulator",
    "Synchronize",
    "Vehicle",
    "parse_assignments",
]


class SynchronizeMode(enum.StrEnum):
    UNBRAKED = "unbraked"
    LIVE = "live"


Assignments = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Set a parameter; repeatable.")
]
Ego = Annotated[
    str | None, Option("--ego", metavar="NAME", help="The actor that the policy drives.")
]
CatalogPaths = Annotated[
    list[Path] | None,
    Option("--catalog-path", metavar="DIR", help="Look here first for OpenSCENARIO catalogs."),
]
Ignore = Annotated[
    list[str] | None,
    Option(
        "--ignore",
        metavar="ELEMENT",
        help="Waive an unsupported element; the verdict is then CONDITIONAL at best.",
    ),
]
Synchronize = Annotated[
    SynchronizeMode | None,
    Option(
        "--synchronize",
        case_sensitive=False,
        help="Time synchronised targets against an unbraked ego (the default) or the live one.",
    ),
]
Policy = Annotated[
    str,
    Option(
        "--policy",
        metavar="POLICY",
        help="An installed policy, file.py:Class, module:Class, exec:COMMAND or fmu:FILE.",
    ),
]
PolicyConfig = Annotated[
    Path | None, Option("--policy-config", metavar="FILE", help="The policy's configuration.")
]
Simulator = Annotated[str, Option("--simulator", metavar="NAME", help="kinematic or metadrive.")]
Headless = Annotated[bool, Option("--headless", help="Accepted; every simulator runs headless.")]
Vehicle = Annotated[Path | None, Option("--vehicle", metavar="FILE", help="Your own car.")]
Shield = Annotated[str | None, Option("--shield", metavar="NAME", help="none or deterministic.")]
ShieldConfig = Annotated[
    Path | None, Option("--shield-config", metavar="FILE", help="The shield's thresholds.")
]
Faults = Annotated[
    Path | None, Option("--faults", metavar="FILE", help="Faults to add to the scenario's own.")
]
MaxTime = Annotated[
    float, Option("--max-time", metavar="SECONDS", help="End any run at this simulated time.")
]


def parse_assignments(assignments: list[str] | None) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in assignments or ():
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals or not name:
            raise UsageError(
                f"cannot use --set {assignment}", "it has no name or no =", fix="write NAME=VALUE"
            )
        if values.setdefault(name, value) != value:
            raise UsageError(
                f"cannot use --set {assignment}", f"{name} is set twice", fix="keep one"
            )
    return values
