"""Run a scenario's events, and move its actors, one step at a time."""

from __future__ import annotations

import math
from typing import Final, final

from hermes_sim.engine.storyboard.diverting import Diverter
from hermes_sim.engine.storyboard.driver import Driver
from hermes_sim.engine.storyboard.lateral import keep_to_route
from hermes_sim.engine.storyboard.reacting import reacted
from hermes_sim.engine.storyboard.starting import initialise, start_action
from hermes_sim.engine.storyboard.towing import pull
from hermes_sim.engine.storyboard.triggers import HasState, Trigger
from hermes_sim.engine.storyboard.world import LiveActor, Motion, World
from hermes_sim.scenario.conditions import Condition, StateIs
from hermes_sim.scenario.model import Event, find_events, named_events
from hermes_sim.scenario.stage import Stage
from hermes_sim.world.bodies import Body
from hermes_sim.world.clock import time_at

VERSION: Final = 3
_ROUTE_EVERY_STEPS: Final = 10


@final
class _Node(HasState):
    """An event while it runs: standby, then running, then complete or standby again."""

    def __init__(self, board: Storyboard, path: str, event: Event, siblings: list[_Node]) -> None:
        super().__init__()
        self.path, self.event, self._max_runs = path, event, event.max_runs or 1
        self._board, self._siblings = board, siblings
        self._motions: list[Motion] = []
        self.children = board.build(event.events, path)
        self.reset()

    def reset(self) -> None:
        self._runs = 0
        self._updated_at = -1
        self.state = "complete" if self.event.max_runs == 0 else "standby"
        self._arm()

    def _arm(self) -> None:
        when, until = self.event.when, self.event.until
        self.when = self._board.trigger(when)
        self._until = self._board.trigger(until)

    def _mark(self, transition: str, state: str) -> None:
        self.transitions[transition] = self._board.world.step
        self.state = state
        self._board.changed = True

    def list_watched(self, watched: list[_Node]) -> None:
        """Add the nodes at or below this one that can change state by themselves, in order."""
        unfinished = [child for child in self.children if child.state != "complete"]
        passive = self._until is None and not self._repeats and not self._motions
        if self.state == "running" and passive and unfinished:
            for child in unfinished:
                child.list_watched(watched)
        elif self.state != "complete":
            watched.append(self)

    def update(self) -> None:
        """At most once a step, as a trigger must be tested no more often."""
        if self._updated_at != (step := self._board.world.step):
            self._updated_at = step
            self._step()
        elif self.state == "running":
            self._carry_on()

    def _step(self) -> None:
        if self._until is not None and self._until.test():
            if self.state == "running" and self.event.level == "act":
                # A stop trigger is the usual way to end an act, and authors wait for it as its end.
                self._mark("ended", "running")
            self.stop()
            return
        # A repeating event's trigger is tested while it runs too, so that its edges stay true.
        fires = self.when is None or (
            (self.state == "standby" or self._repeats) and self.when.test()
        )
        if self.state == "standby" and not (fires and self._start()):
            return
        self._carry_on()

    def _carry_on(self) -> None:
        unfinished = False
        for child in self.children:
            if child.state != "complete":
                child.update()
                unfinished = unfinished or child.state != "complete"
        for motion in self._motions:
            unfinished = unfinished or not (motion.done or motion.stopped)
        if not unfinished:
            overridden = any(motion.stopped for motion in self._motions)
            self._mark(
                "stopped" if overridden else "ended", "standby" if self._repeats else "complete"
            )

    @property
    def _repeats(self) -> bool:
        return self._runs < self._max_runs

    def _start(self) -> bool:
        running = [node for node in self._siblings if node.state == "running"]
        if running and self.event.priority == "skip":
            self._mark("skipped", "standby")
            return False
        if self.event.priority == "override":
            for node in running:
                node.stop()
        if self._runs:
            for child in self.children:
                child.reset_all()
        self._runs += 1
        self._mark("started", "running")
        if self.event.level == "event":
            self._board.started.append(self.path)
        motions = [start_action(self._board.world, action) for action in self.event.actions]
        self._motions = [motion for motion in motions if motion is not None]
        return True

    def reset_all(self) -> None:
        self.reset()
        for child in self.children:
            child.reset_all()

    def stop(self) -> None:
        for child in self.children:
            if child.state != "complete":
                child.stop()
        for motion in self._motions:
            motion.stopped = not motion.done
            for actor in self._board.world.actors.values():
                actor.release(motion)
        self._mark("stopped", "complete")

    @property
    def waiting(self) -> bool:
        if self.state == "standby":
            return self.when is not None and self.when.waiting
        return self.state == "running" and any(child.waiting for child in self.children)


@final
class Storyboard:
    """Each step: `update()` the events, ask the `driver`, `move_others()`, then `finish_step()`."""

    def __init__(self, stage: Stage, seed: int = 0) -> None:
        scenario = stage.scenario
        self.world = world = World(scenario, stage.network, stage.boxes, seed)
        self.driver = Driver(world, stage.wheelbase_m, stage.vehicle.grip_mps2)
        self.started: list[str] = []
        self.stop_requested = False
        self.changed = True
        self._watched: list[_Node] = []
        self._nodes: dict[str, _Node] = {}
        self._top = self.build(scenario.events, "")
        self._stop = self.trigger(scenario.stop)
        self._actors = list(world.actors.values())
        self._others = self._actors[1:]
        self._moves, self._has_cycles = 0, bool(scenario.signal_controllers)
        self._duration_s = math.inf if scenario.duration_s is None else scenario.duration_s
        self._diverter = Diverter(scenario.diversion, scenario) if scenario.diversion else None
        initialise(world)

    def build(self, events: tuple[Event, ...], parent: str) -> list[_Node]:
        nodes: list[_Node] = []
        for path, event in named_events(events, parent):
            self._nodes[path] = node = _Node(self, path, event, nodes)
            nodes.append(node)
        return nodes

    def trigger(self, condition: Condition | None) -> Trigger | None:
        return None if condition is None else Trigger(self.world, condition, self._find)

    def _find(self, condition: StateIs) -> _Node:
        return self._nodes[
            find_events(self.world.scenario.events, condition.event, condition.level)[0]
        ]

    @property
    def bodies(self) -> tuple[Body | None, ...]:
        """The ego first; None for an actor that is not present."""
        bodies = tuple(actor.body if actor.present else None for actor in self._actors)
        return self._diverter.bodies(self._moves, bodies) if self._diverter else bodies

    @property
    def action_pending(self) -> bool:
        """Whether a triggered event is waiting out its delay, or has yet to show its effect."""
        fresh = any(self._nodes[path].state == "running" for path in self.started)
        return fresh or any(node.waiting for node in self._top)

    def update(self) -> None:
        world = self.world
        if self._has_cycles:
            world.lights.update(world.time_s)
        # While nothing changes, only the nodes that are waiting for something need a look.
        for node in self._watched:
            if self.changed:
                break
            node.update()
        if self.changed:
            for node in self._top:
                if node.state != "complete":
                    node.update()
            self._watched = []
            for node in self._top:
                node.list_watched(self._watched)
            self.changed = False
        if not self.stop_requested:
            timed_out = world.time_s >= self._duration_s - 1e-9
            self.stop_requested = timed_out or (self._stop is not None and self._stop.test())

    def move_others(self) -> None:
        """Move every actor but the ego through the coming step."""
        step_s = self.world.step_s
        self._moves += 1
        self.world.placed.clear()
        self.started.clear()
        # All plan before any moves, so that the order of actors does not matter.
        for actor in self._others:
            if (motion := actor.longitudinal) is not None and actor.present:
                actor.plan = motion.advance(step_s)
            else:
                actor.plan = actor.speed, actor.speed * step_s
            if actor.reactive and actor.present:
                actor.speed = actor.plan[0]
                actor.plan = reacted(self.world, actor, actor.plan[0], actor.plan[1])
        for actor in self._others:
            if actor.present and actor.tractor is None:
                self._move(actor)
        for actor in self.world.tractors:
            if actor is not self.world.ego:
                pull(actor, step_s)

    def _move(self, actor: LiveActor) -> None:
        step_s, body = self.world.step_s, actor.body
        speed, distance = actor.plan
        if not actor.reactive:
            actor.speed = speed
        if actor.lateral is not None:
            actor.lateral.shift(step_s, distance)
        if distance or (actor.lateral is not None and actor.lateral.slides):
            actor.move(actor.path.advance(distance), step_s, speed)
            actor.travelled += abs(distance)
        elif speed or body.speed_mps or body.accel_mps2 or body.yaw_rate_radps:
            actor.move((body.x_m, body.y_m, body.heading_rad, body.slip_rad), step_s, speed)

    def finish_step(self, ego: Body, warning: int) -> None:
        """Take the ego's new state from the simulator, and advance the clock."""
        world = self.world
        actor = world.ego
        actor.travelled += 0.5 * abs(actor.body.speed_mps + ego.speed_mps) * world.step_s
        actor.scripted_travel += actor.scripted_step
        actor.body = ego
        if actor.trailer is not None:
            pull(actor, world.step_s)
        world.warning = warning
        world.step += 1
        world.time_s = time_at(world.step, world.step_s)
        for actor in self._actors:
            if actor.longitudinal is not None:
                actor.settle(actor.longitudinal)
            if actor.lateral is not None:
                actor.settle(actor.lateral)
            if actor.route and not world.step % _ROUTE_EVERY_STEPS:
                keep_to_route(world, actor)
