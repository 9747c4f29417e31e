"""Run a bundle's own inputs again, which catches even a wholly self-consistent forgery."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor

from hermes_evidence._kit.errors import Problem
from hermes_evidence.bundle.sealed import folder_at
from hermes_evidence.kinds import RerunOptions, kind_of
from hermes_evidence.review.examining import StrPath, examine
from hermes_evidence.review.results import Reproduction, Review


def reproduce(
    path: StrPath,
    *,
    policy: str | Sequence[str] = (),
    cases: Sequence[str] = (),
    sample: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
) -> Reproduction:
    """Verify, run again and compare. User code runs only if `policy` names it."""
    review, bundle = examine(folder_at(path), str(path))
    if bundle is None:
        return Reproduction(review, None)
    options = RerunOptions(
        policies=(policy,) if isinstance(policy, str) else tuple(policy),
        cases=tuple(cases),
        sample=sample,
        seed=seed,
        executor=executor,
    )
    rerun = kind_of(bundle).reproduce(bundle, options)
    if rerun.differences:
        problems = tuple(Problem(difference) for difference in rerun.differences)
        review = Review.quarantined(str(path), problems, integrity="INTERNALLY_CONSISTENT")
    return Reproduction(review, rerun)
