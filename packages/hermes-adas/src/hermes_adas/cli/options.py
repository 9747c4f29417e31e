"""Options that several of this package's commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument

Run = Annotated[Path, Argument(metavar="RUN", help="A run id in the artifact root, or a path.")]
