import pytest
from fleet_cases import BUSY, POLICIES, axis, line, line_data, spec

import hermes_fleet as fleet
from hermes_evidence import ConfigurationError, UsageError
from hermes_fleet import shipped
from hermes_fleet.experiments import replication
from hermes_fleet.world.tape import draw_tape

UNSERVED = {"name": "unserved.fraction", "max_harm": 0.02}


def run(**changes):
    return fleet.run_experiment(spec(**changes))


def test_a_clear_gain_advances_and_each_pair_is_the_day_that_simulate_gives():
    record = run()
    assert (record.validity, record.headline) == ("VALID", "IMPROVED, ADVANCE_TO_NEXT_TEST")
    pair = record.to_rows()[3]
    for arm, scenario in record.experiment.arms.items():
        assert fleet.simulate(scenario, pair["seed"]).metric("wait.p90_s") == pair[arm]
    replications = record.results.replications
    assert len({r.tape_digest for r in replications}) == 6
    assert all(len({run.requests_digest for run in r.arms.values()}) == 1 for r in replications)


def test_higher_can_be_better():
    primary = {"name": "served.fraction", "margin": 0.01}
    assert run(primary_metric=primary).outcome == "IMPROVED"
    assert (
        run(primary_metric=primary, axis=axis("vehicles.cars.count", 8, 2)).outcome == "REGRESSED"
    )
    idle = {"name": "fleet.utilization_fraction", "better": "higher", "max_harm": 0.1}
    assert run(guardrails=[UNSERVED, idle]).headline == "IMPROVED, HOLD"


def test_the_declared_interval_method_decides():
    primary = run(interval={"method": "bootstrap"}).decision.primary
    assert (primary.ci_low, primary.ci_high) == primary.intervals["bootstrap"]
    assert primary.intervals["bootstrap"] != primary.intervals["paired_t"]


def test_stranding_riders_shortens_waits_and_is_held():
    record = run(axis=axis("riders.patience_s", 1200, 30), set={"vehicles.cars.count": 3})
    assert record.headline == "IMPROVED, HOLD"


def test_tripled_demand_reaches_the_world():
    record = run(axis=axis("demand.scale", 1, 3, demand=True), set={"vehicles.cars.count": 5})
    assert record.outcome == "REGRESSED"
    [totals] = [row for row in record.metric_rows() if row["metric"] == "requests.total"]
    assert totals["candidate"] / totals["baseline"] == pytest.approx(3, rel=0.15)


def test_an_axis_leaves_the_tape_alone():
    tapes = {
        run(axis=change).decision.tape_digest
        for change in (axis("travel.sigma", 0, 1), axis("riders.patience_s", 5, 50), spec()["axis"])
    }
    assert len(tapes) == 1


def test_an_axis_that_leaks_into_the_requests_is_not_comparable(monkeypatch):
    def leaky(scenario, tape, *rest, replay):
        own_tape = draw_tape([scenario.world], len(scenario.world.vehicles))
        return run_day(scenario, own_tape, *rest, replay=False)

    run_day = replication.run_day
    monkeypatch.setattr(replication, "run_day", leaky)
    assert run().headline == "INVALID_EXPERIMENT, NOT_COMPARABLE"


def test_an_axis_that_changed_nothing_is_reported():
    record = run(axis=axis("riders.patience_s", "1 d", "2 d"))
    assert (record.outcome, record.axis_changed_nothing) == ("UNCHANGED", True)
    assert "The axis changed nothing" in record.to_text()
    assert not run().axis_changed_nothing


def test_a_guardrail_with_nothing_to_measure_blocks_advancing():
    record = run(guardrails=[UNSERVED, {"name": "charger.queue_p90_s", "max_harm": 60}])
    assert record.headline == "IMPROVED, RUN_MORE_EXPERIMENTS"
    assert [g.status for g in record.decision.guardrails] == ["WITHIN_LIMIT", "NOT_AVAILABLE"]
    assert "charger.queue_p90_s had nothing to measure" in record.to_text()


def test_a_primary_metric_that_one_seed_lacks_is_not_averaged_over_the_rest():
    record = run(primary_metric={"name": "wait.p90_s", "end_s": 100, "margin": 1})
    assert (record.headline, record.outcome) == ("INVALID_EXPERIMENT, NOT_COMPARABLE", None)


def test_a_missed_target_holds_an_improvement():
    assert run(targets=["wait.p90_s<=5"]).headline == "IMPROVED, HOLD"


def test_a_breach_on_a_later_seed_leaves_no_partial_result():
    breaks = axis("policies.dispatch", "nearest", f"{POLICIES}:BreaksOnLateSeeds")
    assert "on settling day" in run(axis=breaks).decision.failure.message
    record = run(axis=breaks, set={"clock.opening": "as_written"})
    failure = record.decision.failure
    assert (failure.reason, failure.invariant, failure.arm) == (
        "INVARIANT_VIOLATION",
        10,
        "candidate",
    )
    assert failure.seed > 1
    assert record.results.replications == ()
    assert (record.outcome, record.recommendation, record.decision.primary) == (None, None, None)
    assert record.to_rows() == record.metric_rows() == []


def test_repeat_runs_that_differ_are_caught_on_the_first_seed():
    change = axis("policies.dispatch", "nearest", f"{POLICIES}:Unseeded")
    failure = run(axis=change, scenario=line_data(BUSY)).decision.failure
    assert (failure.reason, failure.seed) == ("REPLICATION_MISMATCH", 1)


def test_a_fixed_trace_is_labelled():
    assert run().decision.demand == "DRAWN_PER_SEED"
    record = run(set={"demand.fixed_seed": 7})
    assert record.decision.demand == "FIXED_TRACE"
    assert "one fixed trace" in record.to_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"axis": axis("demand.scale", 1, 3)}, "declare it with `demand: true`"),
        ({"axis": axis("clock.end_s", 3600, 7200)}, "different horizons"),
        ({"axis": axis("clock.warmup_s", 0, 600)}, "different horizons"),
        ({"axis": axis("demand.fixed_seed", 1, 2, demand=True)}, "thinned from one tape"),
        ({"axis": axis("vehicles.cars.count", 2, -1)}, "axis.candidate: .*-1 is out of range"),
        ({"axis": axis("vehicles.cars.count", 2.5, 3)}, "axis.baseline: .*expected a whole number"),
        ({"axis": axis("vehicles.car.count", 2, 3)}, "did you mean 'vehicles.cars.count'"),
        ({"seeds": [1, 2, 2]}, "seed 2 is listed 2 times"),
        ({"seeds": [1]}, "list 2 to 2000"),
        ({"explored_seeds": [6]}, "seed 6 was already used to explore"),
        ({"axis": axis("clock", {"end_s": 99}, {"end_s": 99})}, "changes how the fleet opens"),
        ({"decided_by": "targets"}, "there are no targets"),
        ({"targets": ["wait.p90_s<=3 on 120% of days"]}, "no share of days"),
        ({"guardrails": [UNSERVED, UNSERVED]}, "guarded twice"),
        ({"guardrails": [UNSERVED | {"area": "z"}]}, r"guardrails\[0\].area: there is no area"),
        ({"guardrails": [UNSERVED | {"better": "higher"}]}, "lower is better"),
        ({"primary_metric": {"name": "requests.total", "margin": 1}}, "add `better: lower`"),
        ({"targets": ["wait.p95_s<=3"]}, r"targets\[0\]: .*not a registered fleet metric"),
    ],
)
def test_a_spec_that_could_mislead_is_refused(changes, message):
    with pytest.raises(ConfigurationError, match=message):
        fleet.load_experiment(spec(**changes))


def test_an_axis_can_add_a_disruption_to_a_scenario_object():
    slowed = {"type": "roads_slowed", "start_s": 0, "end_s": "2 h", "factor": 3}
    scenario = line({"vehicles.cars.count": 9})
    assert (
        run(scenario=scenario, axis=axis("disruptions.rain", None, slowed)).outcome == "REGRESSED"
    )
    with pytest.raises(ConfigurationError, match="unknown key"):
        scenario.with_values({"servise": None})


def test_a_surge_hidden_among_the_disruptions_is_a_demand_axis():
    surge = {"type": "demand_surge", "start_s": 0, "end_s": 60, "factor": 2}
    with pytest.raises(ConfigurationError, match="the axis changes the demand"):
        fleet.load_experiment(spec(axis=axis("disruptions", {}, {"match": surge})))


def test_the_defaults_are_thirty_seeds_and_a_paired_t_interval():
    experiment = fleet.load_experiment({k: v for k, v in spec().items() if k != "seeds"})
    assert (len(experiment.seeds), experiment.design.interval.method) == (30, "paired_t")


@pytest.mark.parametrize(
    "path",
    [p for p in sorted(shipped.EXPERIMENTS.glob("**/*.yaml")) if p.parent != shipped.PRESETS],
    ids=lambda p: p.stem,
)
def test_shipped_experiments_are_valid_unless_they_say_otherwise(path):
    if path.stem.startswith("invalid"):
        with pytest.raises(ConfigurationError, match=r"primary_metric\.name"):
            fleet.load_experiment(path)
    else:
        experiment = fleet.load_experiment(path)
        assert len(experiment.validate().spec_digest) == 64
        assert len(experiment.warnings) == (path.stem == "fleet-001-nominal")


def test_power_uses_other_seeds_and_asks_for_more_when_the_effect_is_small():
    seeds = [1, 9_000_001, 9_000_003]
    clear = fleet.estimate_power(spec(seeds=seeds), pilot_seeds=5)
    assert len(set(clear.pilot_seeds) - set(seeds)) == 5
    faint = fleet.estimate_power(spec(seeds=seeds), pilot_seeds=5, effect=-40)
    assert [need.to_show for need in faint.needs] == ["IMPROVED", "WITHIN_LIMIT"]
    assert clear.seeds_needed < faint.seeds_needed < faint.needs[0].cautious_seeds
    assert fleet.list_attempts().to_rows() == []


def test_a_sweep_finds_the_smallest_fleet_and_its_draft_confirms_it(tmp_path):
    found = fleet.sweep(line(), {"vehicles.cars.count": [1, 2, 12, 20]}, targets="wait.p90_s<=320")
    assert found.choice.values == {"vehicles.cars.count": 12}
    assert found.metrics == ["wait.p90_s", "unserved.fraction"]
    waits = [fleet.simulate(found.scenario, seed).metric("wait.p90_s") for seed in found.seeds]
    assert found.cells[0].estimates["wait.p90_s"].mean == pytest.approx(sum(waits) / 20)
    found.export(tmp_path / "sweep")
    record = fleet.run_experiment(tmp_path / "sweep/confirm.yaml")
    assert not set(record.experiment.seeds) & set(found.seeds)
    assert (record.experiment.design.axis.baseline, record.decision.targets[0].status) == (2, "MET")
    assert record.recommendation == "ADVANCE_TO_NEXT_TEST"


def test_a_draft_finds_its_trace_and_policy_from_its_own_folder(tmp_path):
    (tmp_path / "trips.csv").write_text("time_s,origin,destination\n5,a,b\n")
    (tmp_path / "mine.py").write_bytes(POLICIES.read_bytes())
    values = {
        "demand": {"type": "trace", "file": "trips.csv"},
        "policies.dispatch": "mine.py:Seeded",
    }
    found = fleet.sweep(line(values), {"demand.scale": [1, 2]}, targets="served.fraction>=0.9")
    found.export("deep/down")
    assert str(tmp_path) not in (tmp_path / "deep/down/confirm.yaml").read_text()
    assert fleet.run_experiment("deep/down/confirm.yaml").validity == "VALID"


def test_a_sweep_strands_riders_only_if_told_to_and_owns_up_to_having_no_answer():
    vary, wait = {"riders.patience_s": [600, 0]}, "wait.p90_s<=400"
    assert fleet.sweep(line(), vary, targets=wait, seeds=3).choice is None
    found = fleet.sweep(line(), vary, targets=[wait, "unserved.fraction<=1"], seeds=3)
    assert found.choice.values == {"riders.patience_s": 0}
    assert "% of requests (no car " in found.notes[0]
    hopeless = fleet.sweep(
        line(), {"vehicles.cars.count": [1, 2]}, targets="wait.p90_s<=1", seeds=2
    )
    assert (hopeless.choice, hopeless.draft()) == (None, None)


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({"clock.end_s": [3600, 7200]}, "different horizons"),
        ({"vehicles.cars.count": [2, 2]}, "each once"),
        ({"vehicles.cars.count": range(1, 10**9)}, "too large"),
    ],
)
def test_a_bad_grid_is_refused(vary, message):
    with pytest.raises(UsageError, match=message):
        fleet.sweep(line(), vary)


def test_results_show_users_text_as_text_in_notebooks_and_figures():
    scenario = line_data({"name": "<b>town</b>"})
    record = run(name="<b>x</b>", question="<script>?", scenario=scenario)
    day, found = (
        fleet.simulate(scenario),
        fleet.sweep(scenario, {"riders.patience_s": [1, 2]}, seeds=2),
    )
    for result in (record, record.experiment, day, day.scenario, found, fleet.list_attempts()):
        assert "&lt;b&gt;" in result._repr_html_()
        assert "<b>" not in result._repr_html_()
    for result in (record, day, found):
        assert "&lt;b&gt;" in result.plot().layout.title.text
    assert list(record.plot().data[0].x) == [row["delta"] for row in record.to_rows()]
