"""Trailers. A trailer's axle rolls towards the hitch that pulls it, and never slides."""

from __future__ import annotations

from hermes_evidence.portable import atan2, sincos, wrap_angle
from hermes_sim.engine.storyboard.world import LiveActor, World, scenario_error
from hermes_sim.world.bodies import make_body


def hitch(world: World, tractor: LiveActor, trailer: LiveActor | None) -> None:
    if (old := tractor.trailer) is not None:
        tractor.trailer, old.tractor = None, None
        if old.present:
            world.set_speed(old, 0.0)
            world.join_lane(old)
    if trailer is not None:
        if trailer is world.ego or tractor is trailer or tractor in trailer.train():
            why = "it is the ego" if trailer is world.ego else "it would tow itself"
            raise scenario_error(f"{trailer.name} cannot be towed: {why}", "name another")
        if trailer.tractor is not None:
            trailer.tractor.trailer = None
        tractor.trailer, trailer.tractor = trailer, tractor
        trailer.take_axes(None, longitudinal=True, lateral=True)
        if tractor.present:
            _couple(world, tractor, trailer, straight=not trailer.present)
    world.tractors = [a for a in world.actors.values() if a.trailer and a.tractor is None]
    world.scene_changed = True


def line_up(world: World, tractor: LiveActor) -> None:
    """Put a vehicle's trailers straight behind it, or take them away with it."""
    for trailer in tractor.train():
        if tractor.present:
            _couple(world, tractor, trailer, straight=True)
        trailer.present, tractor = tractor.present, trailer


def pull(tractor: LiveActor, step_s: float) -> None:
    for trailer in tractor.train() if tractor.present else []:
        before = trailer.body
        x, y, heading = _behind(tractor, trailer, straight=False)
        sin, cos = sincos(heading)
        pulled = tractor.body
        swing = pulled.yaw_rate_radps * (tractor.spec.hitch_m or 0.0)
        vx, vy = pulled.vx_mps - swing * pulled.sin, pulled.vy_mps + swing * pulled.cos
        trailer.speed = vx * cos + vy * sin
        trailer.move((x, y, heading, 0.0), step_s, trailer.speed)
        trailer.travelled += abs((x - before.x_m) * cos + (y - before.y_m) * sin)
        tractor = trailer


def _couple(world: World, tractor: LiveActor, trailer: LiveActor, *, straight: bool) -> None:
    x, y, heading = _behind(tractor, trailer, straight=straight)
    trailer.speed = tractor.body.speed_mps
    trailer.body, trailer.present = make_body(x, y, heading, trailer.speed), True
    trailer.stand_as(tractor)
    world.placed[trailer.name] = None


def _behind(
    tractor: LiveActor, trailer: LiveActor, *, straight: bool
) -> tuple[float, float, float]:
    body, hitch_m, coupler_m = tractor.body, tractor.spec.hitch_m, trailer.spec.coupler_m
    hitch_m = tractor.box.rear_m if hitch_m is None else hitch_m
    coupler_m = trailer.box.front_m + 1.0 if coupler_m is None else coupler_m
    x, y = body.x_m + hitch_m * body.cos, body.y_m + hitch_m * body.sin
    heading = body.heading_rad
    if coupler_m and not straight:
        heading = atan2(y - trailer.body.y_m, x - trailer.body.x_m)
    sin, cos = sincos(heading)
    return x - coupler_m * cos, y - coupler_m * sin, wrap_angle(heading)
