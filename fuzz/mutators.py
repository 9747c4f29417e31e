"""Changes that keep an input's syntax, so that most inputs get past the first check."""

import copy
import json
import random
import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.etree import ElementTree

Change = Callable[[bytes, random.Random], bytes]
Mutator = Callable[[bytes, int, int], bytes]

NUMBERS = [
    0,
    1,
    -1,
    2,
    -2,
    0.5,
    1e-9,
    1e-320,
    1e6,
    -1e6,
    1e18,
    1e200,
    1e308,
    -1e308,
    2**63,
    10**400,
]
TEXTS = ["", " ", "nan", "inf", "true", "²", "٣", "\x1b[2J", "a" * 300, "1_0", "..", "a/b", "a.b"]
EXPRESSIONS = ["$", "$speed", "$missing", "${1/0}", "${$speed * 1e307}", "${true}", "${-0}"]
BYTE_SHARE = 0.15
FRESH_SHARE = 0.4  # Changes pile up, and an input that is already refused reaches little.


def mixed(change: Change, seeds: list[bytes]) -> Mutator:
    """`change` for most inputs; libFuzzer's byte edits for the rest, or where it cannot apply."""
    import atheris

    def mutate(data: bytes, most: int, seed: int) -> bytes:
        draw = random.Random(seed)
        if draw.random() < FRESH_SHARE:
            data = draw.choice(seeds)
        if draw.random() > BYTE_SHARE:
            try:
                return change(data, draw)[:most]
            except (ValueError, LookupError, RecursionError, ElementTree.ParseError):
                pass
        return atheris.Mutate(data, most)

    return mutate


def words(seeds: list[bytes], *extra: str) -> Change:
    """Insert, replace, drop or repeat a few words."""
    token = re.compile(rb"\w+|\W")
    known = sorted(
        {*token.findall(b"\n".join(seeds)), *(str(w).encode() for w in (*extra, *TEXTS))}
    )

    def change(data: bytes, draw: random.Random) -> bytes:
        parts = token.findall(data)
        start = draw.randrange(len(parts) + 1)
        end = start + draw.choice((0, 1, 1, 2, 5))
        donor = token.findall(draw.choice(seeds))
        repeated = parts[start:end] * draw.choice((2, 2, 2, 70, 1200))
        borrowed = donor[draw.randrange(len(donor)) :][: draw.randrange(30)]
        (parts[start:end],) = draw.choices(
            ([draw.choice(known)], [], repeated, borrowed), (6, 2, 1, 2)
        )
        return b"".join(parts)

    return change


def xml(seeds: list[bytes], focus: str = ".") -> Change:
    """Change an attribute, or drop, repeat or graft an element; mostly at or below `focus`."""
    pool = [element for seed in seeds for element in ElementTree.fromstring(seed).iter()]
    values: dict[str, list[str]] = {}
    for element in pool:
        for name, value in element.items():
            if value not in values.setdefault(name, []):
                values[name].append(value)

    def change(data: bytes, draw: random.Random) -> bytes:
        root = ElementTree.fromstring(data)
        top = draw.choice([root, *root.findall(focus) * 2])
        if draw.random() < 0.7:
            element = draw.choice([element for element in top.iter() if element.attrib])
            name = draw.choice(element.keys())
            choices = draw.choice((NUMBERS, NUMBERS, TEXTS + EXPRESSIONS, values.get(name, TEXTS)))
            element.set(name, str(draw.choice(choices)).replace("\x1b", ""))
            if draw.random() < 0.1:
                del element.attrib[name]
            return ElementTree.tostring(root)
        parent = draw.choice([element for element in top.iter() if len(element)])
        place = draw.randrange(len(parent))
        child = parent[place]
        cousin = draw.choice(draw.choice([e for e in pool if e.tag == parent.tag and len(e)]))
        grafts = ([], [child, child], [cousin], [cousin], [child, cousin], [draw.choice(pool)])
        parent[place : place + 1] = copy.deepcopy(draw.choice(grafts))
        return ElementTree.tostring(root)

    return change


def json_lines(data: bytes, draw: random.Random) -> bytes:
    """Replace, drop or repeat one value of one line."""
    lines = data.splitlines()
    number = draw.randrange(len(lines))
    holder = [json.loads(lines[number])]
    places = list(_places(holder))
    parent, key = draw.choice(places)
    other_parent, other_key = draw.choice(places)
    if (chance := draw.random()) < 0.15:
        del parent[key]
    elif chance < 0.25 and isinstance(parent, list):
        parent.append(parent[key])
    else:
        odd = [None, True, [], {}, [parent[key]], "\ud800", *[other_parent[other_key]] * 4]
        same_type = TEXTS if isinstance(parent[key], str) else NUMBERS
        parent[key] = copy.deepcopy(draw.choice(draw.choice((odd, same_type, same_type))))
    lines[number : number + 1] = [json.dumps(value).encode() for value in holder]
    return b"\n".join(lines)


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
