"""Draft a regression case that starts just before a run's failure."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TypedDict, Unpack

import attrs

from hermes_adas.failure_triage.categories import ABOUT_THE_TEST
from hermes_adas.failure_triage.records import open_evidence
from hermes_adas.oracle.threats import analyse
from hermes_adas.regression.reconstruction import reconstruct
from hermes_adas.regression.records import (
    DEFAULT_GATE,
    DEFAULT_REGRESSIONS,
    VALIDATION_FILE,
    Draft,
    StrPath,
    Validation,
    attachments_of,
)
from hermes_adas.regression.validation import Validator, unmet_hard
from hermes_evidence import Finding, HermesError, Status, UsageError
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import encode_document
from hermes_evidence._kit.layout import SEAL
from hermes_evidence._kit.system import write_new_file
from hermes_evidence.judging import Gate, load_gate
from hermes_sim import Run, Runner, Scenario, Trace
from hermes_sim.formats import parse_scenario
from hermes_sim.judging import judge
from hermes_sim.policies import ConfigLike, PolicyLike
from hermes_sim.review import RECORDED_KIND, RUN_KIND, trace_of
from hermes_sim.scenario import dump_scenario

# A controller with memory may need a longer approach to fail again, or the control to pass.
_LEAD_INS_S = (2.0, 4.0, 8.0, 16.0)
_AFTER_IMPACT_S = 1.5
_AFTER_FAILURE_S = 4.0


class Choices(TypedDict, total=False):
    """`policy` names the run's controller again, since code that a bundle names is never run.

    `control` is a controller without the defect, by default the reference. `regressions` is the
    folder of existing cases.
    """

    policy: str | None
    control: PolicyLike
    control_config: ConfigLike
    gate: StrPath | Gate | None
    regressions: StrPath
    artifact_root: StrPath


def draft(
    run: StrPath, out: StrPath | None = None, *, replace: bool = False, **choices: Unpack[Choices]
) -> Draft:
    """Write and validate a scenario that starts just before a run's failure.

    Args:
        run: A failed run, or a kept case of a suite, by its path or id.
        out: The file to write. By default it goes in the artifact root's `drafts/`.
        replace: Whether a different file that is there may be replaced.
        choices: `policy`, `control`, `control_config`, `gate`, `regressions` and `artifact_root`,
            as on the command line.

    Returns:
        The draft, which is written even if it is not `valid`.

    Raises:
        InvalidEvidenceError: The run does not verify.
        UsageError: The run has no avoidable hard failure, or a draft may not be kept at `out`.
    """
    validator, failure = _validator(run, choices)
    trace = validator.run.trace
    slug = re.sub(r"[^a-z0-9]+", "-", trace.stage.scenario.name.lower())[:50].strip("-") or "case"
    name = f"{slug}-{trace.sha256[:8]}"
    root = Path(choices.get("artifact_root", "artifacts"))
    path = root / "drafts" / f"{name}.yaml" if out is None else Path(out)
    _require_fit(path, validator.regressions)
    analysis, attempts = analyse(trace), []
    moment, end = _span(trace, failure)
    for start in dict.fromkeys(analysis.step_at(analysis.time_s(moment) - s) for s in _LEAD_INS_S):
        description = (
            f"From {analysis.time_s(start):g} s of {trace.stage.scenario.name}, "
            f"where {trace.setup.policy.name} failed {failure.id}."
        )
        scenario = reconstruct(trace, start, end, name=name, description=description)
        data = dump_scenario(attrs.evolve(scenario, needs=validator.needs(scenario)))
        attempts.append((data, validator.validate(_parsed(data, path), data)))
        if all(check.passed for check in attempts[-1][1].checks if check.name != "is_new"):
            break
    else:
        attempts.sort(key=lambda attempt: attempt[1].situation is not None)
    data, validation = attempts[-1]
    if not (path.is_file() and path.read_bytes() == data):
        with write_new_file(path, replace=replace) as stream:
            stream.write(data)
    return _recorded(path, validation)


def validate(draft: StrPath, run: StrPath, **choices: Unpack[Choices]) -> Draft:
    """Validate a draft again, as after an edit, against the run that it came from."""
    path, data = Path(draft), documents.read_file(draft)
    validator, _ = _validator(run, choices)
    _require_fit(path, validator.regressions)
    return _recorded(path, validator.validate(_parsed(data, path), data))


def _parsed(data: bytes, path: Path) -> Scenario:
    """From the bytes themselves, so that what is validated is what is hashed."""
    return parse_scenario(data, str(path))


def _recorded(path: Path, validation: Validation) -> Draft:
    with write_new_file(attachments_of(path) / VALIDATION_FILE, replace=True) as stream:
        stream.write(encode_document(documents.to_plain(validation)))
    return Draft(path, validation)


def _require_fit(path: Path, regressions: Path) -> None:
    what, place = f"cannot keep a draft as {path}", path.resolve()
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise UsageError(what, "a draft is a YAML file", fix="end its name in .yaml")
    if place.is_relative_to(regressions.resolve()):
        raise UsageError(what, "only promotion adds a regression case", fix="use another folder")
    if any((folder / SEAL).is_file() for folder in place.parents):
        raise UsageError(what, "it would break a bundle's seal", fix="use another folder")


def _validator(source: StrPath, choices: Choices) -> tuple[Validator, Finding]:
    what = f"cannot draft a case from {Path(source).name}"
    review, bundle = open_evidence(source, choices.get("artifact_root", "artifacts"))
    if review.evidence_kind != RUN_KIND:
        fix = f"name one run, or a kept case such as {bundle.path.name}/cases/000003"
        if review.evidence_kind == RECORDED_KIND:
            fix = "run your controller on what hermes drive scenario makes of it, and name that run"
        raise UsageError(what, f"it is a {review.evidence_kind}", fix=fix)
    trace, gate = trace_of(bundle), load_gate(choices.get("gate") or DEFAULT_GATE)
    if trace.contact and not analyse(trace).threats[-1].avoidable:
        raise UsageError(what, "no braking could have avoided its contact")
    failures = [
        finding
        for finding in unmet_hard(judge(trace, gate).findings)
        if finding.status is Status.FAIL and finding.id not in ABOUT_THE_TEST
    ]
    if not failures:
        why = f"its controller fails no hard finding of the gate {gate.name}"
        raise UsageError(what, why, fix="choose a failed run, or another gate")
    policy = choices.get("policy")
    try:
        runner = Runner.recall(trace.setup, *([policy] if policy else []))
    except HermesError as error:
        raise type(error)(what, error.problems, details=error.details) from None
    runner = runner.changed(faults=None)  # The draft holds the faults itself.
    validator = Validator(
        run=Run(**attrs.asdict(review, recurse=False), trace=trace),
        finding=failures[0].id,
        runner=runner,
        control=runner.with_policy(choices.get("control", "adas"), choices.get("control_config")),
        gate=gate,
        regressions=Path(choices.get("regressions", DEFAULT_REGRESSIONS)),
    )
    return validator, failures[0]


def _span(trace: Trace, failure: Finding) -> tuple[int, int]:
    """The step at which things began to go wrong, and one by which it is over."""
    analysis, step_s = analyse(trace), trace.stage.scenario.step_s
    failed_s = trace.steps[-1 if failure.step is None else failure.step].time_s
    began_s, over_s = failed_s, failed_s + _AFTER_FAILURE_S
    for threat in analysis.threats:
        if threat.arose_s <= failed_s <= threat.impact_s:
            known = (t for t in (threat.last_chance_s, threat.braked_s) if t is not None)
            began_s, over_s = min([failed_s, *known]), threat.impact_s + _AFTER_IMPACT_S
    return analysis.step_at(began_s), round(over_s / step_s)
