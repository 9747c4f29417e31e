"""The merged graph as a Mermaid flowchart."""

import re
from collections.abc import Mapping
from typing import Any

from ..model.connections import Identities, bare, deviations, observed
from ..model.records import Contents
from ..model.values import printable

RED = "#d1242f"
# Anything but plain words might be markup to Mermaid, Markdown or HTML: it becomes an entity code.
PLAIN = re.compile(r"([A-Za-z0-9]+(?:[_/-]+[A-Za-z0-9]+)*)|.")


def to_mermaid(report: Mapping[str, Any]) -> str:
    """Return `report` as a Mermaid flowchart of agents and tools. New connections are red."""
    run = Contents(report)
    identities, new = Identities(run), deviations(run)
    seen = observed(run, identities)
    ends = [*identities.values(), *(end for key in seen for end in (key.source, key.target))]
    nodes = {end: f"n{place}" for place, end in enumerate(dict.fromkeys(ends))}
    lines = ["flowchart LR"]
    for end, node in nodes.items():
        text = PLAIN.sub(lambda found: found[1] or f"#{ord(found[0])};", printable(bare(end)))
        lines.append(f'{node}(["{text}"])' if end.startswith("tool:") else f'{node}["{text}"]')
    for key, usage in seen.items():
        words = f"{'new ' if key in new else ''}{usage.connection.kind} x{usage.count}"
        arrow = "-->" if key.kind in ("uses", "lineage") else "-.->"
        lines.append(f'{nodes[key.source]} {arrow}|"{words}"| {nodes[key.target]}')
    if red := [str(place) for place, key in enumerate(seen) if key in new]:
        lines.append(f"linkStyle {','.join(red)} stroke:{RED},stroke-width:3px")
    return "\n  ".join(lines) + "\n"
