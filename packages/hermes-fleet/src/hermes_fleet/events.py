"""The event log: all that invariants, metrics and replays know about a day."""

from __future__ import annotations

import enum
import functools
import struct
from collections.abc import Iterable

import numpy as np

from hermes_evidence._kit.encoding import sha256
from hermes_fleet.arrays import Ints, Mask

__all__ = ["COLUMNS", "DRIVING", "Event", "EventLog", "Reason", "State"]

NONE = -1
COLUMNS = (
    "time_s", "code", "vehicle", "request", "place", "depot", "odometer_m", "energy_j", "value",
)  # fmt: skip
ROW = struct.Struct(f"<{len(COLUMNS)}q")
MOVE = struct.Struct("<6q")
KERB, AWAY = -1, -2  # In place of a link: waiting to pull out, and not driving.


class State(enum.IntEnum):
    """A row with one of these codes puts a vehicle in it. A drive's `value` is where it ends."""

    OFF_SHIFT = 0
    IDLE = 1
    TO_PICKUP = 2
    ON_TRIP = 3
    REPOSITIONING = 4
    TO_DEPOT = 5
    AT_GATE = 6
    AWAITING_CLEANING = 7
    CLEANING = 8
    AWAITING_SERVICE = 9
    SERVICING = 10
    AWAITING_CHARGER = 11
    CHARGING = 12


class Event(enum.IntEnum):
    """The `value` of GAVE_UP is a Reason, and that of SITE_POWER is a depot's draw in watts.

    That of CENSUS is how many vehicles can be dispatched.
    """

    REQUESTED = 64
    COMPLETED = 65
    GAVE_UP = 66
    SITE_POWER = 67
    CENSUS = 68


class Reason(enum.IntEnum):
    """Why a request went unserved. GAVE_UP is left for a rider whom an idle car could have had."""

    NO_CAR = 0
    TOO_FAR = 1
    RANGE = 2
    SEATS = 3
    GAVE_UP = 4


DRIVING = (State.TO_PICKUP, State.ON_TRIP, State.REPOSITIONING, State.TO_DEPOT)
QUEUED = (State.AT_GATE, State.AWAITING_CLEANING, State.AWAITING_SERVICE, State.AWAITING_CHARGER)
ON_SITE = tuple(state for state in State if state > State.AT_GATE)


def among(codes: Ints, wanted: Iterable[int]) -> Mask:
    table = np.zeros(max(Event) + 1, bool)
    table[list(wanted)] = True
    return table[codes]


class EventLog:
    """One read-only array for each of COLUMNS, in the order in which things happened."""

    def __init__(self, data: bytes, moves: bytes = b"") -> None:
        self._stored = data, moves
        self.digest = sha256(data + moves)
        self.moves = Moves(moves)
        self.table = np.frombuffer(data, "<i8").reshape(-1, len(COLUMNS))
        self.time_s: Ints = self.table[:, 0]
        self.code: Ints = self.table[:, 1].copy()  # Scanned so often that it pays to be dense.
        self.code.flags.writeable = False
        self.vehicle: Ints = self.table[:, 2]
        self.request: Ints = self.table[:, 3]
        self.place: Ints = self.table[:, 4]
        self.depot: Ints = self.table[:, 5]
        self.odometer_m: Ints = self.table[:, 6]
        self.energy_j: Ints = self.table[:, 7]
        self.value: Ints = self.table[:, 8]

    def __reduce__(self) -> tuple[type, tuple[bytes, bytes]]:
        return EventLog, self._stored

    def __len__(self) -> int:
        return len(self.table)

    def rows(self, *codes: int) -> Ints:
        """The numbers of the rows that have one of these codes."""
        return np.flatnonzero(among(self.code, codes))

    def by_vehicle(self, *codes: int) -> tuple[Ints, Mask]:
        """Such rows, vehicle by vehicle, and which of them are a vehicle's first."""
        rows = self.rows(*codes)
        rows = rows[np.argsort(self.vehicle[rows], kind="stable")]
        return rows, np.diff(self.vehicle[rows], prepend=NONE) != 0

    @functools.cached_property
    def spells(self) -> Spells:
        return Spells(self)


class Spells:
    """Each stay of a vehicle in a state, vehicle by vehicle.

    `row` began it and `end_row` ended it; for a vehicle's last, the two are the same.
    """

    def __init__(self, log: EventLog) -> None:
        self.row, self.is_first = log.by_vehicle(*State)
        self.is_last: Mask = np.roll(self.is_first, -1)
        self.end_row: Ints = np.where(self.is_last, self.row, np.roll(self.row, -1))
        self.vehicle: Ints = log.vehicle[self.row]
        self.state: Ints = log.code[self.row]
        self.start_s: Ints = log.time_s[self.row]
        self.end_s: Ints = np.where(self.is_last, log.time_s[-1], log.time_s[self.end_row])
        self.distance_m: Ints = log.odometer_m[self.end_row] - log.odometer_m[self.row]
        self.gain_j: Ints = log.energy_j[self.end_row] - log.energy_j[self.row]


class Moves:
    """With street queues, each step of each drive: AWAY to the KERB, link by link, and AWAY.

    `vehicle` is NONE for background traffic. `ready_s` is when it reaches the end of the link
    that it `entered`, if nothing is in its way.
    """

    def __init__(self, data: bytes) -> None:
        self.table = np.frombuffer(data, "<i8").reshape(-1, 6)
        self.time_s: Ints = self.table[:, 0]
        self.drive: Ints = self.table[:, 1]
        self.vehicle: Ints = self.table[:, 2]
        self.left: Ints = self.table[:, 3]
        self.entered: Ints = self.table[:, 4]
        self.ready_s: Ints = self.table[:, 5]

    def __len__(self) -> int:
        return len(self.table)

    @functools.cached_property
    def stays(self) -> tuple[Ints, Ints]:
        """The rows that begin a stay at the kerb or on a link, and the rows that end them."""
        rows = np.argsort(self.drive, kind="stable")
        same = np.diff(self.drive[rows]) == 0
        return rows[:-1][same], rows[1:][same]
