"""Run a bundle's own inputs again, which catches even a wholly self-consistent forgery."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor

import attrs

from hermes_evidence._kit.errors import Problem
from hermes_evidence.kinds import RerunOptions, kind_of
from hermes_evidence.review.examining import StrPath, examine, review_of
from hermes_evidence.review.results import Reproduction, Review


def reproduce(
    path: StrPath,
    *,
    policy: str | Sequence[str] = (),
    simulator: str | None = None,
    cases: Sequence[str] = (),
    sample: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    jobs: int | None = None,
) -> Reproduction:
    """Verify a bundle, run its own inputs again, and compare the results.

    Args:
        path: The bundle's folder.
        policy: Your own policies that it recorded, each as `file.py:Class`. No other code of yours
            is loaded.
        simulator: Your own vehicle model that it recorded, as `fmu:FILE`.
        cases: The cases of a suite to run.
        sample: How many of a suite's cases, or of an experiment's seeds, to draw and run.
        seed: The seed of that draw.
        executor: Where the runs take place.
        jobs: The most worker processes for verifying it first.

    Returns:
        The reproduction. A mismatch makes its review INVALID_EVIDENCE.

    Raises:
        hermes_evidence.UsageError: There is no such folder, or a policy that it needs was not
            named.
        hermes_evidence.IncompatibleEvidenceError: Its kind cannot be run again, or what made it has
            changed.
        hermes_evidence.OperationalError: It cannot be read, or a run failed.
    """
    review, bundle = examine(path, jobs=jobs)
    if bundle is None:
        return Reproduction(review, None)
    options = RerunOptions(
        policies=(policy,) if isinstance(policy, str) else tuple(policy),
        simulator=simulator,
        cases=tuple(cases),
        sample=sample,
        seed=seed,
        executor=executor,
    )
    rerun = kind_of(bundle).reproduce(bundle, options)
    if rerun.differences:
        problems = tuple(Problem(difference) for difference in rerun.differences)
        review = Review.quarantined(str(path), problems, integrity="INTERNALLY_CONSISTENT")
    elif review.unproved and rerun.proves:
        review = attrs.evolve(review_of(bundle, rerun.proves), bundle=review.bundle)
    return Reproduction(review, rerun)
