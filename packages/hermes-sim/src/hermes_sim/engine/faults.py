"""Apply faults. Both stages depend only on their inputs and the seed, so they replay exactly."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
from typing import Final, final

from hermes_evidence.draws import Draws
from hermes_sim.scenario.faults import Faults, GhostObject
from hermes_sim.scenario.model import DEFAULT_BOXES, MAX_ACTORS
from hermes_sim.world.action import NO_ACTION, Action, with_demands
from hermes_sim.world.clock import steps_in
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import DetectedObject

VERSION: Final = 1

_Packet = tuple[int, Observation]


def _lists(observation: Observation) -> list[list[DetectedObject]]:
    return [list(observation.objects)] + [list(each.objects) for each in observation.sensors]


def _with_lists(observation: Observation, lists: list[list[DetectedObject]]) -> Observation:
    reports = [r._replace(objects=tuple(lists[n + 1])) for n, r in enumerate(observation.sensors)]
    return observation._replace(objects=tuple(lists[0]), sensors=tuple(reports))


@final
class ObservationFaults:
    """Missed and ghost objects, then delay, freeze, dropout with hold-last, and noise."""

    def __init__(
        self, faults: Faults, step_s: float, seed: int, actors: Sequence[str], ego_width_m: float
    ) -> None:
        self._faults, self._step_s, self._seed = faults, step_s, seed
        self._actors, self._ego_width_m = actors, ego_width_m
        self._delayed: deque[_Packet] = deque(
            maxlen=steps_in(faults.observation_delay_s, step_s) + 1
        )
        self._frozen: _Packet | None = None
        self._held: _Packet | None = None
        self._ghost_gaps = [ghost.gap_m for ghost in faults.ghost_objects or ()]

    def apply(
        self, step: int, raw: Observation, origins: dict[int, int] | None, fired: list[str]
    ) -> Observation:
        """The observation to deliver. The names of faults that acted are added to `fired`.

        `origins` gives the true object behind each track. A fault acts on every sensor's list.
        """
        now = raw.time_s
        self._delayed.append((step, self._misperceive(step, raw, origins or {}, fired)))
        packet = self._delayed[0]
        if packet[0] != step:
            fired.append("observation_delay_s")
        age_from = packet[1].time_s
        packet, hide_age = self._freeze(packet, now, fired)
        source, observation = self._drop(step, packet, now, fired)
        age_from = age_from if hide_age else observation.time_s
        observation = self._add_noise(source, observation, fired)
        reports = [
            report._replace(age_s=round(report.age_s + now - age_from, 9))
            for report in observation.sensors
        ]
        age_s = round(observation.age_s + now - age_from, 9)
        return observation._replace(time_s=now, age_s=age_s, sensors=tuple(reports))

    def _misperceive(
        self, step: int, raw: Observation, origins: dict[int, int], fired: list[str]
    ) -> Observation:
        lists = _lists(raw)
        for index, missed in enumerate(self._faults.missed_objects or ()):
            if missed.holds(raw.time_s):
                lost = {
                    id
                    for id in {origins.get(o.id, o.id) for objects in lists for o in objects}
                    if (missed.actor is None or id == self._actors.index(missed.actor))
                    and Draws(self._seed, "missed", index, step, id).uniform() < missed.probability
                }
                if lost:
                    fired.append(f"missed_objects[{index}]")
                lists = [[o for o in each if origins.get(o.id, o.id) not in lost] for each in lists]
        for index, ghost in enumerate(self._faults.ghost_objects or ()):
            if ghost.holds(raw.time_s) and self._ghost_gaps[index] >= 0:
                seen = self._ghost(index, ghost, raw.ego.speed_mps)
                for objects in lists:
                    objects.append(seen)
                fired.append(f"ghost_objects[{index}]")
        return _with_lists(raw, lists)

    def _ghost(self, index: int, ghost: GhostObject, ego_speed_mps: float) -> DetectedObject:
        box, gap = DEFAULT_BOXES[ghost.kind], self._ghost_gaps[index]
        closing = ego_speed_mps - ghost.speed_mps
        self._ghost_gaps[index] -= closing * self._step_s
        return DetectedObject(
            id=MAX_ACTORS + index,
            kind=ghost.kind,
            x_m=gap + 0.5 * box.length_m,
            y_m=ghost.y_m,
            heading_rad=0.0,
            vx_mps=-closing,
            vy_mps=0.0,
            speed_mps=ghost.speed_mps,
            accel_mps2=0.0,
            length_m=box.length_m,
            width_m=box.width_m,
            height_m=box.height_m,
            gap_m=gap,
            closing_mps=closing,
            in_path=abs(ghost.y_m) < 0.5 * (box.width_m + self._ego_width_m),
        )

    def _freeze(self, packet: _Packet, now: float, fired: list[str]) -> tuple[_Packet, bool]:
        active = [(i, f) for i, f in enumerate(self._faults.freeze or ()) if f.holds(now)]
        self._frozen = (self._frozen or packet) if active else None
        fired += [f"freeze[{index}]" for index, _ in active]
        return self._frozen or packet, any(freeze.hide_age for _, freeze in active)

    def _drop(self, step: int, packet: _Packet, now: float, fired: list[str]) -> _Packet:
        lost = [
            f"dropout[{index}]"
            for index, dropout in enumerate(self._faults.dropout or ())
            if dropout.holds(now)
            and Draws(self._seed, "dropout", index, step).uniform() < dropout.probability
        ]
        if lost and self._held:
            fired += lost
        else:
            self._held = packet
        return self._held

    def _add_noise(self, source: int, observation: Observation, fired: list[str]) -> Observation:
        """Keyed by the source step, so that a held observation keeps its noise."""
        if noise := self._faults.noise:
            ego, lane = observation.ego, observation.lane
            ego = ego._replace(
                speed_mps=ego.speed_mps + self._error(source, noise.speed_mps, "speed")
            )
            if lane:
                shift = self._error(source, noise.lane_offset_m, "offset")
                lane = lane._replace(
                    offset_m=lane.offset_m + shift,
                    left_edge_m=lane.left_edge_m - shift,
                    right_edge_m=lane.right_edge_m + shift,
                    heading_rad=lane.heading_rad
                    + self._error(source, noise.lane_heading_rad, "heading"),
                )
            if (ego, lane) != (observation.ego, observation.lane):
                fired.append("noise")
            observation = observation._replace(ego=ego, lane=lane)
        if (bound := self._faults.range_noise_m) and any(lists := _lists(observation)):
            shifted = [[self._shifted(source, bound, seen) for seen in each] for each in lists]
            observation = _with_lists(observation, shifted)
            fired.append("range_noise_m")
        return observation

    def _shifted(self, source: int, bound: float, seen: DetectedObject) -> DetectedObject:
        error = self._error(source, bound, "range", seen.id)
        return seen._replace(x_m=seen.x_m + error, gap_m=seen.gap_m + error)

    def _error(self, source: int, bound: float, *key: str | int) -> float:
        return Draws(self._seed, "noise", source, *key).uniform(-bound, bound)


@final
class ActionFaults:
    """Delay, then saturation, of the controller's commands. The scripted driver is untouched."""

    def __init__(self, faults: Faults, step_s: float) -> None:
        self._faults = faults
        self._delayed = deque([NO_ACTION] * steps_in(faults.control_delay_s, step_s))

    def apply(self, permitted: Action, fired: list[str]) -> Action:
        self._delayed.append(permitted)
        action = self._delayed.popleft()
        if action != permitted:
            fired.append("control_delay_s")
        steer, accel = action.steer_rad, action.accel_mps2
        max_steer, max_brake = self._faults.max_steer_rad, self._faults.max_brake_mps2
        if max_steer is not None and steer is not None and abs(steer) > max_steer:
            action = with_demands(action, accel, math.copysign(max_steer, steer))
            fired.append("max_steer_rad")
        if max_brake is not None and accel is not None and accel < -max_brake:
            action = with_demands(action, -max_brake, action.steer_rad)
            fired.append("max_brake_mps2")
        return action
