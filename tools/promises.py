"""Each member's public-api.txt: what it has promised, and whether today's code keeps to that."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator

from tools.surface import Entry, surface
from tools.workspace import Member, members

RECORD = "public-api.txt"
_HEADER = (
    "# What programs may rely on. Written by `python3 noxfile.py -s record`; see CONTRIBUTING.md.\n"
)


def recorded(member: Member) -> list[Entry]:
    path = member.folder / RECORD
    lines = path.read_text().splitlines() if path.exists() else []
    return [Entry.parse(line) for line in lines if line and not line.startswith("#")]


def public_modules(member: Member) -> list[str]:
    listed = (entry.name for entry in recorded(member) if entry.kind == "module")
    return sorted({member.source.name, *listed})


def current(member: Member) -> list[Entry]:
    return surface(member, public_modules(member))


def breaks(promised: Iterable[Entry], offered: Iterable[Entry]) -> Iterator[str]:
    """Why a program written against `promised` could fail with `offered`."""
    today = {entry[:2]: entry.parameters for entry in offered}
    for kind, name, before in promised:
        if (kind, name) not in today:
            yield f"{name}: it is gone"
        elif (after := today[kind, name]) is None or before is None:
            if before != after:
                yield f"{name}: it changed between a value and something to call"
        else:
            yield from (f"{name}: {why}" for why in _signature_breaks(before, after))


def _signature_breaks(before: tuple[str, ...], after: tuple[str, ...]) -> Iterator[str]:
    old, new = _defaults(before), _defaults(after)
    for name, default in old.items():
        if name not in new:
            yield f"{name} is gone"
        elif default and new[name] != default:
            yield f"{name} no longer defaults to {default}"
    yield from (f"{name} is new and required" for name in new if name not in old and not new[name])
    positions = _positional(before)
    if set(positions) <= new.keys() and _positional(after)[: len(positions)] != positions:
        yield "its positional arguments moved"


def _defaults(parameters: tuple[str, ...]) -> dict[str, str]:
    return dict(text.partition("=")[::2] for text in parameters if text != "*")


def _positional(parameters: tuple[str, ...]) -> list[str]:
    return list(_defaults(parameters[: (*parameters, "*").index("*")]))


def main() -> int:
    """Record additions. A member with a break keeps its record."""
    refused = False
    for member in members().values():
        entries = current(member)
        if broken := list(breaks(recorded(member), entries)):
            print(f"{member.name} breaks its promises:", *broken, sep="\n  ", file=sys.stderr)
            refused = True
        else:
            (member.folder / RECORD).write_text(_HEADER + "".join(f"{e}\n" for e in entries))
    return int(refused)


if __name__ == "__main__":
    raise SystemExit(main())
