"""Each member's public-api.txt: what it has promised, and whether today's code keeps to that."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Sequence

from tools.manual import Manual, prefixes
from tools.surface import Entry, surface
from tools.workspace import Member, members

RECORD = "public-api.txt"
# Alone in backticks, after a dot, defined as a method or given as a keyword.
_ATTRIBUTE = re.compile(r"(?:^(?=\w+$|\w+[.(\[])|\.|def |\b(?=\w+=))(\w+)", re.MULTILINE)
_HEADER = (
    "# What programs may rely on. Written by `python3 noxfile.py -s record`; see CONTRIBUTING.md.\n"
)


def recorded(member: Member) -> list[Entry]:
    path = member.folder / RECORD
    lines = path.read_text().splitlines() if path.exists() else []
    return [Entry.parse(line) for line in lines if line and not line.startswith("#")]


def public_modules(member: Member, manual: Manual) -> list[str]:
    """The package, and those of its modules that the manual names or that are promised."""
    named = {_module_of(name, member) for name in _shown_in_full(member, manual)}
    promised = {_module_of(e.name, member) for e in recorded(member) if e.kind == "module"}
    return sorted({member.source.name, *named, *promised})


def _shown_in_full(member: Member, manual: Manual) -> list[str]:
    return sorted(n for n in manual.full_names if n.partition(".")[0] == member.source.name)


def _module_of(name: str, member: Member) -> str:
    """The longest start of a dotted name that is a module."""
    paths = {start: member.source.parent.joinpath(*start.split(".")) for start in prefixes(name)}
    return max(
        start
        for start, path in paths.items()
        if (path / "__init__.py").exists() or path.with_suffix(".py").exists()
    )


def current(member: Member, manual: Manual) -> list[Entry]:
    return surface(member, public_modules(member, manual))


def shown(member: Member, offered: Iterable[Entry], manual: Manual) -> Iterator[Entry]:
    """What is promised of `offered`. Commands, plugins and routes always are."""
    code = manual.code_about(member.source.name)
    words, called = set(_ATTRIBUTE.findall(code)), set(re.findall(r"(\w+)\(", code))
    for entry in offered:
        owner, _, last = entry.name.rpartition(".")
        if entry.kind == "python":
            is_shown = manual.shows(owner, last)
        elif entry.kind == "constructor":
            is_shown = manual.shows(owner, last) and last in called
        elif entry.kind == "attribute":
            module, _, cls = owner.rpartition(".")
            is_shown = manual.shows(module, cls) and (last in words or last.startswith("_"))
        else:
            is_shown = True
        if is_shown:
            yield entry


def disagreements(member: Member, offered: Sequence[Entry], manual: Manual) -> Iterator[str]:
    """Names that are public and not in the manual, or in the manual and not public."""
    public = {entry.name for entry in offered if entry.kind in ("python", "module")}
    for name in _shown_in_full(member, manual):
        exported = prefixes(name)[: _module_of(name, member).count(".") + 2][-1]
        if exported not in public:
            yield f"{exported}: the manual shows it, but its module's __all__ lacks it"
    promised = set(shown(member, offered, manual))
    for entry in offered:
        if entry.kind == "python" and entry not in promised:
            yield f"{entry.name}: the manual lacks it; show it there, or take it out of __all__"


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
    """Record additions. A promise stays when the manual drops it, and a break records nothing."""
    refused, manual = False, Manual.at()
    for member in members().values():
        offered, before = current(member, manual), recorded(member)
        if faults := [*breaks(before, offered), *disagreements(member, offered, manual)]:
            print(f"{member.name}:", *faults, sep="\n  ", file=sys.stderr)
            refused = True
        else:
            kept = {entry[:2] for entry in [*before, *shown(member, offered, manual)]}
            lines = "".join(f"{entry}\n" for entry in offered if entry[:2] in kept)
            (member.folder / RECORD).write_text(_HEADER + lines)
    return int(refused)


if __name__ == "__main__":
    raise SystemExit(main())
