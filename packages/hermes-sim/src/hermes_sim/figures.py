"""Plotly figures of driving evidence, for notebooks and pages alike."""

from __future__ import annotations

from hermes_evidence.errors import OperationalError
from hermes_evidence.plugins import install_hint
from hermes_sim.runs.trace import Trace

try:
    from plotly.graph_objects import Figure, Scatter
    from plotly.subplots import make_subplots
except ImportError:
    _FIX = install_hint("hermes-sim", "plot")
    raise OperationalError("cannot draw", "plotly is not installed", fix=_FIX) from None

__all__ = ["timeline"]


def timeline(trace: Trace) -> Figure:
    """Speed, gap and acceleration against time, with the first warning and any contact marked."""
    steps = trace.steps
    leads = [step.lead for step in steps]
    panels: dict[str, dict[str, list[float | None]]] = {
        "Speed (km/h)": {
            "ego": [step.ego.speed_mps * 3.6 for step in steps],
            "actor in path": [lead.speed_mps * 3.6 if lead else None for lead in leads],
        },
        "Gap (m)": {"gap": [lead.gap_m if lead else None for lead in leads]},
        "Acceleration (m/s²)": {
            "candidate": [step.candidate.accel_mps2 for step in steps],
            "executed": [step.executed.accel_mps2 for step in steps],
            "achieved": [step.ego.accel_mps2 for step in steps],
        },
    }
    figure = make_subplots(rows=len(panels), cols=1, shared_xaxes=True, vertical_spacing=0.05)
    times = [step.time_s for step in steps]
    for row, (title, series) in enumerate(panels.items(), 1):
        figure.update_yaxes(title_text=title, row=row, col=1)
        for name, values in series.items():
            if any(value is not None for value in values):
                line = {"dash": "dot" if name == "candidate" else "solid"}
                figure.add_trace(
                    Scatter(x=times, y=values, name=name, mode="lines", line=line), row, 1
                )
    warned = next((step.time_s for step in steps if step.executed.warning), None)
    for label, time_s in (
        ("warning", warned),
        ("contact", trace.contact.time_s if trace.contact else None),
    ):
        if time_s is not None:
            figure.add_vline(time_s, line_dash="dash", line_color="gray", row="all")
            figure.add_annotation(
                x=time_s, y=1, yref="paper", text=label, showarrow=False, yanchor="bottom"
            )
    figure.update_xaxes(title_text="Time (s)", row=len(panels), col=1)
    figure.update_layout(template="plotly_white", hovermode="x unified", margin={"t": 30, "r": 20})
    return figure
