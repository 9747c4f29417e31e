"""`hermes regression`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hermes_adas import regression
from hermes_adas.cli.options import Run
from hermes_adas.regression.records import DEFAULT_GATE, DEFAULT_REGRESSIONS
from hermes_evidence._kit.cli import Command, Format, emit, new_app, prints_to_stderr
from hermes_evidence._kit.cli import options as shared

app = new_app("Turn a failure into a regression case, with a person's approval.")
main = Command("regression", app)

Draft = Annotated[Path, Argument(metavar="DRAFT", help="The draft's file.")]
Policy = Annotated[
    str | None,
    Option(metavar="POLICY", help="The run's controller, if it is your own: name it to run it."),
]
Control = Annotated[str, Option(metavar="POLICY", help="A controller without the defect.")]
ControlConfig = Annotated[Path | None, Option(metavar="FILE", help="The control's configuration.")]
Regressions = Annotated[Path, Option(metavar="DIR", help="The folder of regression cases.")]


@app.command()
def draft(
    run: Run,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default in the artifact root's drafts/.")
    ] = None,
    policy: Policy = None,
    control: Control = "adas",
    control_config: ControlConfig = None,
    gate_config: shared.GateConfig = DEFAULT_GATE,
    regressions: Regressions = DEFAULT_REGRESSIONS,
    force: shared.Force = False,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Write a scenario that starts just before the failure. Exits 20 if it is not valid."""
    with prints_to_stderr():
        result = regression.draft(
            run,
            out,
            replace=force,
            policy=policy,
            control=control,
            control_config=control_config,
            gate=gate_config,
            regressions=regressions,
            artifact_root=artifact_root,
        )
    emit(result, output)
    return result.exit_code


@app.command()
def validate(
    draft: Draft,
    run: Run,
    policy: Policy = None,
    control: Control = "adas",
    control_config: ControlConfig = None,
    gate_config: shared.GateConfig = DEFAULT_GATE,
    regressions: Regressions = DEFAULT_REGRESSIONS,
    artifact_root: shared.ArtifactRoot = shared.DEFAULT_ARTIFACT_ROOT,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Validate a draft again, against the run that it came from. Exits 20 if it is not valid."""
    with prints_to_stderr():
        result = regression.validate(
            draft,
            run,
            policy=policy,
            control=control,
            control_config=control_config,
            gate=gate_config,
            regressions=regressions,
            artifact_root=artifact_root,
        )
    emit(result, output)
    return result.exit_code


@app.command()
def approve(
    draft: Draft,
    approver: Annotated[str, Option(metavar="NAME", help="Who approves it.")],
    rationale: Annotated[str, Option(metavar="TEXT", help="Why.")],
    key: Annotated[Path | None, Option(metavar="FILE", help="Sign with this Ed25519 key.")] = None,
    trust: shared.Trust = None,
    regressions: Regressions = DEFAULT_REGRESSIONS,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Approve a valid draft's exact bytes."""
    result = regression.approve(
        draft, approver=approver, rationale=rationale, key=key, trust=trust, regressions=regressions
    )
    emit(result, output)
    return 0


@app.command()
def promote(
    draft: Draft,
    execute: Annotated[bool, Option("--execute", help="Without it, nothing is written.")] = False,
    trust: shared.Trust = None,
    regressions: Regressions = DEFAULT_REGRESSIONS,
    output: shared.OutputFormat = Format.TEXT,
) -> int:
    """Add an approved draft to the regression cases. Exits 40 without a matching approval."""
    emit(regression.promote(draft, execute=execute, trust=trust, regressions=regressions), output)
    return 0
