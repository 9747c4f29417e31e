"""The axes that an entry of a YAML suite adds."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from hermes_evidence._kit.documents import FieldError
from hermes_sim.formats import spaces
from hermes_sim.formats.spaces import Axis, Law, Sampler
from hermes_sim.suites.plan.definition import Amount, Draw, Entry, Range

_AMOUNT = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*([^\d\s,.].*?)?\s*")


@contextlib.contextmanager
def _at(*path: str) -> Iterator[None]:
    try:
        yield
    except FieldError as error:
        raise FieldError(error.why, *path, fix=error.fix) from None


def _numbers(*amounts: Amount) -> tuple[list[float], str]:
    matches = [_AMOUNT.fullmatch(str(amount)) for amount in amounts]
    units = {match[2] or "" for match in matches if match}
    if not all(matches) or len(units) != 1:
        raise FieldError("these must be numbers, all with the same unit or with none")
    return [float(match[1]) for match in matches if match], units.pop()


def _sampler(draw: Draw) -> Sampler:
    if draw.choice is not None:
        return spaces.choice_sampler(draw.choice, draw.weights)
    (first, second, *bounds), unit = _numbers(
        *(draw.uniform or draw.normal or ()), *(draw.within or ())
    )
    within = (bounds[0], bounds[1]) if bounds else None
    law = Law("uniform" if draw.uniform else "normal", (first, second), within, unit)
    if draw.uniform:
        return spaces.number_sampler(law, lambda draws: draws.uniform(first, second))
    return spaces.number_sampler(law, lambda draws: draws.normal(first, second))


def axes_of(entry: Entry, seed: int, key: str) -> list[Axis]:
    """Raises FieldError, with a path inside the entry."""
    axes = [spaces.listed([entry.set])] if entry.set else []
    if entry.cases:
        axes.append(spaces.listed(entry.cases))
    for name, values in entry.grid.items():
        with _at("grid", name):
            if isinstance(values, Range):
                (low, high, step), unit = _numbers(values.min, values.max, values.step)
                axes.append(spaces.stepped(name, low, high, step, unit))
            else:
                axes.append(spaces.listed([{name: value} for value in values]))
    if entry.random:
        samplers = {}
        for name, draw in entry.random.draws.items():
            with _at("random", "draws", name):
                samplers[name] = _sampler(draw)
        axes.append(spaces.drawn(entry.random.count, samplers, seed, key))
    named = [name for axis in axes for name in axis.names]
    if repeated := sorted({name for name in named if named.count(name) > 1}):
        raise FieldError(
            f"{repeated[0]} is given in two ways", fix="keep one of set, cases, grid and random"
        )
    return axes
