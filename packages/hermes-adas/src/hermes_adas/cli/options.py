"""Options that several of this package's commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Run = Annotated[Path, Argument(metavar="RUN", help="A run id in the artifact root, or a path.")]
CaseTimeout = Annotated[
    float,
    Option(min=0, metavar="SECONDS", help="Wall time after which a case is an error; 0 for none."),
]
