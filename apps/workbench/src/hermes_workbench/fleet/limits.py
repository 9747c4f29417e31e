"""How large a day may be, for a browser to replay it."""

from __future__ import annotations

from hermes_evidence import ConfigurationError
from hermes_fleet import Scenario

MAX_VEHICLES = 5_000
MAX_REQUESTS = 300_000
MAX_DAYS = 7


def check_size(scenario: Scenario) -> int:
    """Refuse a day that is too large, and return the number of its requests on one seed."""
    clock = scenario.settings.clock

    def require(field: str, size: float, limit: int, unit: str) -> None:
        if size > limit:
            why = f"it has {size:,.0f} {unit}, and a page replays {limit:,} at most"
            fix = "use `hermes fleet` on the command line for more"
            raise ConfigurationError(f"{scenario.name} is too large", why, fix=fix, field=field)

    require("vehicles", scenario.settings.fleet_size, MAX_VEHICLES, "vehicles")
    require("clock", (clock.end_s - clock.start_s) / 3600, MAX_DAYS * 24, "hours")
    requests = scenario.count_requests()
    require("demand", requests, MAX_REQUESTS, "requests")
    return requests
