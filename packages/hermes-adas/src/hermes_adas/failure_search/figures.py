"""The pass and fail boundary of a search."""

from __future__ import annotations

import html
import itertools

import numpy as np
from scipy.interpolate import RBFInterpolator

from hermes_adas.failure_search.records import SearchRecord
from hermes_adas.failure_search.space import Axis, parameters_at
from hermes_evidence import OperationalError
from hermes_evidence._kit.plugins import install_hint

try:
    from plotly.graph_objects import Contour, Figure, Scatter
    from plotly.subplots import make_subplots
except ImportError:
    _FIX = install_hint("hermes-adas", "plot")
    raise OperationalError("cannot draw", "plotly is not installed", fix=_FIX) from None

_RED = "#d55e00"
_MARKERS = {
    "pass": {"color": "#0072b2", "symbol": "circle", "size": 7},
    "fail": {"color": _RED, "symbol": "x", "size": 8},
    "unavoidable": {"color": "#666666", "symbol": "square-open", "size": 7},
    "rejected": {"color": "#aaaaaa", "symbol": "circle-open", "size": 6},
    "not judged": {"color": "#cc79a7", "symbol": "diamond", "size": 8},
    "nominal": {"color": "black", "symbol": "cross-open", "size": 14},
    "shrunk failure": {"color": "black", "symbol": "star-open", "size": 18},
}
_MAX_PANELS = 10
_GRID = 60


def boundary(record: SearchRecord, title: str) -> Figure:
    """A panel for each pair of parameters, with every point projected onto it."""
    axes, trials = record.axes, record.trials
    pairs = list(itertools.combinations(range(len(axes)), 2))[:_MAX_PANELS] or [(0, 0)]
    groups = {name: [t.values for t in trials if t.outcome == name] for name in _MARKERS}
    groups["nominal"] = [tuple(axis.nominal for axis in axes)]
    shrunk = [failure.parameters for failure in record.failures]
    groups["shrunk failure"] = [t.values for t in trials if parameters_at(axes, t.values) in shrunk]
    estimate = _estimate(record)
    columns = min(len(pairs), 2)
    rows = -(-len(pairs) // columns)
    figure = make_subplots(rows=rows, cols=columns, vertical_spacing=0.2 / rows)
    for number, (x, y) in enumerate(pairs):
        panel = {"row": number // columns + 1, "col": number % columns + 1}
        if estimate and x != y:
            contour = _contour(estimate, axes, groups["shrunk failure"][0], x, y)
            figure.add_trace(contour.update(showlegend=not number), **panel)
        for name, points in groups.items():
            hover = [html.escape(_spelt(axes, point)) for point in points]
            scatter = Scatter(
                x=[point[x] for point in points],
                y=[point[y] if x != y else name for point in points],
                name=name,
                mode="markers",
                marker=_MARKERS[name],
                hovertext=hover,
                hoverinfo="text+name",
                legendgroup=name,
                showlegend=not number,
            )
            figure.add_trace(scatter, **panel)
        figure.update_xaxes(title_text=html.escape(axes[x].label), **panel)
        figure.update_yaxes(title_text=html.escape(axes[y].label) if x != y else None, **panel)
    subject = f"{record.policy.name} in {record.scenario}. A simulation."
    if estimate and len(axes) > 2:
        subject += " Each boundary is a slice through the shrunk failure."
    heading = f"{html.escape(title)}<br><sub>{html.escape(subject)}</sub>"
    figure.update_layout(template="plotly_white", title=heading, height=200 + 400 * rows)
    return figure


def _spelt(axes: tuple[Axis, ...], point: tuple[float, ...]) -> str:
    return ", ".join(f"{name}={value}" for name, value in parameters_at(axes, point).items())


def _estimate(record: SearchRecord) -> RBFInterpolator | None:
    """A surface that is 1 at each failure and -1 at each other point that was judged."""
    judged = [t for t in record.trials if t.outcome in ("pass", "fail", "unavoidable")]
    signs = [1.0 if trial.outcome == "fail" else -1.0 for trial in judged]
    if len(set(signs)) < 2:
        return None
    shares = [list(map(Axis.share_of, record.axes, trial.values)) for trial in judged]
    return RBFInterpolator(
        shares, signs, kernel="linear", neighbors=50 if len(signs) > 1000 else None
    )


def _contour(
    estimate: RBFInterpolator, axes: tuple[Axis, ...], through: tuple[float, ...], x: int, y: int
) -> Contour:
    shares = np.linspace(0, 1, _GRID)
    points = np.tile(list(map(Axis.share_of, axes, through)), (_GRID * _GRID, 1))
    points[:, x], points[:, y] = (grid.ravel() for grid in np.meshgrid(shares, shares))
    return Contour(
        x=np.linspace(axes[x].low, axes[x].high, _GRID),
        y=np.linspace(axes[y].low, axes[y].high, _GRID),
        z=estimate(points).reshape(_GRID, _GRID),
        contours={"type": "constraint", "operation": "<", "value": 0},
        line={"color": _RED, "dash": "dash"},
        fillcolor="rgba(213, 94, 0, 0.15)",
        name="estimated boundary",
        legendgroup="boundary",
        hoverinfo="skip",
    )
