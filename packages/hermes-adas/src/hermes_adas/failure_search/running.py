"""Run a search, and keep what it found."""

from __future__ import annotations

import importlib.util
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Unpack

from hermes_adas.failure_search.records import Failure, SearchRecord
from hermes_adas.failure_search.results import SearchResult
from hermes_adas.failure_search.space import Axis, Bounds, axes_of, parameters_at
from hermes_adas.failure_search.trials import Judged, TrialJob, run_trial
from hermes_evidence import HermesError, OperationalError, UsageError
from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.encoding import encode_document
from hermes_evidence._kit.parallel import JobFailure, in_order
from hermes_evidence._kit.system import write_new_file
from hermes_evidence.bundle import BundleWriter, new_name
from hermes_evidence.judging import Gate, load_gate
from hermes_sim import RunChoices, Runner, Scenario, run
from hermes_sim.formats import ScenarioSource, Values, open_scenario
from hermes_sim.review import RUN_KIND
from hermes_sim.suites import DEFAULT_CASE_TIMEOUT_S

StrPath = str | os.PathLike[str]

DEFAULT_BUDGET = 100
MAX_BUDGET = 20_000
RECORD_FILE = "search.json"
PLOT_FILE = "boundary.html"


def search(
    scenario: StrPath | ScenarioSource,
    vary: Mapping[str, Bounds],
    *,
    budget: int = DEFAULT_BUDGET,
    parameters: Values | None = None,
    gate: StrPath | Gate | None = None,
    stop_early: bool = False,
    plot: bool = True,
    jobs: int | None = None,
    executor: Executor | None = None,
    case_timeout_s: float | None = DEFAULT_CASE_TIMEOUT_S,
    run_id: str | None = None,
    artifact_root: StrPath = "artifacts",
    progress: Callable[[int, int], None] | None = None,
    **choices: Unpack[RunChoices],
) -> SearchResult:
    """Look for an avoidable hard failure. Other arguments are those of `hermes_sim.run_suite`.

    Args:
        scenario: A scenario file, or the result of `hermes_sim.formats.open_scenario`.
        vary: A range for each parameter, as `"30..80 km/h"` or `(10, 40)`.
        budget: The most runs to make.
        parameters: The nominal values, towards which a failure is shrunk.
        gate: A gate file or a shipped gate's name. The default is `adas`.
        stop_early: End once a failure is shrunk, and map no boundary.
        plot: Also write the boundary's page, if Plotly is installed.
        choices: The arguments of `Runner.load`. The policy is by default the reference controller.

    Returns:
        Every point tried, and a sealed run of each failure.

    Raises:
        HermesError: An input is wrong, no point could be judged, or the result cannot be written.
    """
    from hermes_adas.failure_search.hunting import Hunt

    if not 1 <= budget <= MAX_BUDGET:
        raise UsageError("cannot search", f"the budget runs from 1 to {MAX_BUDGET:,}")
    if isinstance(scenario, str | os.PathLike):
        scenario = open_scenario(scenario, check=False)
    choices.setdefault("policy", "adas")
    fixed, runner, exam = dict(parameters or {}), Runner.load(**choices), load_gate(gate or "adas")
    exam.require_kind(RUN_KIND)
    axes, title = axes_of(scenario, vary, fixed), scenario.build(fixed).name
    name = new_name(f"search-{title}") if run_id is None else run_id
    BundleWriter(artifact_root, name, kind=RUN_KIND).require_writable()
    folder = Path(artifact_root) / name
    with runner.workers(jobs, executor) as (pool, sent):
        track = _Track(scenario, axes, fixed, sent, exam, pool, case_timeout_s)
        if progress:
            track.on_trial = lambda done: progress(done, budget)
        hunt = Hunt(axes, track.evaluate, budget, runner.setup.seed)
        hunt.run(stop_early=stop_early)
    trials = tuple(hunt.trials)
    if not any(trial.outcome in ("pass", "fail", "unavoidable") for trial in trials):
        why = next((t.message for t in trials if t.message), "every point breaks a constraint")
        raise OperationalError(f"none of the {len(trials)} points could be judged", why)
    failures = []
    for number, (finding, (first, shrunk)) in enumerate(hunt.found.items(), 1):
        values = parameters_at(axes, shrunk.values)
        failing = scenario.build(fixed | values)
        run(failing, runner=runner, gate=exam, artifact_root=folder, run_id=f"failure-{number}")
        failures.append(
            Failure(
                finding=finding,
                message=shrunk.message or "",
                first_found=parameters_at(axes, first.values),
                parameters=values,
                bundle=f"failure-{number}",
            )
        )
    stored = SearchRecord(
        scenario=title,
        parameters=fixed,
        axes=axes,
        policy=runner.setup.policy,
        gate=exam.info,
        seed=runner.setup.seed,
        budget=budget,
        runs_to_first_failure=hunt.runs_to_first_failure,
        failures=tuple(failures),
        trials=trials,
    )
    with write_new_file(folder / RECORD_FILE) as stream:
        stream.write(encode_document(to_plain(stored)))
    if not plot or importlib.util.find_spec("plotly") is None:
        return SearchResult(stored, folder)
    result = SearchResult(stored, folder, folder / PLOT_FILE)
    with write_new_file(folder / PLOT_FILE) as stream:
        stream.write(result.plot().to_html(config={"displaylogo": False}).encode())
    return result


class _Track:
    """Turns points into scenarios here, and plays them on the workers."""

    def __init__(
        self,
        source: ScenarioSource,
        axes: Sequence[Axis],
        fixed: Values,
        runner: Runner,
        gate: Gate,
        executor: Executor | None,
        timeout_s: float | None,
    ) -> None:
        self._source, self._axes, self._fixed = source, axes, fixed
        self._runner, self._gate = runner, gate.resolved
        self._executor, self._timeout_s = executor, timeout_s
        self._done = 0
        self.on_trial: Callable[[int], None] = lambda done: None

    def evaluate(self, points: Sequence[Sequence[float]]) -> Iterator[Judged]:
        built = list(map(self._build, points))
        jobs = [TrialJob(s, self._runner, self._gate) for s in built if isinstance(s, Scenario)]
        results = list(in_order(run_trial, jobs, self._executor, timeout_s=self._timeout_s))
        errors = [result.error for result in results if isinstance(result, JobFailure)]
        if not self._done and errors and len(errors) == len(results):
            raise errors[0]  # The controller does not work at all; show its traceback.
        played = iter(results)
        for item in built:
            result = item if isinstance(item, Judged) else next(played)
            self._done += 1
            self.on_trial(self._done)
            yield _not_judged(result.error) if isinstance(result, JobFailure) else result

    def _build(self, point: Sequence[float]) -> Scenario | Judged:
        values = {**self._fixed, **parameters_at(self._axes, point)}
        try:
            admitted = self._source.admit(values) is not None
            return self._source.build(values) if admitted else Judged(outcome="rejected")
        except HermesError as error:
            return _not_judged(error)


def _not_judged(error: HermesError) -> Judged:
    return Judged(outcome="not judged", message=str(error)[:1000].encode(errors="replace").decode())
