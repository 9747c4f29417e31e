"""An observation as OSI `SensorView` or `SensorData`. Neither tells more than was delivered."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from hermes_evidence.portable import sincos, wrap_angle
from hermes_sim.formats import osi
from hermes_sim.formats.osi import Point
from hermes_sim.world.observation import Observation
from hermes_sim.world.readings import DetectedObject, LaneState
from hermes_sim.world.vehicle import Vehicle

# Above any object's id, and within the 32 bits that some models keep of one.
HOST_ID, SENSOR_ID, LANE_ID, LEFT_ID, RIGHT_ID = range(2_000_000_000, 2_000_000_005)

_LANE_STATIONS_M = range(-10, 82, 2)
_STRAIGHT_PER_M = 1e-7


class OsiFeed:
    """A controller is not told where it is, so the world's axes are the ego's at the start.

    The ego's place in them is reckoned from the speeds and yaw rates that it was given.
    """

    def __init__(self, vehicle: Vehicle, cycle_s: float) -> None:
        assert vehicle.box is not None
        self._vehicle, self._box, self._cycle_s = vehicle, vehicle.box, cycle_s
        self._bumper = vehicle.box.front_m, vehicle.box.center_y_m
        self._x_m = self._y_m = self._heading_rad = self._sin = 0.0
        self._cos = 1.0
        self._started = False

    def see(self, observation: Observation) -> None:
        if self._started:
            old, new = self._seen.ego, observation.ego
            half_s = 0.5 * (observation.time_s - self._seen.time_s)
            turn = (old.yaw_rate_radps + new.yaw_rate_radps) * half_s
            sin, cos = sincos(self._heading_rad + 0.5 * turn)
            self._x_m += (old.speed_mps + new.speed_mps) * half_s * cos
            self._y_m += (old.speed_mps + new.speed_mps) * half_s * sin
            self._heading_rad = wrap_angle(self._heading_rad + turn)
            self._sin, self._cos = sincos(self._heading_rad)
        self._seen: Observation = observation
        self._started = True

    def view_configuration(self) -> Any:
        config = self._from_sensor("SensorViewConfiguration")
        osi.set_time(config.update_cycle_time, self._cycle_s)
        return config

    def sensor_view(self) -> Any:
        view, seen = self._from_sensor("SensorView"), self._seen
        truth = view.global_ground_truth
        osi.set_version(truth)
        for message in view, truth:
            osi.set_time(message.timestamp, seen.time_s)
            message.host_vehicle_id.value = HOST_ID
        host = truth.moving_object.add()
        host.id.value = HOST_ID
        osi.set_kind(host, "car")
        osi.set_axles(host, self._box, self._vehicle.wheelbase_m)
        self._set_host(host.base)
        for each in seen.objects:
            self._add_true(truth, each)
        if lane := seen.lane:
            for id, left_m, marking in _edges(lane):
                osi.add_boundary(truth, id, map(self._placed, _along(lane, left_m)), marking)
            centre = map(self._placed, _along(lane, 0.0))
            osi.add_lane(truth, LANE_ID, centre, LEFT_ID, RIGHT_ID).is_host_vehicle_lane = True
            host.moving_object_classification.assigned_lane_id.add(value=LANE_ID)
        return view

    def sensor_data(self) -> Any:
        data, seen = self._from_sensor("SensorData"), self._seen
        osi.set_time(data.timestamp, seen.time_s)
        measured_s = max(seen.time_s - seen.age_s, 0.0)
        osi.set_time(data.last_measurement_time, measured_s)
        for header in data.moving_object_header, data.stationary_object_header:
            osi.set_time(header.measurement_time, measured_s)
            header.data_qualifier = "DATA_QUALIFIER_AVAILABLE"
        self._set_host(data.host_vehicle_location)
        for each in seen.objects:
            self._add_detected(data, each)
        if lane := seen.lane:
            for id, left_m, marking in _edges(lane):
                line, (ahead, aside) = data.lane_boundary.add(), self._bumper
                self._set_header(line.header, id)
                points = ((x - ahead, y - aside) for x, y in _along(lane, left_m))
                candidate = line.candidate.add(probability=1.0)
                osi.set_line(line.boundary_line, candidate.classification, points, marking)
        return data

    def _from_sensor(self, name: str) -> Any:
        message = osi.new_message(name)
        message.sensor_id.value = SENSOR_ID
        osi.set_vector(message.mounting_position.position, *self._bumper)
        osi.set_yaw(message.mounting_position.orientation, 0.0)
        return message

    def _turned(self, x: float, y: float) -> Point:
        return x * self._cos - y * self._sin, x * self._sin + y * self._cos

    def _placed(self, from_axle: Point) -> Point:
        x, y = self._turned(*from_axle)
        return self._x_m + x, self._y_m + y

    def _set_host(self, base: Any) -> None:
        ego, box = self._seen.ego, self._box
        rate, x, y = ego.yaw_rate_radps, box.center_x_m, box.center_y_m
        osi.set_box(base, box, self._placed((x, y)), self._heading_rad)
        osi.set_vector(base.velocity, *self._turned(ego.speed_mps - rate * y, rate * x))
        accel = _forward(ego.accel_mps2, ego.speed_mps), ego.speed_mps * rate
        osi.set_vector(base.acceleration, *self._turned(*accel))
        osi.set_yaw(base.orientation_rate, rate)

    def _add_true(self, truth: Any, each: DetectedObject) -> None:
        thing = (truth.stationary_object if _stands(each) else truth.moving_object).add()
        thing.id.value = each.id
        centre = self._placed((each.x_m + self._bumper[0], each.y_m + self._bumper[1]))
        osi.set_box(thing.base, each, centre, wrap_angle(each.heading_rad + self._heading_rad))
        if _stands(each):
            thing.classification.type = "TYPE_OTHER"
            return
        osi.set_kind(thing, each.kind)
        velocity = self._turned(each.vx_mps + self._seen.ego.speed_mps, each.vy_mps)
        osi.set_vector(thing.base.velocity, *velocity)
        osi.set_vector(thing.base.acceleration, *self._turned(*_acceleration(each)))

    def _add_detected(self, data: Any, each: DetectedObject) -> None:
        thing = (data.stationary_object if _stands(each) else data.moving_object).add()
        self._set_header(thing.header, each.id)
        osi.set_box(thing.base, each, (each.x_m, each.y_m), each.heading_rad)
        candidate = thing.candidate.add(probability=1.0)
        if _stands(each):
            candidate.classification.type = "TYPE_OTHER"
            return
        osi.set_kind(candidate, each.kind)
        thing.reference_point = "REFERENCE_POINT_CENTER"
        # OSI's velocity is how fast the position changes, in axes that turn with the ego.
        ego, (ahead, aside) = self._seen.ego, self._bumper
        rate, (ax, ay) = ego.yaw_rate_radps, _acceleration(each)
        vx, vy = each.vx_mps + rate * (each.y_m + aside), each.vy_mps - rate * (each.x_m + ahead)
        osi.set_vector(thing.base.velocity, vx, vy)
        ax -= _forward(ego.accel_mps2, ego.speed_mps)
        osi.set_vector(thing.base.acceleration, ax, ay - ego.speed_mps * rate)

    def _set_header(self, header: Any, id: int) -> None:
        header.tracking_id.value, header.existence_probability = id, 1.0
        header.measurement_state = "MEASUREMENT_STATE_MEASURED"
        header.sensor_id.add(value=SENSOR_ID)


def _stands(each: DetectedObject) -> bool:
    return each.kind == "obstacle" and not each.speed_mps


def _forward(accel_mps2: float, speed_mps: float) -> float:
    return -accel_mps2 if speed_mps < 0 else accel_mps2


def _acceleration(each: DetectedObject) -> Point:
    (sin, cos), accel = sincos(each.heading_rad), _forward(each.accel_mps2, each.speed_mps)
    return accel * cos, accel * sin


def _edges(lane: LaneState) -> tuple[tuple[int, float, str], ...]:
    half_m = 0.5 * lane.width_m
    return (LEFT_ID, half_m, lane.left_marking), (RIGHT_ID, -half_m, lane.right_marking)


def _along(lane: LaneState, left_m: float) -> Iterator[Point]:
    """From the rear axle, a line `left_m` beside the centre of a lane that keeps its curvature."""
    bend, (skew_sin, skew_cos) = lane.curvature_per_m, sincos(lane.heading_rad)
    for s in _LANE_STATIONS_M:
        sin, cos = sincos(bend * s)
        x, y = (sin / bend, (1.0 - cos) / bend) if abs(bend) > _STRAIGHT_PER_M else (s, 0.0)
        x, y = x - left_m * sin, y + left_m * cos - lane.offset_m
        yield x * skew_cos + y * skew_sin, y * skew_cos - x * skew_sin
