"""What an assist controller tells its driver. Any policy that uses these names can be judged."""

import enum
from typing import Final

MODE: Final = "mode"
LANE_WARNING: Final = "lane_warning"
# The level of `Action.warning` that asks the driver to take over.
TAKEOVER_WARNING: Final = 3


class Mode(enum.StrEnum):
    """A controller that cannot send text sends the position in this list, from 0."""

    OFF = "off"
    STANDBY = "standby"
    ACTIVE = "active"
    DEGRADED = "degraded"
    TAKEOVER_REQUEST = "takeover_request"
    MINIMUM_RISK_STOP = "minimum_risk_stop"


DRIVING_MODES: Final = frozenset(Mode) - {Mode.OFF, Mode.STANDBY}
HANDOVER_MODES: Final = frozenset({Mode.TAKEOVER_REQUEST, Mode.MINIMUM_RISK_STOP})
