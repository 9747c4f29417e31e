"""One sensor's tracks, from frame to frame."""

from __future__ import annotations

from typing import Final, final

from hermes_evidence.draws import Draws
from hermes_evidence.portable import atan2, exp, hypot, sqrt
from hermes_sim.engine.perception.estimates import Estimate, Ids
from hermes_sim.engine.perception.viewing import View
from hermes_sim.scenario.model import DEFAULT_BOXES
from hermes_sim.world.bodies import Body
from hermes_sim.world.outlines import Outline, centre
from hermes_sim.world.readings import DetectedObject
from hermes_sim.world.sensors import ObjectSensor, Target
from hermes_sim.world.weather import Weather

_KINDS: Final = ("car", "truck", "motorcycle", "cyclist", "pedestrian", "obstacle")
_ERRORS: Final = 6
_PLACING_TRIES: Final = 20
# A track of the first frame stands for one that began before the run did.
_LONG_AGO_S: Final = -1e6

Candidate = tuple[DetectedObject, Body, Outline]


@final
class _Track:
    """`errors` are in standard deviations. `estimate` is None until it is confirmed."""

    def __init__(self) -> None:
        self.hits = self.misses = 0
        self.estimate: Estimate | None = None
        self.errors: list[float] = []
        self.found_s = self.reported_s = 0.0


@final
class Tracks:
    """Each object has its own stream of draws, so another actor changes none of its noise."""

    def __init__(self, sensor: ObjectSensor, seed: int, ids: Ids) -> None:
        self._sensor, self._seed, self._ids = sensor, seed, ids
        self._tracks: dict[int, _Track] = {}
        self._draws: dict[int, Draws] = {}
        self._false: list[tuple[Estimate, float, float]] = []
        self._false_draws = Draws(seed, "sensor", sensor.label, "false")
        self._next_false_s = self._until_false_s()
        self._last_s = -1.0

    def frame(
        self, time_s: float, view: View, candidates: list[Candidate], weather: Weather
    ) -> list[Estimate]:
        sensor, found = self._sensor, set()
        for seen, body, box in candidates:
            if share := view.visible_share(seen.id, body, box):
                x, y = centre(body, box)
                distance_m = hypot(x - view.x_m, y - view.y_m)
                target = Target(kind=seen.kind, distance_m=distance_m, visible_share=share)
                if self._draws_of(seen.id).uniform() < sensor.detects(target, weather):
                    found.add(seen.id)
                    self._hit(time_s, view, seen, body, box)
        reported = []
        for id, track in list(self._tracks.items()):
            track.misses = 0 if id in found else track.misses + 1
            if track.misses >= (1 if track.estimate is None else sensor.frames_to_drop):
                del self._tracks[id]
            elif track.estimate is not None:
                estimate = track.estimate.after(time_s - track.found_s)
                estimate.trusted = self._trusts(time_s - track.reported_s)
                reported.append(estimate)
        self._last_s = time_s
        return sorted(reported + self._false_tracks(time_s, view), key=_id_of)

    def _trusts(self, age_s: float) -> bool:
        return age_s >= self._sensor.trusted_alone_after_s - 1e-9

    def _draws_of(self, id: int) -> Draws:
        if (draws := self._draws.get(id)) is None:
            self._draws[id] = draws = Draws(self._seed, "sensor", self._sensor.label, id)
        return draws

    def _hit(
        self, time_s: float, view: View, seen: DetectedObject, body: Body, box: Outline
    ) -> None:
        sensor, draws, is_first = self._sensor, self._draws_of(seen.id), self._last_s < 0.0
        if (track := self._tracks.get(seen.id)) is None:
            self._tracks[seen.id] = track = _Track()
        track.hits += 1
        estimate, passed_s = track.estimate, time_s - track.found_s
        if estimate is None:
            if track.hits < sensor.frames_to_confirm and not is_first:
                return
            centred = Outline(box.length_m, box.width_m, box.height_m)
            estimate = Estimate(self._ids.new(), seen.id, self._kind(seen.kind, draws), centred)
            track.estimate, track.reported_s = estimate, _LONG_AGO_S if is_first else time_s
            track.errors = [draws.normal() for _ in range(_ERRORS)]
        else:
            if sensor.track_life_s and draws.exponential(sensor.track_life_s) < passed_s:
                estimate.id, estimate.kind = self._ids.new(), self._kind(seen.kind, draws)
            fading_s = sensor.noise.correlation_s
            kept = exp(-min(passed_s / fading_s, 50.0)) if fading_s else 0.0
            fresh = sqrt(1.0 - kept * kept)
            track.errors = [kept * error + fresh * draws.normal() for error in track.errors]
        track.found_s = time_s
        estimate.may_be_in_path = seen.kind != "roadside" or seen.in_path
        self._measure(estimate, track.errors, view, body, box)

    def _kind(self, kind: str, draws: Draws) -> str:
        if kind == "roadside" or draws.uniform() >= self._sensor.wrong_kind_probability:
            return kind
        return draws.choice([other for other in _KINDS if other != kind])

    def _measure(
        self, estimate: Estimate, errors: list[float], view: View, body: Body, box: Outline
    ) -> None:
        noise = self._sensor.noise
        x, y = centre(body, box)
        distance_m = hypot(x - view.x_m, y - view.y_m) or 1e-9
        cos, sin = (x - view.x_m) / distance_m, (y - view.y_m) / distance_m
        far, aside, rate, drift = noise.at(distance_m)
        far, aside = far * errors[0], aside * errors[1]
        rate, drift = rate * errors[2], drift * errors[3]
        estimate.x_m, estimate.y_m = x + far * cos - aside * sin, y + far * sin + aside * cos
        estimate.vx_mps = body.vx_mps + rate * cos - drift * sin
        estimate.vy_mps = body.vy_mps + rate * sin + drift * cos
        estimate.accel_mps2 = body.accel_mps2 + noise.accel_mps2 * errors[4]
        estimate.heading_rad = body.heading_rad + noise.heading_rad * errors[5]

    def _until_false_s(self) -> float:
        per_minute = self._sensor.false_tracks.per_minute
        return self._false_draws.exponential(60.0 / per_minute) if per_minute else 1e18

    def _false_tracks(self, time_s: float, view: View) -> list[Estimate]:
        while self._next_false_s <= time_s:
            self._next_false_s += self._until_false_s()
            life_s = self._false_draws.uniform(0.0, 2.0 * self._sensor.false_tracks.life_s)
            if (estimate := self._somewhere(view)) is not None:
                self._false.append((estimate, time_s, time_s + life_s))
        self._false = [each for each in self._false if each[2] >= time_s]
        reported = []
        for estimate, since_s, _ in self._false:
            reported.append(copy := estimate.after(0.0))
            copy.trusted = self._trusts(time_s - since_s)
        return reported

    def _somewhere(self, view: View) -> Estimate | None:
        sensor, draws = self._sensor, self._false_draws
        for _ in range(_PLACING_TRIES):
            ahead = draws.uniform(0.0, sensor.range_m)
            left = draws.uniform(-sensor.false_tracks.aside_m, sensor.false_tracks.aside_m)
            dx, dy = ahead * view.cos - left * view.sin, ahead * view.sin + left * view.cos
            if view.covers(dx, dy):
                box = DEFAULT_BOXES["obstacle"].outline
                estimate = Estimate(self._ids.new(), -1, "obstacle", box)
                estimate.x_m, estimate.y_m = view.x_m + dx, view.y_m + dy
                estimate.heading_rad = atan2(view.sin, view.cos)
                return estimate
        return None


def _id_of(estimate: Estimate) -> int:
    return estimate.id
