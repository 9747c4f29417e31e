"""One case of a suite as a run, with no need of its controller or of the other cases."""

from __future__ import annotations

import attrs

from hermes_evidence._kit.errors import IncompatibleEvidenceError, UsageError, invalid
from hermes_evidence.bundle import open_bundle
from hermes_evidence.kinds import kind_of
from hermes_sim.runs.rerunning import excuse_difference
from hermes_sim.runs.results import Run, open_run, reviewed, run_writer
from hermes_sim.runs.verifying import Judged
from hermes_sim.suites.evidence.rerunning import jobs_again, select_rows
from hermes_sim.suites.evidence.stored import StoredSuite, full_id
from hermes_sim.suites.execute.jobs import run_case
from hermes_sim.suites.execute.journal import KEEP_MODES
from hermes_sim.suites.plan.planning import StrPath
from hermes_sim.suites.rows import SUITE_KIND
from hermes_sim.trace.files import RUN_KIND, rerooted, trace_files

_AGAIN = "run it again with `hermes suite rebuild`, and name your own policy with --policy"


def stored_suite(path: StrPath) -> StoredSuite:
    """Only its digests are checked."""
    bundle = open_bundle(path)
    kind_of(bundle)  # Refuses a version that this release does not read.
    if (kind := bundle.manifest.evidence_kind) != SUITE_KIND:
        raise UsageError(f"cannot open {path} as a suite", f"it is a {kind}")
    return StoredSuite(bundle)


def opened_case(suite: StoredSuite, name: str) -> Judged:
    what, case = f"cannot open case {full_id(name)}", suite.case(name)
    if case is None:
        raise UsageError(what, "it was an error, so it has no trace", fix=_AGAIN)
    if (judged := case.open()) is None:
        raise IncompatibleEvidenceError(what, case.why_unproved, fix=_AGAIN)
    return judged


def case_as_run(suite: StoredSuite, name: str) -> Run:
    judged = opened_case(suite, name).cross_checked()
    if kept := suite.kept_bundle(full_id(name)):
        return reviewed(kept, judged)
    return attrs.evolve(reviewed(suite.bundle, judged), evidence_kind=RUN_KIND)


def rebuild_case(
    suite: StoredSuite, name: str, policy: str | None, run_id: str | None, root: StrPath
) -> Run:
    """From its actions, unless a policy is named or today's engine cannot vouch for them."""
    run_id = f"{suite.bundle.path.name[:100]}-case-{full_id(name)}" if run_id is None else run_id
    case = suite.case(name)
    with run_writer(root, run_id) as writer:
        judged = case.open() if case and not policy else None
        if judged and not judged.unproved:
            writer.write(trace_files(rerooted(judged.trace)) | judged.assessment.files())
        else:
            writer.write(_run_again(suite, name, policy))
        writer.publish()
    return open_run(writer.path)


def _run_again(suite: StoredSuite, name: str, policy: str | None) -> dict[str, bytes]:
    (row,) = select_rows(suite, [name])
    job = next(jobs_again(suite, {row.case}, [policy] if policy else []))
    outcome = run_case(attrs.evolve(job, keep=frozenset(KEEP_MODES["all"])))
    if row.trace_sha256 not in (None, outcome.row.trace_sha256):
        difference = f"case {row.case} gives another trace root than its row"
        excuse_difference(suite.context, difference)
        raise invalid(difference)
    return outcome.files or {}
