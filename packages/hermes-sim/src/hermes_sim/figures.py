"""Figures of driving evidence, for notebooks and pages alike.

`timeline` and `heat_map` return Plotly figures and need the `plot` extra. `tracks` and
`heat_map_data` give the same figures as plain data, which is what pages embed.
"""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from hermes_evidence._kit.errors import OperationalError, UsageError, suggest
from hermes_evidence._kit.plugins import install_hint
from hermes_evidence._kit.tables import show
from hermes_sim.trace.columns import Step
from hermes_sim.trace.model import Trace
from hermes_sim.world.readings import DetectedObject

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

__all__ = [
    "NOT_PASSING",
    "PRESETS",
    "Track",
    "heat_map",
    "heat_map_data",
    "moments",
    "timeline",
    "tracks",
]

Json = dict[str, Any]
Signal = Callable[[Step], float | None]

PRESETS = {
    "decision": "Decision evidence",
    "actions": "Action accountability",
    "faults": "Fault behavior",
    "all": "All tracks",
}
NOT_PASSING = "not passing"
MAX_BINS = 24
MAX_TTC_S = 10.0
MAX_SIGNAL_TRACKS = 12

_KPH = 3.6
_BLUE, _ORANGE, _GREEN, _PURPLE, _GREY = "#2f7de1", "#e07b12", "#12a187", "#b45fc4", "#8791a0"
_NOBODY = "no actor was in the ego's path"


class Track(NamedTuple):
    """One panel of a timeline. With no `data`, `absent` says why."""

    title: str
    presets: tuple[str, ...]
    data: list[Json]
    layout: Json
    absent: str


class _Line(NamedTuple):
    name: str
    signal: Signal
    colour: str = _BLUE
    dash: str = "solid"
    shape: str = "linear"


def _text(value: object) -> str:
    return html.escape(show(value), quote=False)  # Plotly obeys some HTML tags.


def _gap(lead: DetectedObject | None) -> float | None:
    return lead.gap_m if lead else None


def _ttc(step: Step) -> float | None:
    return lead.ttc_s if (lead := step.lead) and lead.ttc_s <= MAX_TTC_S else None


def _stages(axis: str) -> list[_Line]:
    def line(stage: str, colour: str, dash: str) -> _Line:
        return _Line(stage, lambda s: getattr(getattr(s, stage), axis), colour, dash, "hv")

    return [
        line("executed", _BLUE, "solid"),
        line("permitted", _PURPLE, "dash"),
        line("candidate", _ORANGE, "dot"),
    ]


# title: (presets, lines, why there may be nothing to draw). An overlay uses each first line.
_PANELS: dict[str, tuple[tuple[str, ...], list[_Line], str]] = {
    "Speed (km/h)": (
        ("decision",),
        [
            _Line("ego", lambda s: s.ego.speed_mps * _KPH),
            _Line("actor in path", lambda s: s.lead and s.lead.speed_mps * _KPH, _ORANGE, "dash"),
        ],
        "",
    ),
    "Gap (m)": (("decision",), [_Line("gap", lambda s: _gap(s.lead))], _NOBODY),
    "Time to collision (s)": (
        ("decision",),
        [_Line("TTC", _ttc)],
        f"the ego was never within {MAX_TTC_S:g} s of an actor in its path",
    ),
    "Acceleration (m/s²)": (
        ("decision", "actions", "faults"),
        [_Line("achieved", lambda s: s.ego.accel_mps2, _GREY), *_stages("accel_mps2")],
        "",
    ),
    "Steering (rad)": (
        ("actions",),
        [_Line("achieved", lambda s: s.ego.steer_rad, _GREY), *_stages("steer_rad")],
        "",
    ),
    "Warning level": (("actions",), _stages("warning"), ""),
    "Gap as observed (m)": (
        ("faults",),
        [
            _Line("delivered", lambda s: _gap(s.observation.lead)),
            _Line("sensed", lambda s: _gap(s.raw.lead), _GREEN, "dash"),
            _Line("true", lambda s: _gap(s.lead), _GREY, "dot"),
        ],
        _NOBODY,
    ),
    "Observation age (s)": (("faults",), [_Line("age", lambda s: s.observation.age_s)], ""),
    "Margin to the road's edge (m)": (
        (),
        [_Line("margin", lambda s: s.place and s.place.edge_margin_m)],
        "the ego was on no mapped road",
    ),
}


def _panels_of_log(trace: Trace) -> Iterator[tuple[str, tuple[str, ...], list[Json], str]]:
    """Only what was logged. A log's other channels hold placeholders."""
    for title, (presets, lines, absent) in _PANELS.items():
        if title == "Warning level":
            lines = [] if "warning" in trace.lacks else [lines[0]._replace(name="warning")]
            presets, absent = ("decision",), trace.lacks.get("warning", "")
        elif title.startswith("Acceleration"):
            demand = [lines[1]._replace(name="demand")] * ("demand" not in trace.lacks)
            lines = [lines[0], *demand]
        if "decision" in presets or (not presets and trace.roads):
            yield title, presets, list(_drawn(trace, lines)), absent


def _drawn(trace: Trace, lines: Iterable[_Line]) -> Iterator[Json]:
    # The last step takes no action, so its blank one would read as the brakes letting go.
    for line in lines:
        steps = trace.steps[:-1] if line.shape == "hv" else trace.steps
        values = [None if (v := line.signal(s)) is None else round(v, 4) for s in steps]
        for gap in trace.gaps:
            if gap.channel in ("motion", line.name):
                values[gap.first : gap.last + 1] = [None] * (gap.last + 1 - gap.first)
        if any(value is not None for value in values):
            yield {
                "type": "scatter",
                "mode": "lines",
                "name": line.name,
                "x0": 0,
                "dx": trace.stage.scenario.step_s,
                "y": values,
                "line": {"color": line.colour, "dash": line.dash, "shape": line.shape},
            }


def _strips(trace: Trace, words: Callable[[Step], Iterable[str]]) -> list[Json]:
    """A bar for each stretch of time in which a word applies."""
    spans: dict[str, list[list[int]]] = {}
    for step in trace.steps:
        for word in words(step):
            own = spans.setdefault(word, [])
            if own and own[-1][1] == step.number:
                own[-1][1] += 1
            else:
                own.append([step.number, step.number + 1])
    step_s = trace.stage.scenario.step_s
    return [
        {
            "type": "bar",
            "orientation": "h",
            "name": _text(word),
            "y": [_text(word)] * len(own),
            "base": [round(first * step_s, 6) for first, _ in own],
            "x": [round((last - first) * step_s, 6) for first, last in own],
            "marker": {"color": _PURPLE, "line": {"color": _PURPLE, "width": 1}},
            "hoverinfo": "y",
            "showlegend": False,
        }
        for word, own in list(spans.items())[:MAX_BINS]
    ]


def _signal(trace: Trace, name: str) -> list[Json]:
    def value(step: Step) -> Any:
        return step.candidate.signals.get(name)

    if any(isinstance(value(step), str | bool) for step in trace.steps):
        return _strips(trace, lambda s: () if value(s) is None else (str(value(s)),))
    return list(_drawn(trace, [_Line("claimed", value, _GREEN, shape="hv")]))


def moments(trace: Trace) -> dict[str, float]:
    """When the first warning and any contact came."""
    warned = next((step.time_s for step in trace.steps if step.executed.warning), None)
    found = {"warning": warned, "contact": trace.contact.time_s if trace.contact else None}
    return {name: time_s for name, time_s in found.items() if time_s is not None}


def _layout(data: list[Json], traces: Sequence[Trace]) -> Json:
    line = {"type": "line", "yref": "y domain", "y0": 0, "y1": 1}
    line |= {"line": {"color": _GREY, "width": 1, "dash": "dash"}}
    words = {"type": "category", "ticklabelposition": "inside", "showgrid": False}
    end_s = max(trace.steps[-1].time_s for trace in traces)
    return {
        "xaxis": {"range": [0, end_s], "ticksuffix": " s"},
        "yaxis": words if data and data[0]["type"] == "bar" else {"rangemode": "tozero"},
        "barmode": "overlay",
        "shapes": [line | {"x0": at, "x1": at} for at in moments(traces[-1]).values()],
    }


def tracks(trace: Trace, baseline: Trace | None = None) -> list[Track]:
    """Every panel of a run; or, with a `baseline`, the decision's panels of both, overlaid."""
    panels: list[tuple[str, tuple[str, ...], list[Json], str]] = []
    if trace.recorded and baseline is None:
        logged = _panels_of_log(trace)
        return [
            Track(t, (*p, "all"), data, _layout(data, [trace]), why) for t, p, data, why in logged
        ]
    for title, (presets, lines, absent) in _PANELS.items():
        if baseline is None:
            if all(step.permitted == step.candidate for step in trace.steps):
                lines = [line for line in lines if line.name != "permitted"]
            panels.append((title, presets, list(_drawn(trace, lines)), absent))
        elif "decision" in presets:
            old = _drawn(baseline, [_Line("baseline", lines[0].signal, _GREY, "dash")])
            new = _drawn(trace, [_Line("candidate", lines[0].signal)])
            panels.append((title, presets, [*old, *new], absent))
    if baseline is None:
        overrides = _strips(trace, lambda step: step.shield_reasons)
        faults = _strips(trace, lambda step: step.faults)
        panels.append(("Shield overrides", ("actions",), overrides, "no shield changed an action"))
        panels.append(("Active faults", ("faults",), faults, "no fault was injected"))
        names = dict.fromkeys(name for step in trace.steps for name in step.candidate.signals)
        for name in list(names)[:MAX_SIGNAL_TRACKS]:
            panels.append((f"The policy's own signal: {name}", (), _signal(trace, name), ""))
    both = [trace] if baseline is None else [baseline, trace]
    return [
        Track(title, (*presets, "all"), data, _layout(data, both), absent)
        for title, presets, data, absent in panels
    ]


def _figure(data: list[Json], layout: Json) -> Figure:
    try:
        from plotly.graph_objects import Figure
    except ImportError:
        fix = install_hint("hermes-sim", "plot")
        raise OperationalError("cannot draw", "plotly is not installed", fix=fix) from None
    return Figure(data, layout | {"template": "plotly_white"})


def timeline(trace: Trace, preset: str = "decision", *, baseline: Trace | None = None) -> Figure:
    """A preset's tracks on one time axis, with the first warning and any contact marked."""
    if preset not in PRESETS:
        raise UsageError("cannot draw", f"{preset} is no preset", fix=suggest(preset, PRESETS))
    shown = [track for track in tracks(trace, baseline) if preset in track.presets and track.data]
    data, share = [], 1 / len(shown)
    layout: Json = {"shapes": [], "height": 90 + 160 * len(shown), "margin": {"t": 40, "r": 20}}
    for number, track in enumerate(shown, 1):
        suffix, top = "" if number == 1 else str(number), 1 - (number - 1) * share
        data += [line | {"yaxis": f"y{suffix}", "legend": f"legend{suffix}"} for line in track.data]
        layout[f"legend{suffix}"] = {"y": top, "yanchor": "top"}
        layout[f"yaxis{suffix}"] = track.layout["yaxis"] | {
            "domain": [top - 0.88 * share, top],
            "title": {"text": _text(track.title), "font": {"size": 11}},
        }
        layout["shapes"] += [s | {"yref": f"y{suffix} domain"} for s in track.layout["shapes"]]
        layout["xaxis"] = track.layout["xaxis"] | {"anchor": f"y{suffix}"}
    above = {"y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
    layout["annotations"] = [
        above | {"x": at, "text": name, "xanchor": "right" if name == "warning" else "left"}
        for name, at in moments(trace).items()
    ]
    return _figure(data, layout | {"hovermode": "x unified", "barmode": "overlay"})


def _bins(values: Iterable[Any]) -> tuple[list[str], dict[Any, int]]:
    """An axis's labels, and each value's place on it. Many values share a place."""
    distinct = set(values)
    if any(isinstance(value, str | bool) for value in distinct):
        ordered = sorted(distinct, key=str)
        labels = [_text(value) for value in ordered]
        if len(labels) > 2 * MAX_BINS:
            labels[2 * MAX_BINS - 1 :] = ["(all others)"]
        return labels, {value: min(n, len(labels) - 1) for n, value in enumerate(ordered)}
    ordered = sorted(distinct)
    if len(ordered) <= MAX_BINS:
        return list(map(show, ordered)), {value: n for n, value in enumerate(ordered)}
    count, low = MAX_BINS // 2, ordered[0]
    width = (ordered[-1] - low) / count
    labels = [f"{low + n * width:.4g} to {low + (n + 1) * width:.4g}" for n in range(count)]
    return labels, {value: min(math.floor((value - low) / width), count - 1) for value in ordered}


class _Case(Protocol):
    """What a heat map reads of a suite's row."""

    @property
    def verdict(self) -> str: ...
    @property
    def labels(self) -> Mapping[str, Any]: ...
    @property
    def parameters(self) -> Mapping[str, Any]: ...
    @property
    def metrics(self) -> Mapping[str, float | None]: ...


def heat_map_data(rows: Iterable[_Case], x: str, y: str, value: str = NOT_PASSING) -> Json:
    """Cases by two parameters or labels: the share that did not pass, or a metric's mean.

    A cell that has no case, or none that measured the metric, is None.
    """
    points = []
    for row in rows:
        known = {**row.labels, **row.parameters}
        z = 100.0 * (row.verdict != "PASS") if value == NOT_PASSING else row.metrics.get(value)
        if x in known and y in known and z is not None:
            points.append((known[x], known[y], z))
    if not points:
        wanted = f"{x} and {y}" if value == NOT_PASSING else f"{x}, {y} and {value}"
        raise UsageError("cannot draw a heat map", f"no case has {wanted}")
    (columns, column_of), (lines, line_of) = (_bins(p[axis] for p in points) for axis in (0, 1))
    cells: list[list[list[float]]] = [[[] for _ in columns] for _ in lines]
    for across, down, z in points:
        cells[line_of[down]][column_of[across]].append(z)
    share = value == NOT_PASSING
    means = [[round(math.fsum(c) / len(c), 4) if c else None for c in line] for line in cells]
    ranked = sorted(mean for line in means for mean in line if mean is not None)
    outliers = len(ranked) // 20  # One extreme cell would leave all the others one colour.
    heat = {
        "type": "heatmap",
        "z": means,
        "zmin": 0 if share else ranked[outliers],
        "zmax": 100 if share else ranked[-1 - outliers],
        "customdata": [[len(cell) for cell in line] for line in cells],
        "colorscale": [[0, "#d7ecf5"], [0.5, "#f6b26b"], [1, "#b3261e"]] if share else "Viridis",
        "showscale": False,  # Each cell holds its value, and a strict content policy bars the bar.
        "texttemplate": "%{z:.3~r}",
        "hovertemplate": "%{z:.4~r} over %{customdata} cases at %{x}, %{y}<extra></extra>",
        "hoverongaps": False,
        "xgap": 2,
        "ygap": 2,
    }
    axes = {
        name: {
            "title": {"text": _text(title)},
            "tickvals": list(range(len(labels))),
            "ticktext": labels,
            "showgrid": False,
            "zeroline": False,
            "automargin": True,
        }
        for name, title, labels in (("xaxis", x, columns), ("yaxis", y, lines))
    }
    title = "Cases not passing (%)" if share else f"Mean {_text(value)}"
    return {"data": [heat], "layout": axes | {"title": {"text": title, "font": {"size": 14}}}}


def heat_map(rows: Iterable[_Case], x: str, y: str, value: str = NOT_PASSING) -> Figure:
    """`heat_map_data` as a figure. `rows` is a suite's `cases`."""
    return _figure(**heat_map_data(rows, x, y, value))
