"""Flow's line in `hermes doctor`."""

from ..history import hosts_found, load
from ..hosts.hermes_agent.home import STATE_FILE, current_home
from ..model.values import FlowError


def checks() -> list[tuple[str, str, str]]:
    title, found = "Flow history", hosts_found()
    if not found:
        detail = f"no Hermes Agent database at {current_home() / STATE_FILE}, and no other history"
        return [(title, "NOT_AVAILABLE", detail)]
    try:
        for database in found.get("hermes-agent", ()):
            load(database, last=1)
    except FlowError as error:
        return [(title, "WARN", str(error))]
    return [(title, "PASS", ", ".join(str(path) for places in found.values() for path in places))]
