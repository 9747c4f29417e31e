"""The made-up examples that ship with Flow."""

import shutil
from pathlib import Path

from ..model.values import FlowError

FOLDER = Path(__file__).parents[1] / "examples"
EXAMPLES = {
    "customer-review": "Five agents answer a complaint in parallel, and break an order rule.",
    "message-deviation": "Four agents; the auditor sends the orchestrator an unexpected message.",
    "tool-deviation": "Five agents; the privacy reviewer opens a browser.",
}


def files(example: str) -> tuple[Path, Path | None, Path | None]:
    """An example's events, and its trusted paths and order rules if it has them."""
    trusted, rules = (FOLDER / f"{example}.{kind}.json" for kind in ("trusted-paths", "rules"))
    events = FOLDER / f"{example}.jsonl"
    return events, trusted if trusted.exists() else None, rules if rules.exists() else None


def copy_to(directory: Path) -> None:
    sources = [path for example in EXAMPLES for path in files(example) if path]
    if taken := [source.name for source in sources if (directory / source.name).exists()]:
        raise FlowError(f"{directory / taken[0]} exists; choose another folder")
    directory.mkdir(parents=True, exist_ok=True)
    for source in sources:
        shutil.copyfile(source, directory / source.name)
