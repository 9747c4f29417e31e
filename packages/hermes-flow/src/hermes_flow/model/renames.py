"""Names that Hermes Agent has changed. Baselines and rules match in either spelling."""

import re

BRIDGE = "tool_call"  # The host hides large tool sets behind this one.
# These only read the list of what is behind the bridge, so they open no new path.
CATALOGUE_TOOLS = ("tool_search", "tool_describe")
_FORMER_TOOLS = {
    "todo_list": "todo",
    "process_manage": "process",
    "cronjob_manage": "cronjob",
    "gui_tour": "tour",
    "show_tip": "tip",
}
_ONE_SHOT = re.compile(r"^agent:oneshot(?=$|[@/])")


def former_tool(tool: str) -> str:
    return _FORMER_TOOLS.get(tool, tool)


def former_end(end: str) -> str:
    """A connection's end, as a run on Hermes Agent 0.19 would have it."""
    if end.startswith("tool:"):
        return f"tool:{former_tool(end[5:])}"
    return _ONE_SHOT.sub("agent:cli", end)
