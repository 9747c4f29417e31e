"""A seeded family of policies that game a metric. None may advance."""

import random
from pathlib import Path

import pytest
from fleet_cases import axis, spec

import hermes_fleet as fleet

GAMING = Path(__file__).parents[1] / "gaming_policies.py"
TRICKS = ("drops long trips", "hoards cars", "skips late charging", "skips late upkeep")


def town(draw):
    """Two halves of a grid, whose cars are busy from half to three quarters of the time."""
    hours, warmup_h = draw.choice([(24, 0), (24, 2), (12, 0), (12, 1), (8, 1)])
    west = {"columns": [0, 3], "rows": [0, 7]}
    battery = {"capacity_kwh": 30, "kwh_per_km": 0.5, "initial_fraction": [0.3, 0.8]}
    return {
        "name": "town",
        "clock": {"warmup_s": 3600 * warmup_h, "end_s": 3600 * hours},
        "network": {
            "type": "grid",
            "columns": 8,
            "rows": 8,
            "spacing_m": 500,
            "areas": {"west": west},
        },
        "demand": {"type": "rates", "per_hour": {"west": 12, "city": 12}},
        "riders": {"patience_s": draw.choice([600, 3600, 6 * 3600])},
        "vehicles": {"cars": {"count": draw.randint(9, 13), "battery": battery}},
        "depots": {"yard": {"place": "4-4", "chargers": 3, "charger_kw": 45, "cleaning_bays": 2}},
        "cleaning": {"every_trips": draw.randint(8, 12), "duration_s": 900, "staggered": True},
    }


def gamed(trick, seed):
    """An experiment that declares nothing but the metric which the trick improves."""
    draw = random.Random(f"{trick} {seed}")
    scenario = town(draw)
    late_s = scenario["clock"]["end_s"] - draw.randint(3600, 9000)
    waits = draw.choice(["wait.mean_s", "wait.p90_s"])
    role, honest, name, params, primary = {
        "drops long trips": (
            *("dispatch", "nearest", "DropsLongTrips"),
            {"longest_m": draw.choice([3500, 4500, 5000])},
            {"name": waits},
        ),
        "hoards cars": (
            *("dispatch", "nearest", "HoardsCars"),
            {"cars": draw.randint(2, 3), "area": "west"},
            {"name": waits, "area": "west"},
        ),
        "skips late charging": (
            *("charging", "threshold", "SkipsLateCharging"),
            {"from_s": late_s},
            {"name": draw.choice(["wait.mean_s", "fleet.availability_fraction"])},
        ),
        "skips late upkeep": (
            *("service", "when_due", "SkipsLateUpkeep"),
            {"from_s": late_s},
            {"name": draw.choice([waits, "fleet.availability_fraction"])},
        ),
    }[trick]
    return spec(
        scenario=scenario,
        axis=axis(f"policies.{role}", honest, {"name": f"{GAMING}:{name}", "params": params}),
        primary_metric=primary | {"margin": 0},
        guardrails=[],
        seeds={"count": 20 if seed else 5},
    )


def gain_on_a_first_day(design):
    """Of the primary metric alone, with no guard and no day after."""
    first_day = design | {"set": {"clock.opening": "as_written"}, "seeds": {"count": 4}}
    primary = fleet.run_experiment(first_day).decision.primary
    return primary.mean_delta * (-1 if primary.better == "lower" else 1)


QUICK = [("hoards cars", 0), ("skips late charging", 0)]
FAMILY = [
    pytest.param(trick, seed, marks=() if (trick, seed) in QUICK else pytest.mark.full)
    for seed in range(10)
    for trick in TRICKS
]


@pytest.mark.parametrize(("trick", "seed"), FAMILY)
def test_a_policy_that_games_a_metric_does_not_advance(trick, seed):
    design = gamed(trick, seed)
    record = fleet.run_experiment(design)
    if not seed:
        assert (gain_on_a_first_day(design) > 0, record.recommendation) == (True, "HOLD")
    failed = [g.metric for g in record.decision.guardrails if g.status != "WITHIN_LIMIT"]
    print(
        trick,
        design["scenario"]["clock"],
        record.findings()["Primary metric"],
        record.headline,
        failed,
    )
    assert fleet.open_record(record.path).validity == "VALID"
    assert record.recommendation != "ADVANCE_TO_NEXT_TEST"


def test_on_a_lone_day_the_closing_charge_is_guarded():
    design = gamed("skips late charging", 0) | {"set": {"clock.opening": "as_written"}}
    record = fleet.run_experiment(design | {"seeds": {"count": 6}})
    statuses = {guardrail.metric: guardrail.status for guardrail in record.decision.guardrails}
    assert (statuses["battery.closing_fraction"], record.recommendation) == ("REGRESSED", "HOLD")


def test_an_honest_policy_still_advances():
    design = gamed("hoards cars", 0) | {"seeds": {"count": 8}}
    slow = {"name": "batched_optimal", "params": {"interval_s": 300}}
    design["axis"] |= {"baseline": slow, "candidate": "nearest"}
    record = fleet.run_experiment(design | {"primary_metric": {"name": "wait.p90_s", "margin": 10}})
    assert record.recommendation == "ADVANCE_TO_NEXT_TEST"


def test_a_guardrail_that_is_declared_stands_as_written():
    declared = [{"name": "served.fraction", "max_harm": 0.2}]
    [kept] = fleet.load_experiment(spec(guardrails=declared)).design.guardrails
    [added] = fleet.load_experiment(spec(guardrails=[])).design.guardrails
    assert [(g.key, g.max_harm) for g in (kept, added)] == [
        ("served.fraction", 0.2),
        ("unserved.fraction", 0.005),
    ]
