"""Ask the reviewer, and its fallback if the reviewer is unavailable."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from hermes_gate.engine.git import neutral_environment
from hermes_gate.engine.process import Capture, Execution, execute
from hermes_gate.engine.profile import Review
from hermes_gate.engine.redaction import redact
from hermes_gate.engine.stopping import stop_reason
from hermes_gate.engine.storage import read_json
from hermes_gate.providers.findings import REUSED, Report, read_events, read_fallback
from hermes_gate.receipts.reviewed import AUTOMATIC_FALLBACK
from hermes_gate.receipts.store import locked

LARGEST_REVIEW = 32 * 1024 * 1024


class Request(NamedTuple):
    root: str
    base: str | None
    dirty: bool
    output_dir: str


def ask_reviewers(
    review: Review, request: Request, find: Callable[[str], str | None]
) -> tuple[Report, list[dict[str, Any]], dict[str, Any]]:
    """The deciding report, a check for each program that ran, and who decided."""
    flags = ["--include-untracked" if request.dirty else "--committed"]
    flags += ["--base-commit", request.base] if request.base else []
    report, check = _ask_for_events("coderabbit", [*review.argv, *flags], review, request)
    checks, provider, fallback, fallback_reason = [check], "coderabbit", "", ""
    if report.problem == REUSED and not report.findings:
        report, check = _ask_for_events(provider, [*check["argv"], "--fresh"], review, request)
        checks.append(check)
    # A second opinion must not bury what the first reviewer found earlier, or before it broke off.
    if report.problem and not report.findings and len(checks) == 1 and not stop_reason():
        if review.fallback_argv:
            fallback = review.fallback_argv[0]
            second, check = _ask_for_events(fallback, [*review.fallback_argv], review, request)
        elif request.base and not request.dirty and find(AUTOMATIC_FALLBACK):
            fallback = AUTOMATIC_FALLBACK
            second, check = _ask_automatic_fallback(review, request, request.base)
    if fallback:
        checks.append(check)
        fallback_reason = second.problem
        if not second.problem:
            report, provider = second, fallback
    provenance = {
        "provider": provider,
        "fallback_attempted": bool(fallback),
        "fallback_provider": fallback,
        "fallback_reason": fallback_reason,
    }
    shown = redact([list(report), checks, provenance], (*review.argv, *review.fallback_argv))
    return Report(*shown[0]), shown[1], shown[2]


def _launch(argv: list[str], review: Review, request: Request, stdout: Capture) -> Execution:
    env = {**neutral_environment(), "HERMES_GATE_BASE": request.base or "", "PWD": request.root}
    return execute(argv, request.root, env, review.timeout, stdout)


def _ask_for_events(
    name: str, argv: list[str], review: Review, request: Request
) -> tuple[Report, dict[str, Any]]:
    whole, shown = Capture(LARGEST_REVIEW), Capture()
    run = _launch(argv, review, request, whole)
    text = whole.text()
    report = read_events(text, review)
    if whole.truncated:
        report = report._replace(problem="the review is larger than 32 MiB")
    elif run.reason:
        said = f"; {report.problem}" if report.problem and text.strip() else ""
        report = report._replace(problem=f"{argv[0]}: {run.reason}{said}")
    shown.add(text.encode())
    return report, run._replace(stdout=shown).as_check(name, argv)


def _ask_automatic_fallback(
    review: Review, request: Request, base: str
) -> tuple[Report, dict[str, Any]]:
    argv = [AUTOMATIC_FALLBACK, "--repo", request.root, "--base", base]
    argv += ["--output-dir", request.output_dir, "--run-codex", "--model", review.fallback_model]
    argv += ["--reasoning-effort", "high", "--deadline-seconds", str(review.timeout)]
    result = Path(request.output_dir, "review.json")
    with locked(request.output_dir):
        result.unlink(missing_ok=True)
        run = _launch(argv, review, request, Capture())
        report = read_fallback(read_json(result), review)
    # It may exit with an error because of its findings; with none, the error stands.
    if run.reason and (run.returncode is None or not report.findings):
        report = report._replace(problem=f"{AUTOMATIC_FALLBACK}: {run.reason}")
    return report, run.as_check(AUTOMATIC_FALLBACK, argv)
