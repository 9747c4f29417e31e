"""The commands that work on any kind of evidence."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hermes_evidence as evidence
from hermes_evidence._kit.cli import options
from hermes_evidence._kit.cli.options import DEFAULT_ARTIFACT_ROOT
from hermes_evidence._kit.cli.output import Format, emit, print_json, prints_to_stderr, progress_bar
from hermes_evidence._kit.cli.running import command
from hermes_evidence._kit.exit_codes import ExitCode
from hermes_evidence._kit.parallel import open_executor
from hermes_evidence._kit.tables import printable
from hermes_evidence.kinds import Outcome

BundlePath = Annotated[Path, Argument(help="A bundle's folder, or its id in the artifact root.")]
Selection = Annotated[str, Argument(help="An exact path below the artifact root.")]
Axis = Annotated[
    str | None,
    Option(
        "--variation-axis",
        metavar="AXIS",
        help="The one thing that may differ. For driving: policy, shield (the default), faults, "
        "vehicle or simulator.",
    ),
]
FailOnRegression = Annotated[
    bool, Option("--fail-on-regression", help="Exit 20 if anything got worse.")
]


def _finish_comparison(result: evidence.Comparison, output: Format, strict: bool) -> int:
    emit(result, output)
    return ExitCode.HOLD if strict and result.having(Outcome.REGRESSED) else result.exit_code


def _announce(key: str, path: Path, output: Format) -> int:
    if output is Format.JSON:
        print_json({key: str(path)})
    else:
        print(printable(f"Wrote {path}"))
    return 0


@command("verify-artifact")
def verify_artifact(
    bundle: BundlePath,
    gate_config: options.GateConfig = None,
    trust: options.Trust = None,
    jobs: options.Jobs = None,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Derive a bundle's every claim again from its stored bytes. No code that it names is run."""
    path = options.locate(bundle, artifact_root)
    with progress_bar("Verified") as shown:
        review = evidence.verify(path, gate=gate_config, trust=trust, jobs=jobs, progress=shown)
    emit(review, output)
    return review.exit_code


@command("review-artifact")
def review_artifact(
    selection: Selection,
    gate_config: options.GateConfig = None,
    trust: options.Trust = None,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Review one bundle inside the artifact root."""
    review = evidence.ArtifactRoot(artifact_root).review(selection, gate=gate_config, trust=trust)
    emit(review, output)
    return review.exit_code


@command("compare")
def compare(
    baseline: BundlePath,
    candidate: BundlePath,
    axis: Axis = None,
    fail_on_regression: FailOnRegression = False,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Verify two bundles and list what improved, regressed and stayed."""
    paths = options.locate(baseline, artifact_root), options.locate(candidate, artifact_root)
    return _finish_comparison(evidence.compare(*paths, axis=axis), output, fail_on_regression)


@command("review-compare")
def review_compare(
    baseline: Selection,
    candidate: Selection,
    axis: Axis = None,
    fail_on_regression: FailOnRegression = False,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Compare two bundles inside the artifact root."""
    result = evidence.ArtifactRoot(artifact_root).compare(baseline, candidate, axis=axis)
    return _finish_comparison(result, output, fail_on_regression)


@command("reproduce")
def reproduce(
    bundle: BundlePath,
    policy: Annotated[
        list[str] | None,
        Option(metavar="POLICY", help="Your own policy, named again. Only this code is run."),
    ] = None,
    simulator: Annotated[
        str | None, Option(metavar="fmu:FILE", help="Your own vehicle model, named again.")
    ] = None,
    case: Annotated[
        list[str] | None, Option(metavar="ID", help="Of a suite, only this case; repeatable.")
    ] = None,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Of a suite, N cases drawn by --seed.")
    ] = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Run a bundle's own inputs again and compare. A match exits by the verdict."""
    with open_executor(jobs, scheduler) as executor, prints_to_stderr():
        result = evidence.reproduce(
            options.locate(bundle, artifact_root),
            policy=policy or (),
            simulator=simulator,
            cases=case or (),
            sample=sample,
            seed=seed,
            executor=executor,
            jobs=jobs,
        )
    emit(result, output)
    return result.exit_code


@command("sign")
def sign(
    bundle: BundlePath,
    key: Annotated[Path, Option(metavar="FILE", help="An Ed25519 private key, OpenSSH or PEM.")],
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Verify a bundle, then write a signature beside it."""
    return _announce("signature", evidence.sign(options.locate(bundle, artifact_root), key), output)


@command("export")
def export(
    bundle: BundlePath,
    to: Annotated[
        str,
        Option(
            metavar="FORMAT",
            help="A run: csv, mcap or osi. A suite: csv or junit. A log: csv or geojson.",
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default in the bundle's attachments.")
    ] = None,
    case: Annotated[
        str | None, Option(metavar="ID", help="Of a suite, this case's steps, as for a run.")
    ] = None,
    force: options.Force = False,
    artifact_root: options.ArtifactRoot = DEFAULT_ARTIFACT_ROOT,
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Verify a bundle, then write it in another program's format."""
    return _announce(
        "file",
        evidence.export(options.locate(bundle, artifact_root), to, out, replace=force, case=case),
        output,
    )


@command("init")
def init(
    folder: Annotated[Path, Argument(help="Where to put them; created if needed.")],
    output: options.OutputFormat = Format.TEXT,
) -> int:
    """Copy the shipped scenarios, configuration and sample policies. Nothing is overwritten."""
    files = evidence.init(folder)
    if output is Format.JSON:
        print_json({"created": list(map(str, files.created)), "kept": list(map(str, files.kept))})
    else:
        kept = f"; kept {len(files.kept)} that were there" if files.kept else ""
        print(printable(f"Copied {len(files.created)} files into {folder}/{kept}"))
    return 0
