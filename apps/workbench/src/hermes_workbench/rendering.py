"""The templates and assets of every page. All text is escaped unless it is one of our files."""

from __future__ import annotations

import base64
import functools
import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from hermes_evidence.tables import show
from hermes_workbench.views import View

_STATIC = Path(__file__).with_name("static")


def _flattened(settings: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hermes_workbench"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["show"] = show
    environment.globals["flattened"] = _flattened
    return environment


def _source_hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def render_report(view: View) -> str:
    """One page that holds its own style and scripts, and may load and run nothing else."""
    scripts = [get_plotlyjs(), (_STATIC / "plots.js").read_text("utf-8")] if view.plots else []
    allowed = " ".join(map(_source_hash, scripts)) or "'none'"
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src {allowed}"
    template = _environment().get_template("report.html")
    style = (_STATIC / "theme.css").read_text("utf-8")
    return template.render(view=view, policy=policy, style=style, scripts=scripts)
