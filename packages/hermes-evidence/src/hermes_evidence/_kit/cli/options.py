"""Options that mean the same in every lab command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hermes_evidence._kit.cli.output import Format

__all__ = [
    "DEFAULT_ARTIFACT_ROOT",
    "ArtifactRoot",
    "Force",
    "GateConfig",
    "Jobs",
    "OutputFormat",
    "RunId",
    "Scheduler",
    "Seed",
    "Trust",
    "locate",
]

DEFAULT_ARTIFACT_ROOT = Path("artifacts")

OutputFormat = Annotated[Format, Option("--format", case_sensitive=False, help="Output format.")]
ArtifactRoot = Annotated[
    Path, Option("--artifact-root", metavar="DIR", help="The folder that holds bundles.")
]
RunId = Annotated[
    str | None, Option("--run-id", metavar="ID", help="The bundle's name; by default a new one.")
]
Seed = Annotated[
    int, Option("--seed", min=0, max=2**63 - 1, metavar="N", help="Seed of all draws.")
]
GateConfig = Annotated[
    str | None,
    Option("--gate-config", metavar="GATE", help="A gate file, or the name of a shipped gate."),
]
Trust = Annotated[
    Path | None,
    Option("--trust", metavar="FILE", help="Require a signature by one of these public keys."),
]
Jobs = Annotated[
    int | None,
    Option(
        "--jobs", "-j", min=1, max=1024, metavar="N", help="Processes; by default one per core."
    ),
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]
Force = Annotated[bool, Option("--force", help="Replace an output file. Never a bundle.")]


def locate(bundle: Path, artifact_root: Path) -> Path:
    """A bundle named by its path, or by its id in the artifact root."""
    in_root = artifact_root / bundle
    return in_root if not bundle.exists() and in_root.exists() else bundle
