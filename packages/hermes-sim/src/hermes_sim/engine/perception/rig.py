"""A vehicle's list of sensors, each with its own clock, as one observation."""

from __future__ import annotations

from collections import deque
from typing import final

from hermes_sim.engine.contacts import without
from hermes_sim.engine.perception.estimates import Estimate, Ids
from hermes_sim.engine.perception.fusion import Fusion, Member
from hermes_sim.engine.perception.tracks import Candidate, Tracks
from hermes_sim.engine.perception.viewing import View
from hermes_sim.engine.scenery import Scenery
from hermes_sim.scenario.stage import Stage
from hermes_sim.trace.columns import Columns
from hermes_sim.world.bodies import Body
from hermes_sim.world.clock import steps_in
from hermes_sim.world.observation import Observation, SensorReport
from hermes_sim.world.readings import DetectedObject, DriverInputs, EgoMotion, TrafficSignal
from hermes_sim.world.roads.fixtures import FIRST_FIXTURE_ID
from hermes_sim.world.sensors import ObjectSensor
from hermes_sim.world.weather import FAIR

Objects = tuple[DetectedObject, ...]
Signals = tuple[TrafficSignal, ...]


@final
class _Frame:
    def __init__(
        self, step: int, view: View, estimates: list[Estimate], objects: Objects, signals: Signals
    ) -> None:
        self.step, self.x_m, self.y_m = step, view.x_m, view.y_m
        self.estimates, self.objects, self.signals = estimates, objects, signals


@final
class _Channel:
    """`frames[0]` is the latest that has arrived. The first arrives at once."""

    def __init__(self, sensor: ObjectSensor, step_s: float, seed: int, ids: Ids) -> None:
        self.sensor, self.tracks = sensor, Tracks(sensor, seed, ids)
        self.frames: deque[_Frame] = deque()
        self._latency_steps = steps_in(sensor.latency_s, step_s)
        self._frames_per_step: float = (sensor.rate_hz or 1.0 / step_s) * step_s
        self._taken = -1

    def is_due(self, step: int) -> bool:
        last, self._taken = self._taken, int(step * self._frames_per_step + 1e-6)
        return self._taken > last

    def arrives(self, step: int) -> bool:
        if len(self.frames) < 2 or self.frames[1].step + self._latency_steps > step:
            return not step
        self.frames.popleft()
        return True


@final
class Rig:
    """The fused list, the lane and the signals are those of the newest frame's moment."""

    def __init__(self, stage: Stage, seed: int, scenery: Scenery | None) -> None:
        ids, step_s = Ids(), stage.scenario.step_s
        self._channels = [_Channel(s, step_s, seed, ids) for s in stage.vehicle.sensors or ()]
        self._fusion, self._scenery = Fusion(ids), scenery
        self._boxes = [box.outline for box in stage.boxes]
        self._weather = stage.scenario.weather or FAIR
        self._fused: Objects = ()
        self._origins: dict[int, int] = {}
        self._fused_s = 0.0

    def observe(
        self, columns: Columns, objects: Objects, signals: Signals, driver: DriverInputs
    ) -> Observation:
        """Of the last step in `columns`, to which it adds the tracks' origins."""
        step, times, changed = len(columns) - 1, columns.time_s, False
        for channel in self._channels:
            if channel.is_due(step):
                channel.frames.append(self._frame(channel, columns, objects, signals))
            changed = channel.arrives(step) or changed
        frames = [channel.frames[0] for channel in self._channels]
        newest = max(frames, key=_step_of)
        if changed:
            self._fuse(columns, newest.step)
        columns.origins.append(self._origins)
        ego, place, now_s = _ego(columns, step), columns.place[newest.step], times[step]
        reports = [
            SensorReport(c.sensor.label, c.sensor.type, round(now_s - times[f.step], 9), f.objects)
            for c, f in zip(self._channels, frames, strict=True)
        ]
        return Observation(
            now_s,
            round(now_s - times[newest.step], 9),
            EgoMotion(ego.speed_mps, ego.accel_mps2, ego.yaw_rate_radps, ego.steer_rad),
            driver,
            None if place is None else place.lane,
            self._fused,
            newest.signals,
            columns.ground[step],
            tuple(reports),
        )

    def _frame(
        self, channel: _Channel, columns: Columns, objects: Objects, signals: Signals
    ) -> _Frame:
        step, scene, scenery = len(columns) - 1, columns.scene[-1], self._scenery
        bodies = without(columns.bodies[-1], scene.apart + scene.hidden)
        view = View(channel.sensor, bodies, self._boxes, scenery.screens if scenery else ())
        candidates: list[Candidate] = []
        for seen in objects:
            if scenery is not None and seen.id >= FIRST_FIXTURE_ID:
                fixture = scenery.fixtures.by_id(seen.id)
                candidates.append((seen, fixture.body, fixture.box))
            elif (body := bodies[seen.id]) is not None:
                candidates.append((seen, body, self._boxes[seen.id]))
        weather = scene.weather or self._weather
        estimates = channel.tracks.frame(columns.time_s[-1], view, candidates, weather)
        ego, sensor = _ego(columns, step), channel.sensor
        reported = [_rounded(e.seen_from(ego, self._boxes[0]), sensor) for e in estimates]
        in_sight = [signal for signal in signals if signal.distance_m <= weather.visibility_m]
        return _Frame(step, view, estimates, tuple(reported), tuple(in_sight))

    def _fuse(self, columns: Columns, step: int) -> None:
        time_s, lists = columns.time_s[step], []
        self._origins = {}
        for channel in self._channels:
            frame = channel.frames[0]
            age_s = time_s - columns.time_s[frame.step]
            moved = [estimate.after(age_s) for estimate in frame.estimates]
            lists.append([Member(each, channel.sensor, frame.x_m, frame.y_m) for each in moved])
            self._origins.update({each.id: each.origin for each in moved})
        fused = self._fusion.fuse(lists, time_s - self._fused_s)
        self._origins.update({each.id: each.origin for each in fused})
        self._fused = tuple([each.seen_from(_ego(columns, step), self._boxes[0]) for each in fused])
        self._fused_s = time_s


def _step_of(frame: _Frame) -> int:
    return frame.step


def _ego(columns: Columns, step: int) -> Body:
    ego = columns.bodies[step][0]
    assert ego is not None
    return ego


def _rounded(seen: DetectedObject, sensor: ObjectSensor) -> DetectedObject:
    metres, speeds = sensor.resolution_m, sensor.resolution_mps
    if not metres and not speeds:
        return seen
    return DetectedObject(
        seen.id,
        seen.kind,
        _in_steps(seen.x_m, metres),
        _in_steps(seen.y_m, metres),
        seen.heading_rad,
        _in_steps(seen.vx_mps, speeds),
        _in_steps(seen.vy_mps, speeds),
        _in_steps(seen.speed_mps, speeds),
        seen.accel_mps2,
        seen.length_m,
        seen.width_m,
        seen.height_m,
        _in_steps(seen.gap_m, metres),
        _in_steps(seen.closing_mps, speeds),
        seen.in_path,
    )


def _in_steps(value: float, step: float) -> float:
    return round(value / step) * step if step else value
