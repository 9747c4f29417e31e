"""What an estimate stores, beside the files that a suite would."""

from __future__ import annotations

from typing import Literal

from attrs import field, frozen

from hermes_adas.failure_rates.statistics import Outcome, Stage
from hermes_evidence._kit.documents import limits

ESTIMATE_KIND = "hermes.failure-rate"
RECORD_FILE = "estimate.json"
DRAWS_FILE = "draws.jsonl"
ROWS_FILE = "cases.jsonl"

DEFAULT_MAX_RUNS = 10_000
MOST_RUNS = 100_000
DEFAULT_PRECISION = 0.2
LEAST_PRECISION = 0.01


@frozen(kw_only=True)
class EstimateRecord:
    """What was asked. With the seed and each run's outcome, it decides every draw.

    `finding` is the one whose failures are counted; without one, contacts are. `run_format` is the
    version of the format that the runs are stored in.
    """

    kind: Literal["hermes.estimate"] = "hermes.estimate"
    schema_version: Literal[1] = 1
    finding: str | None = None
    max_runs: int = field(validator=limits(ge=1, le=MOST_RUNS))
    precision: float = field(validator=limits(ge=LEAST_PRECISION, le=1))
    runs: int = field(validator=limits(ge=1, le=MOST_RUNS))
    run_format: int = field(validator=limits(ge=2))


@frozen(kw_only=True)
class DrawRow:
    """A line of `draws.jsonl`. `margin` is how near a passing run came to failing."""

    case: str
    stage: Stage
    seed: int
    outcome: Outcome
    margin: float | None
