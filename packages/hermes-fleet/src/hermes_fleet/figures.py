"""Plotly figures, for notebooks and pages alike. They need the `plot` extra."""

from __future__ import annotations

import html
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hermes_evidence import OperationalError, UsageError
from hermes_evidence.plugins import install_hint

if TYPE_CHECKING:
    from hermes_fleet.experiments.record import Record
    from hermes_fleet.experiments.sweeps import Sweep

__all__ = ["record_figure", "series_figure", "sweep_figure"]

# Okabe and Ito's colours, which the common kinds of colour blindness leave distinct.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_GREY = "#6b7280"


def _panels(title: str, axis: str, names: Sequence[str]) -> Any:
    try:
        from plotly.subplots import make_subplots
    except ImportError:
        fix = install_hint("hermes-fleet", "plot")
        raise OperationalError("cannot plot", "Plotly is not installed", fix=fix) from None
    titles = [_text(name) for name in names]
    figure = make_subplots(
        rows=len(names),
        shared_xaxes=True,
        subplot_titles=titles,
        vertical_spacing=0.25 / len(names),
    )
    figure.update_layout(
        title=_text(title), template="plotly_white", height=160 + 250 * len(names), showlegend=False
    )
    return figure.update_xaxes(title=_text(axis), row=len(names))


def _text(text: str) -> str:
    return html.escape(text, quote=False)  # Plotly obeys some HTML tags.


def _bars(means: Sequence[Any], lows: Sequence[Any], highs: Sequence[Any]) -> dict[str, Any]:
    def gaps(ends: Sequence[Any]) -> list[float]:
        return [0 if m is None else abs(end - m) for m, end in zip(means, ends, strict=True)]

    return {"array": gaps(highs), "arrayminus": gaps(lows), "symmetric": False}


def series_figure(rows: Sequence[Mapping[str, Any]], title: str) -> Any:
    """A panel for each metric of `Day.series`."""
    names = [name for name in rows[0] if name not in ("start_s", "end_s")]
    figure = _panels(title, "hours since midnight", names)
    hours = [(row["start_s"] + row["end_s"]) / 7200 for row in rows]
    for panel, name in enumerate(names, 1):
        values = [row[name] for row in rows]
        figure.add_scatter(
            x=hours, y=values, name=_text(name), line_color=_COLOURS[0], row=panel, col=1
        )
    return figure.update_yaxes(rangemode="tozero")


def record_figure(record: Record) -> Any:
    """Each seed's difference in the primary metric, and their interval against the margin."""
    primary = record.decision.primary
    if primary is None:
        raise UsageError("cannot plot", "an invalid experiment has no result")
    title = f"{record.name}: {record.outcome}, {record.recommendation} (SIMULATION_ONLY)"
    figure = _panels(title, "candidate minus baseline; the band is the margin", [primary.metric])
    pairs = record.to_rows()
    figure.add_scatter(
        x=[row["delta"] for row in pairs],
        y=["each seed"] * len(pairs),
        text=[f"seed {row['seed']}" for row in pairs],
        name="",
        mode="markers",
        marker={"color": _GREY, "opacity": 0.6, "size": 8},
    )
    figure.add_scatter(
        x=[primary.mean_delta],
        y=[f"mean, {record.decision.confidence:.0%} interval"],
        error_x=_bars([primary.mean_delta], [primary.ci_low], [primary.ci_high]),
        name="",
        marker={"color": _COLOURS[0], "size": 12},
    )
    figure.add_vrect(x0=-primary.margin, x1=primary.margin, fillcolor=_GREY, opacity=0.2)
    return figure.update_yaxes(range=[-0.5, 1.5])


def sweep_figure(sweep: Sweep) -> Any:
    """Intervals along the first varied parameter, a line for each setting of the others."""
    title = f"EXPLORATION: {sweep.scenario.name}, {len(sweep.seeds)} seeds, 95% intervals"
    figure = _panels(title, next(iter(sweep.cells[0].values)), sweep.metrics)
    lines: dict[str, list[Any]] = {}
    for cell in sweep.cells:
        lines.setdefault(cell.line, []).append(cell)
    for panel, key in enumerate(sweep.metrics, 1):
        for number, (name, cells) in enumerate(lines.items()):
            found = [cell.estimates[key] or (None, None, None) for cell in cells]
            means, lows, highs = zip(*found, strict=True)
            figure.add_scatter(
                x=[_text(cell.position) for cell in cells],
                y=means,
                error_y=_bars(means, lows, highs),
                name=_text(name),
                legendgroup=name,
                showlegend=panel == 1,
                mode="lines+markers",
                line_color=_COLOURS[number % len(_COLOURS)],
                row=panel,
                col=1,
            )
        for target in (t for t in sweep.targets if t.measure.key == key):
            figure.add_hline(
                target.limit,
                line={"dash": "dash", "color": _GREY},
                annotation_text=_text(str(target)),
                annotation_position="bottom left",
                row=panel,
            )
    figure.layout.title.text += f"<br><sup>{_text(sweep.answer)}</sup>"
    return figure.update_layout(showlegend=len(lines) > 1).update_xaxes(type="category")
