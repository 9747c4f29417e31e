"""One self-contained page. Its policy lets only its own script run, and forbids every request."""

import base64
import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..model.connections import Identities
from ..model.records import Contents, totals
from . import wording
from .files import json_pieces
from .page_data import page_data

PAGE = Path(__file__).with_name("page")
SCRIPTS = ("model.js", "widgets.js", "layout.js", "graph.js", "timeline.js", "tables.js", "main.js")
MAX_LISTED_CONNECTIONS = 200


def render(report: Mapping[str, Any]) -> str:
    """Return `report` as one HTML page, which needs no network."""
    return "".join(page_pieces(report))


def page_pieces(report: Mapping[str, Any]) -> Iterator[str]:
    import jinja2  # Late: every start of the host imports this package.

    run = Contents(report)
    identities = Identities(run)
    style = _read("style.css")
    script = '"use strict";\n' + "".join(map(_read, SCRIPTS))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    # With no "<" in it, the data cannot close its element.
    data = (piece.replace("<", "\\u003c") for piece in json_pieces(page_data(run, identities)))
    return environment.from_string(_read("report.html")).generate(
        report=run,
        comparison=run.get("comparison"),
        rules=run.get("order_rules", []),
        totals=totals(run.agents),
        identities=identities,
        wording=wording,
        most=MAX_LISTED_CONNECTIONS,
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=data,
    )


def _read(asset: str) -> str:
    return (PAGE / asset).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
