"""ASAM OSI ground truth, in a `.osi` trace or an MCAP file, through the official bindings."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from hermes_evidence._kit.errors import HermesError, suggest
from hermes_sim.formats.logs.maps import ActorMap
from hermes_sim.formats.logs.samples import Track, needs_extra, require_room, unreadable
from hermes_sim.scenario.model import Kind

# By the numbers of OSI's vehicle classification.
VEHICLE_KINDS: dict[int, Kind] = {
    **dict.fromkeys((2, 3, 4, 5, 6), "car"),
    **dict.fromkeys((7, 8, 9, 12, 13, 14, 16), "truck"),
    10: "motorcycle",
    11: "cyclist",
}
_PEDESTRIAN = 3
_CHANNELS = ("x", "y", "z", "heading", "vx", "vy")
_SCHEMAS = ("osi3.GroundTruth", "osi3.SensorView")
_MAX_MESSAGE_BYTES = 2**29
_BATCH_FRAMES = 4096
_CENTRED = ActorMap(point="centre")


def read_osi(
    stream: BinaryIO, file: str, *, mcap: bool, topic: str | None
) -> tuple[dict[str, Track], str | None]:
    """Each object by its id, and the id of the host vehicle if the log names one."""
    reader = _Reader(file)
    messages = _mcap_messages(stream, file, topic) if mcap else _trace_messages(stream, file)
    frames = _ground_truths(messages, file)
    while reader.add(itertools.islice(frames, _BATCH_FRAMES)):
        require_room(file, reader.tracks)
    return reader.tracks, reader.host


class _Reader:
    def __init__(self, file: str) -> None:
        self.tracks: dict[str, Track] = {}
        self.host: str | None = None
        self._file = file

    def add(self, frames: Iterator[tuple[float, Any]]) -> bool:
        rows: dict[int, list[float]] = {}
        more = False
        for time_s, truth in frames:
            more = True
            if self.host is None and truth.HasField("host_vehicle_id"):
                self.host = str(truth.host_vehicle_id.value)
            for thing in truth.moving_object:
                if (own := rows.get(id := thing.id.value)) is None:
                    own = rows[id] = []
                    self._meet(thing)
                base = thing.base
                at, pace = base.position, base.velocity
                own += (time_s, at.x, at.y, at.z, base.orientation.yaw, pace.x, pace.y)
            for thing in truth.stationary_object:
                if (name := f"object {thing.id.value}") not in self.tracks:
                    self._stand(name, thing.base, time_s)
        for id, own in rows.items():
            self._append(self.tracks[str(id)], own)
        return more

    def _append(self, track: Track, numbers: list[float]) -> None:
        times, *columns = table = np.array(numbers).reshape(-1, 1 + len(_CHANNELS)).T
        if np.isinf(table).any():
            raise unreadable(self._file, f"a state of {track.name} is infinite")
        track.add(times, dict(zip(_CHANNELS, columns, strict=True)))

    def _meet(self, thing: Any) -> None:
        if (name := str(thing.id.value)) not in self.tracks:
            walks, base = thing.type == _PEDESTRIAN, thing.base
            kind = "pedestrian" if walks else VEHICLE_KINDS.get(thing.vehicle_classification.type)
            if not base.HasField("position"):
                raise unreadable(self._file, f"the object {name} has no position")
            self.tracks[name] = Track(name, _CENTRED, listed=True, kind=kind, sizes=_sizes(base))

    def _stand(self, name: str, base: Any, time_s: float) -> None:
        track = Track(name, _CENTRED, fixed=True, kind="obstacle", sizes=_sizes(base))
        at, self.tracks[name] = base.position, track
        self._append(track, [time_s, at.x, at.y, at.z, base.orientation.yaw, 0.0, 0.0])


def _sizes(base: Any) -> dict[str, list[float]]:
    size = base.dimension
    names = ("length", "width", "height")
    return {name: [getattr(size, name)] for name in names if size.HasField(name)}


def _ground_truths(messages: Iterator[bytes], file: str) -> Iterator[tuple[float, Any]]:
    try:
        from google.protobuf.message import DecodeError
        from osi3.osi_groundtruth_pb2 import GroundTruth
        from osi3.osi_sensorview_pb2 import SensorView
    except ImportError:
        raise needs_extra(file, "osi-python", "osi") from None

    def is_view(data: bytes) -> bool:
        try:
            return bool(SensorView.FromString(data).global_ground_truth.moving_object)
        except DecodeError:
            return False

    # A trace does not say which message it holds.
    first = list(itertools.islice(messages, 10))
    views = any(map(is_view, first))
    for number, data in enumerate(itertools.chain(first, messages), 1):
        try:
            message = (SensorView if views else GroundTruth).FromString(data)
        except DecodeError:
            why = f"its message {number} is neither OSI GroundTruth nor SensorView"
            raise unreadable(file, why, "export the ground truth") from None
        truth = message.global_ground_truth if views else message
        stamp = truth.timestamp if truth.HasField("timestamp") else message.timestamp
        yield stamp.seconds + stamp.nanos / 1e9, truth


def _trace_messages(stream: BinaryIO, file: str) -> Iterator[bytes]:
    for number in itertools.count(1):
        if not (head := stream.read(4)):
            return
        size = struct.unpack("<I", head.ljust(4))[0]
        if size > _MAX_MESSAGE_BYTES or len(data := stream.read(size)) < size:
            raise unreadable(file, f"its message {number} is cut short", "export it again")
        yield data


def _mcap_messages(stream: BinaryIO, file: str, topic: str | None) -> Iterator[bytes]:
    try:
        from mcap.reader import NonSeekingReader
    except ImportError:
        raise needs_extra(file, "mcap", "osi") from None
    topics: set[str] = set()
    try:
        reader = NonSeekingReader(stream, validate_crcs=True)
        for schema, channel, message in reader.iter_messages(log_time_order=False):
            if schema is not None and schema.name in _SCHEMAS:
                topics.add(channel.topic)
                if topic is None and len(topics) > 1:
                    why = f"it has OSI on several topics: {', '.join(sorted(topics))}"
                    raise unreadable(file, why, "write topic: NAME in a map")
                if topic in (None, channel.topic):
                    yield message.data
    except HermesError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        why = f"it is not sound MCAP: {error or 'it is cut short'}"
        raise unreadable(file, why, "export it again") from None
    if not topics:
        fix = "log OSI GroundTruth; of a Hermes run, export CSV"
        raise unreadable(file, "none of its topics holds OSI ground truth", fix)
    if topic is not None and topic not in topics:
        raise unreadable(file, f"it has no OSI topic {topic}", suggest(topic, topics))
