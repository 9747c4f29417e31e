"""A stretch of a trace as a scenario of its own. Only the road is taken from the original."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from hermes_adas.oracle.motion import Counterfactuals
from hermes_evidence.portable import hypot, wrap_angle
from hermes_sim import Faults, Scenario, Step, Trace
from hermes_sim.scenario import MAX_ACTORS, Actor, Event, actions, positions, time_at
from hermes_sim.scenario.actions import ScenarioAction
from hermes_sim.scenario.conditions import TimeIs
from hermes_sim.scenario.faults import GhostObject, Window, combine
from hermes_sim.world import Body

# Actors are scripted this long past the end, which is as far as the oracle looks ahead.
_AFTERMATH_S = 8.0
_PLACE_TOLERANCE_M = 0.005
_HEADING_TOLERANCE_RAD = 0.002
_SPEED_TOLERANCE_MPS = 0.005
_IN_LANE_M = 0.05


class _Stint(NamedTuple):
    """An actor's states from step `first`, with no jump, absence or change of direction."""

    first: int
    bodies: list[Body]


def reconstruct(trace: Trace, start: int, end: int, *, name: str, description: str) -> Scenario:
    """Time 0 is step `start`. Past the trace's last step, actors carry on as they were."""
    stage, source, world = trace.stage, trace.stage.scenario, Counterfactuals(trace)
    step_s, last = source.step_s, end + world.steps_in(_AFTERMATH_S)
    steps = trace.steps[start : last + 1]
    ego = attrs.evolve(
        _placed(source.actors[source.ego], steps[0].ego),
        box=stage.boxes[0],
        wheelbase_m=stage.wheelbase_m,
    )
    actors = {source.ego: ego}
    timeline: dict[int, list[ScenarioAction]] = {0: list(_ego_script(source.ego, steps, step_s))}
    for offset, action in (*_handovers(steps), *_scene_changes(trace, steps)):
        timeline.setdefault(offset, []).append(action)
    for index, actor in enumerate(stage.names[1:], 1):
        track = list(map(world.hindsight(index), range(start, last + 1)))
        jumps = {step.number - start for step in steps if actor in step.placed}
        for first, bodies in _stints(track, jumps):
            spec = source.actors[actor]
            actors.setdefault(actor, _placed(spec, None if first else bodies[0]))
            script = timeline.setdefault(first, [])
            if first:
                script.append(actions.Teleport(actor=actor, position=_position(bodies[0])))
                script.append(actions.SetSpeed(actor=actor, to_mps=_speed(bodies[0])))
            script += _replay(actor, bodies, step_s)
            if (after := first + len(bodies)) < len(track) and track[after] is None:
                timeline.setdefault(after, []).append(actions.Remove(actor=actor))
    return Scenario(
        name=name,
        description=description,
        step_s=step_s,
        duration_s=time_at(end - start, step_s),
        ego=source.ego,
        friction_scale=source.friction_scale,
        actors=actors,
        init=tuple(timeline.pop(0)),
        events=tuple(
            Event(
                when=TimeIs(value_s=time_at(offset, step_s)),
                optional=offset > end - start or None,  # The aftermath need not be reached.
                actions=tuple(script),
            )
            for offset, script in sorted(timeline.items())
        ),
        requirements=source.requirements,
        domain=source.domain,
        faults=_faults(trace, trace.steps[start : end + 1]),
        road=source.road,
        road_map=source.road_map,
    )


def _position(body: Body) -> positions.WorldPosition:
    return positions.WorldPosition(
        x_m=round(body.x_m, 4), y_m=round(body.y_m, 4), heading_rad=round(body.heading_rad, 6)
    )


def _speed(body: Body) -> float:
    return round(body.speed_mps, 5)


def _placed(spec: Actor, body: Body | None) -> Actor:
    return attrs.evolve(
        spec,
        position=_position(body) if body else None,
        speed_mps=_speed(body) if body else None,
        lane=None,
        s_m=None,
        gap_m=None,
        offset_m=None,
        heading_rad=None,
        trailer=None,
        reactive=None,
    )


def _scene_changes(trace: Trace, steps: Sequence[Step]) -> Iterator[tuple[int, ScenarioAction]]:
    """Lights, friction and hidden actors, as they were."""
    roads = trace.stage.network.description.roads
    on_map = {signal.id for road in roads for signal in road.signals or ()}
    lights: dict[str, str] = {}
    hidden: tuple[int, ...] = ()
    friction = None
    for offset, scene in enumerate(step.scene for step in steps):
        for signal, colour in (dict.fromkeys(lights, "off") | dict(scene.lights)).items():
            if lights.get(signal, "off") != colour and signal in on_map:
                yield offset, actions.SetSignal(signal=signal, state=colour)
        for id in sorted({*hidden} ^ {*scene.hidden}):
            if any(step.bodies[id] and id not in step.scene.apart for step in steps):
                yield offset, actions.SetVisibility(actor=trace.names[id], sensors=id in hidden)
        if scene.friction_scale != friction:
            scale = scene.friction_scale or trace.stage.scenario.friction_scale
            yield offset, actions.SetEnvironment(friction_scale=scale)
        lights, hidden, friction = dict(scene.lights), scene.hidden, scene.friction_scale


def _stints(track: Sequence[Body | None], jumps: set[int]) -> list[_Stint]:
    stints: list[_Stint] = []
    for offset, (before, body) in enumerate(itertools.pairwise([None, *track])):
        if body is None:
            continue
        if before is None or offset in jumps or (before.speed_mps < 0) != (body.speed_mps < 0):
            stints.append(_Stint(offset, []))
        stints[-1].bodies.append(body)
    return stints


def knots(xs: Sequence[float], *channels: tuple[Sequence[float], float]) -> list[int]:
    """Indices between which each channel is linear in `xs` within its tolerance.

    By Douglas and Peucker's method. `xs` must increase.
    """
    kept, spans = {0, len(xs) - 1}, [(0, len(xs) - 1)]
    while spans:
        a, b = spans.pop()
        errors = (
            (abs(ys[a] + (ys[b] - ys[a]) * (xs[n] - xs[a]) / (xs[b] - xs[a]) - ys[n]) / most, n)
            for n in range(a + 1, b)
            for ys, most in channels
        )
        worst, middle = max(errors, default=(0.0, a))
        if worst > 1:
            kept.add(middle)
            spans += [(a, middle), (middle, b)]
    return sorted(kept)


def _path(bodies: Sequence[Body]) -> tuple[list[Body], list[float], list[float]]:
    """The states in which it had moved, the distance to each, and the heading without wraps."""
    moved, distances, headings = [bodies[0]], [0.0], [bodies[0].heading_rad]
    for body in bodies:
        if (stride := hypot(body.x_m - moved[-1].x_m, body.y_m - moved[-1].y_m)) > 1e-3:
            headings.append(headings[-1] + wrap_angle(body.heading_rad - moved[-1].heading_rad))
            distances.append(distances[-1] + stride)
            moved.append(body)
    return moved, distances, headings


def _profile(actor: str, speeds: Sequence[float], step_s: float) -> Iterator[ScenarioAction]:
    if max(speeds) - min(speeds) <= _SPEED_TOLERANCE_MPS:
        return
    kept = knots(range(len(speeds)), (speeds, _SPEED_TOLERANCE_MPS))
    entries = (
        actions.SpeedEntry(speed_mps=round(speeds[b], 5), after_s=time_at(b - a, step_s))
        for a, b in itertools.pairwise(kept)
    )
    yield actions.SpeedProfile(actor=actor, entries=tuple(entries))


def _replay(actor: str, bodies: Sequence[Body], step_s: float) -> Iterator[ScenarioAction]:
    moved, distances, headings = _path(bodies)
    if len(moved) > 1:
        kept = knots(
            distances,
            ([body.x_m for body in moved], _PLACE_TOLERANCE_M),
            ([body.y_m for body in moved], _PLACE_TOLERANCE_M),
            (headings, 5 * _HEADING_TOLERANCE_RAD),
        )
        vertices = tuple(positions.Vertex(position=_position(moved[n])) for n in kept)
        line = positions.Polyline(vertices=vertices)
        yield actions.FollowTrajectory(actor=actor, trajectory=line)
    yield from _profile(actor, [body.speed_mps for body in bodies], step_s)


def _ego_script(ego: str, steps: Sequence[Step], step_s: float) -> Iterator[ScenarioAction]:
    """The driver's path and speed. What the controller did to the pedals is left out."""
    moved, distances, headings = _path([step.ego for step in steps])
    if len(moved) > 1 and not _keeps_lane(steps) and steps[0].ego.speed_mps >= 0:
        # Arcs, not a polyline: the driver steers by the curvature of its path.
        arcs = [
            (
                distances[b] - distances[a],
                (headings[b] - headings[a]) / (distances[b] - distances[a]),
            )
            for a, b in itertools.pairwise(knots(distances, (headings, _HEADING_TOLERANCE_RAD)))
        ]
        segments = tuple(
            positions.ClothoidSegment(
                length_m=round(length, 4),
                curvature_per_m=round(curvature, 7),
                start=None if number else _position(moved[0]),
            )
            for number, (length, curvature) in enumerate(arcs)
        )
        path = positions.ClothoidSpline(segments=segments)
        yield actions.FollowTrajectory(actor=ego, trajectory=path)
    speeds = [step.raw.driver.set_speed_mps for step in steps]
    if steps[0].executed.accel_mps2 is not None:
        speeds[0] = steps[0].ego.speed_mps  # Under cruise control it may be below its set speed.
    yield from _profile(ego, speeds, step_s)


def _keeps_lane(steps: Sequence[Step]) -> bool:
    places = [step.place for step in steps]
    offsets = [place.lane.offset_m for place in places if place and place.lane]
    lanes = {(place.road, place.lane_id) for place in places if place}
    return (
        len(offsets) == len(steps) and len(lanes) == 1 and max(offsets) - min(offsets) < _IN_LANE_M
    )


def _handovers(steps: Sequence[Step]) -> Iterator[tuple[int, ScenarioAction]]:
    engaged, overriding = (True, True), (False, False)
    for offset, step in enumerate(steps):
        driver = step.raw.driver
        if (now := (driver.longitudinal_engaged, driver.lateral_engaged)) != engaged:
            engaged = now
            yield offset, actions.Engage(longitudinal=now[0], lateral=now[1])
        if (now := (driver.pedal_override, driver.steering_override)) != overriding:
            overriding = now
            pedals, steering = now
            yield (
                offset,
                actions.SetDriver(
                    pedals="override" if pedals else "scripted",
                    steering="override" if steering else "scripted",
                ),
            )


def _faults(trace: Trace, steps: Sequence[Step]) -> Faults | None:
    """Those that acted in these steps, on the new clock. One that never fired would fail."""
    faults = combine(trace.stage.scenario.faults, trace.setup.faults)
    fired = {name for step in steps for name in step.faults}
    if faults is None or not fired:
        return None
    kept: dict[str, Any] = {}
    for name, value in attrs.asdict(faults, recurse=False).items():
        if isinstance(value, tuple):
            active = [(n, window) for n, window in enumerate(value) if f"{name}[{n}]" in fired]
            kept[name] = tuple(_shifted(window, n, steps[0]) for n, window in active) or None
        elif name in fired:
            kept[name] = value
    return Faults(**kept)


def _shifted(window: Window, index: int, first: Step) -> Window:
    spent = max(first.time_s - window.start_s, 0.0)
    if isinstance(window, GhostObject):
        gaps = (seen.gap_m for seen in first.observation.objects if seen.id == MAX_ACTORS + index)
        window = attrs.evolve(window, gap_m=max(round(next(gaps, window.gap_m), 4), 0.0))
    return attrs.evolve(
        window,
        start_s=round(max(window.start_s - first.time_s, 0.0), 6),
        duration_s=window.duration_s and round(window.duration_s - spent, 9),
    )
