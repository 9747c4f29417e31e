"""Choose a part of a log, and write it as a scenario."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import attrs
from attrs import field, frozen

from hermes_evidence import UsageError
from hermes_evidence._kit.tables import html_table, printable, text_table
from hermes_sim.drives.moments import CriticalMoment, critical_moments
from hermes_sim.drives.outputs import write_output
from hermes_sim.drives.results import imported_from
from hermes_sim.drives.scenarios import Driver, scenario_of
from hermes_sim.drives.sources import StrPath
from hermes_sim.formats.logs.maps import LogMap
from hermes_sim.scenario import dump_scenario
from hermes_sim.scenario.model import Scenario
from hermes_sim.trace.setup import DEFAULT_MAX_TIME_S

MAX_SCENARIO_S = DEFAULT_MAX_TIME_S - 10


@frozen(kw_only=True)
class LoggedScenario:
    """A log's critical `moments` and, unless they were only listed, a `scenario` at `path`."""

    moments: tuple[CriticalMoment, ...]
    duration_s: float
    scenario: Scenario | None = field(default=None, repr=False)
    path: Path | None = None

    def to_rows(self) -> list[dict[str, Any]]:
        return [attrs.asdict(moment) for moment in self.moments]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "hermes.logged-scenario",
            "schema_version": 1,
            "scenario": self.path and str(self.path),
            "assumed": list(self.scenario.assumed or ()) if self.scenario else [],
            "log_duration_s": self.duration_s,
            "moments": self.to_rows(),
        }

    def to_text(self) -> str:
        lines = [self._headline(), *([text_table(self.to_rows())] if self.moments else [])]
        if self.scenario is None:
            ending = ["Choose a part with --moment N, or with --from and --to."]
        else:
            what = f"{self.scenario.description} It lasts {self.scenario.duration_s:g} s."
            ending = [f"Wrote {self.path}", what, *(self.scenario.assumed or ())]
        return "\n".join([*lines, "", *map(printable, ending)])

    def _repr_html_(self) -> str:
        return html_table(self.to_rows(), self._headline())

    def _headline(self) -> str:
        return f"Critical moments in {self.duration_s:g} s of log: {len(self.moments) or 'none'}"


def make_scenario(
    log: StrPath,
    out: StrPath | None = None,
    *,
    moment: int | None = None,
    from_s: float | None = None,
    to_s: float | None = None,
    driver: Driver = "hold",
    list_only: bool = False,
    replace: bool = False,
    ego: str | int | None = None,
    map: StrPath | LogMap | None = None,
    road: StrPath | None = None,
) -> LoggedScenario:
    """Write a scenario in which the others replay, and list the log's critical moments.

    Args:
        log: A log, or the bundle of one.
        out: The YAML file. By default it is named after the log, in the working folder.
        moment: The number of a critical moment, whose window is taken.
        from_s: Where to begin, in seconds from the log's start.
        to_s: Where to end. With no window, the whole log is taken; if it is too long, none is.
        driver: With `hold`, the ego's driver leaves out the logged braking. With `replay`, not.
        list_only: Whether to write nothing.
        replace: Whether a file at `out` may be replaced.
        ego: As for `judge_log`, like `map` and `road`.

    Returns:
        The moments, and the scenario.

    Raises:
        HermesError: The log cannot be read, or that part of it cannot be replayed.
    """
    what, windowed = "cannot make a scenario", (from_s, to_s) != (None, None)
    if moment is not None and windowed:
        raise UsageError(
            what, "a moment has its own window", fix="use --moment, or --from and --to"
        )
    own: Any = {} if Path(log).is_dir() else {"from_s": from_s, "to_s": to_s}
    imported = imported_from(log, ego=ego, map=map, road=road, **own)
    trace, start_s = imported.trace, imported.trace.log.start_s
    moments, end_s = critical_moments(trace, start_s), start_s + trace.steps[-1].time_s
    listed = LoggedScenario(moments=moments, duration_s=trace.steps[-1].time_s)
    if moment is not None:
        if not 1 <= moment <= len(moments):
            raise UsageError(what, f"the log has no moment {moment}", fix="see them with --list")
        from_s, to_s = moments[moment - 1].from_s, moments[moment - 1].to_s
    since_s, until_s = max(from_s or 0.0, start_s), end_s if to_s is None else min(to_s, end_s)
    if list_only or (until_s - since_s > MAX_SCENARIO_S and not windowed):
        return listed
    if not 0 < until_s - since_s <= MAX_SCENARIO_S:
        fix = f"choose up to {MAX_SCENARIO_S:g} s between {start_s:g} s and {end_s:g} s"
        raise UsageError(what, "that part is empty or too long", fix=fix)
    first, last = (trace.log.steps_in(time_s - start_s) for time_s in (since_s, until_s))
    name = re.sub(r"[^a-z0-9]+", "-", Path(imported.source.name).stem.lower()).strip("-") or "log"
    digest = imported.source.sha256
    scenario = scenario_of(trace, first, last + 1, name=name, log_sha256=digest, driver=driver)
    path = write_output(out or f"{name}.scenario.yaml", dump_scenario(scenario), replace=replace)
    return attrs.evolve(listed, scenario=scenario, path=path)
