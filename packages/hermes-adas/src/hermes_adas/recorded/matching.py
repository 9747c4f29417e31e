"""Which of a protocol's cells a log is a run of."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from hermes_adas.recorded.index import INDEX_FILE, Listing
from hermes_adas.recorded.likeness import SPEED_KPH, Likeness, forget_traces, likeness
from hermes_adas.recorded.slots import Slot
from hermes_sim import Trace

_TIE = 0.02
_DRIVER_BRAKES_MPS2, _MOVING_MPS = 2.0, 1.0
_NAMED_CELLS = 3


class Match(NamedTuple):
    """Without a `likeness`, only the index says that the log is a run of the slot."""

    slot: Slot
    likeness: Likeness | None


def _is_listed_as(listing: Listing, slot: Slot) -> bool:
    return (
        (listing.test is None or listing.test.lower() == slot.test.id.lower())
        and ((listing.test is None and listing.twin is None) or listing.twin == slot.twin)
        and listing.band in (None, slot.band)
        and all(slot.parameters.get(n) == v for n, v in (listing.parameters or {}).items())
    )


def _driver_brakes(log: Trace) -> bool:
    """After the warning, and before the system has stopped the car."""
    warned = False
    for step in log.steps:
        warned = warned or bool(step.warning)
        if warned and step.ego.speed_mps < _MOVING_MPS:
            break
        if warned and (
            step.raw.driver.pedal_override or step.raw.driver.accel_mps2 < -_DRIVER_BRAKES_MPS2
        ):
            return True
    return False


def _narrowed(tied: list[Match], log: Trace, file: str) -> list[Match]:
    """Cells that look alike are told apart by the log's name, and by who braked."""
    words = f"-{re.sub(r'[^a-z0-9]+', '-', file.lower())}-"
    named = [m for m in tied if f"-{re.sub(r'[^a-z0-9]+', '-', m.slot.test.id.lower())}-" in words]
    longest = max((len(match.slot.test.id) for match in named), default=0)
    tied = [match for match in named if len(match.slot.test.id) == longest] or tied
    manual = _driver_brakes(log)
    return [m for m in tied if bool(m.slot.parameters.get("driver_brakes")) == manual] or tied


def _is_one_situation(tied: list[Match]) -> bool:
    """Then one log serves them all: a harmless drive is harmless for any test."""
    first = tied[0].slot
    return all(m.slot.twin for m in tied) or all(m.slot.scenario == first.scenario for m in tied)


def match(log: Trace, listing: Listing, slots: Sequence[Slot]) -> list[Match] | str:
    """The slots that it fills, or why there is none."""
    if not (allowed := [slot for slot in slots if _is_listed_as(listing, slot)]):
        return f"no cell that is assessed is as {INDEX_FILE} lists it"
    speeds = {round(step.ego.speed_mps * 3.6) for step in log.steps}
    found = []
    for slot in allowed:
        kph = slot.parameters.get("speed_kph")
        driven = not isinstance(kph, int | float) or any(
            abs(kph - s) <= SPEED_KPH + 1 for s in speeds
        )
        if driven and (like := likeness(log, slot.unassisted, slot.begins)):
            found.append((like.cost, Match(slot, like)))
    forget_traces()
    if not found:
        # A test with no threat is laid out differently at each test house.
        if listing.test and len(allowed) == 1 and not allowed[0].unassisted.contact:
            return [Match(allowed[0], None)]
        among = f" of {listing.test}" if listing.test else ""
        return f"its speeds and paths are those of no cell{among}"
    least = min(cost for cost, _ in found)
    tied = _narrowed([each for cost, each in found if cost <= least + _TIE], log, listing.file)
    if _is_one_situation(tied):
        return tied
    titles = "; or ".join(each.slot.title for each in tied[:_NAMED_CELLS])
    return f"it may be {titles}. Say which in {INDEX_FILE}"
