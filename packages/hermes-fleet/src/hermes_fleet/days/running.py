"""Run one day, and check its invariants before anyone reads it."""

from __future__ import annotations

from attrs import evolve

from hermes_evidence import HermesError, OperationalError
from hermes_evidence._kit.parallel import sharing_a_worker
from hermes_evidence._kit.plugins import user_code_error
from hermes_fleet.checks.invariants import InvariantError, check_log, check_replay
from hermes_fleet.days.day import Day
from hermes_fleet.engine.simulation import Simulation
from hermes_fleet.events import EventLog
from hermes_fleet.loading.policies import fresh_policies, where_policies_run
from hermes_fleet.loading.scenarios import Scenario, Source, load_scenario, with_code
from hermes_fleet.scenario.periods import clock_time
from hermes_fleet.world.tape import Requests, Tape, draw_tape


def simulate(scenario: Source | Scenario, seed: int = 1, *, replay: bool = False) -> Day:
    """Run one day. It is the day that this seed gives this scenario in any experiment or sweep.

    Args:
        scenario: A Scenario, or anything that `load_scenario` reads.
        seed: Decides every random draw.
        replay: Run it twice, to check that it repeats.

    Returns:
        The day, with its invariants checked.

    Raises:
        hermes_evidence.ConfigurationError: The scenario is not valid.
        hermes_evidence.OperationalError: One of your policies failed.
        InvariantError: A day broke an invariant.
    """
    scenario = load_scenario(scenario)
    with sharing_a_worker():
        (ready,) = with_code({"": scenario}).values()
        day = play(ready, draw_tape([scenario.world], seed), seed, replay=replay)
    # The scenario as it was given, so that running it again reads the policies again.
    return day if ready is scenario else evolve(day, scenario=scenario)


def play(scenario: Scenario, tape: Tape, seed: int, *, replay: bool) -> Day:
    requests = tape.requests(scenario.world)
    job = scenario, requests, seed
    log, refused_order = where_policies_run(scenario.sources, _run, job)
    if replay:
        check_replay(log, where_policies_run(scenario.sources, _run, job)[0])
    try:
        check_log(log, scenario.world, requests.party_size)
    except InvariantError as error:
        cause = f" (a policy's order: {refused_order})" if refused_order else ""
        raise InvariantError(error.number, error.detail + cause) from None
    return Day(scenario, seed, log, requests)


def _run(job: tuple[Scenario, Requests, int]) -> tuple[EventLog, str | None]:
    scenario, requests, seed = job
    with fresh_policies(scenario.settings, scenario.sources, seed) as policies:
        simulation = Simulation(scenario.world, requests, policies, seed)
        try:
            return simulation.run(), simulation.refused_order
        except (Exception, SystemExit) as error:
            if isinstance(error, HermesError) or not scenario.user_policies:
                raise
            raise _policy_failure(error, simulation) from None


def _policy_failure(error: BaseException, simulation: Simulation) -> OperationalError:
    """An error whose traceback starts in the user's own code."""
    frame, ours = error.__traceback__, ("hermes_fleet", "simpy")
    while frame and frame.tb_frame.f_globals.get("__name__", "").partition(".")[0] in ours:
        frame = frame.tb_next
    what = f"a policy failed at {clock_time(simulation.timeline.now)}, seed {simulation.seed}"
    return user_code_error(what, error.with_traceback(frame))
