"""Exit 0 means that the candidate was tested and passed."""

import json
from pathlib import Path

import pytest
from fleet_cases import POLICIES, axis, spec

import hermes_evidence as evidence
import hermes_fleet as fleet
from hermes_fleet.cli import main

CARS = "vehicles.cars.count"
WIDE = {"name": "wait.p90_s", "margin": 10_000}
UNSERVED = {"name": "unserved.fraction", "max_harm": 1}
NO_BATTERY = {"name": "energy.used_kwh", "max_harm": 1}
UNCHANGED = {"axis": axis(CARS, 8, 9), "primary_metric": WIDE, "guardrails": [UNSERVED]}
NEVER_ASKED = {"axis": axis("policies.charging", "threshold", f"{POLICIES}:NeverCharges")}
CONTROL = UNCHANGED | {"axis": axis(CARS, 8, 8)}
HOLD = {"axis": axis(CARS, 8, 1)}
UNMEASURED = UNCHANGED | {"guardrails": [UNSERVED, NO_BATTERY]}
NO_RIDERS = {
    "set": {"demand.per_hour": {"a": 1e-9}},
    "primary_metric": {"name": "requests.unserved", "margin": 1},
    "guardrails": [],
}


@pytest.mark.parametrize(
    ("changes", "recommendation", "code", "cause"),
    [
        ({}, "ADVANCE_TO_NEXT_TEST", 0, None),
        (UNCHANGED, "NO_RECOMMENDATION", 0, None),
        (CONTROL | {"targets": ["wait.p90_s<=9000"]}, "NO_RECOMMENDATION", 0, None),
        ({"interval": {"method": "bootstrap"}, "seeds": {"count": 20}}, "ADVANCE", 0, None),
        (HOLD, "HOLD", 20, None),
        (CONTROL | {"targets": ["wait.mean_s<=0.1"]}, "HOLD", 20, None),
        (
            {
                "axis": axis("travel.sigma", 0.2, 0.21),
                "primary_metric": WIDE | {"margin": 0},
                "guardrails": [UNSERVED],
            },
            "RUN_MORE",
            10,
            "inconclusive",
        ),
        ({"guardrails": [UNSERVED, NO_BATTERY]}, "RUN_MORE", 10, "not shown to hold"),
        (UNMEASURED, "NO_RECOMMENDATION", 10, "not shown to hold"),
        (CONTROL, "NO_RECOMMENDATION", 10, "changed no event"),
        (NEVER_ASKED | {"targets": ["unserved.fraction<=1"]}, "NO_REC", 10, "changed no event"),
        (NO_RIDERS, "NO_RECOMMENDATION", 10, "met no request"),
        ({"interval": {"method": "bootstrap"}}, "ADVANCE", 10, "bootstrap"),
    ],
)
def test_every_command_exits_by_the_record(changes, recommendation, code, cause):
    Path("spec.json").write_text(json.dumps(spec(**changes)))
    assert main(["experiment", "run", "spec.json", "-j", "1", "--run-id", "it"]) == code
    assert main(["experiment", "inspect", "it"]) == code
    assert main(["experiment", "inspect", "it", "--no-fail-on-hold"]) == 0
    review = evidence.verify("artifacts/it")
    assert review.verdict.startswith(recommendation)
    again = evidence.reproduce("artifacts/it", policy=f"{POLICIES}:NeverCharges", sample=1)
    assert (review.exit_code, again.reproduced, again.exit_code) == (code, True, code)
    doubts = [note for note in review.notes if "has not passed" in note]
    assert [cause in note for note in doubts] == ([True] if cause else [])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (UNCHANGED, UNMEASURED),
        (HOLD, {"axis": axis("policies.dispatch", "nearest", f"{POLICIES}:BreaksOnLateSeeds")}),
    ],
)
def test_a_worse_exit_code_is_a_regression(before, after):
    paths = [fleet.run_experiment(spec(**changes)).path for changes in (before, after)]
    rows = {row["subject"]: row["outcome"] for row in evidence.compare(*paths).to_rows()}
    assert rows["exit code"] == "REGRESSED"


@pytest.mark.parametrize("damaged", ["first/decision.json", "fleet-attempts/000001.json"])
def test_listing_a_damaged_registry_exits_30(damaged):
    fleet.run_experiment(spec(**HOLD), run_id="first")
    assert main(["experiment", "list"]) == 0
    Path("artifacts", damaged).write_text("{}")
    assert main(["experiment", "list"]) == 30
