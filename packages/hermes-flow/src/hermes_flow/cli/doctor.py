"""Flow's line in `hermes doctor`."""

from ..history import load
from ..hosts.hermes_agent.home import STATE_FILE, current_home
from ..model.values import FlowError


def checks() -> list[tuple[str, str, str]]:
    title, path = "Flow history", current_home() / STATE_FILE
    if not path.is_file():
        return [(title, "NOT_AVAILABLE", f"no Hermes Agent database at {path}")]
    try:
        load(path, last=1)
    except FlowError as error:
        return [(title, "WARN", str(error))]
    return [(title, "PASS", str(path))]
