"""What the light and the air do to a sensor."""

from __future__ import annotations

from attrs import field, frozen

from hermes_evidence._kit.documents import limits

DAYLIGHT_LUX = 100_000.0
CLEAR_M = 100_000.0
MAX_LIGHT_LUX = 200_000.0
MAX_RAIN_MMPH = 500.0
_DULL_LUX = 10_000.0


@frozen(kw_only=True)
class Weather:
    """`visibility_m` is how far one sees in fog, and `rain_mmph` is millimetres in an hour."""

    light_lux: float = field(default=DAYLIGHT_LUX, validator=limits(ge=0, le=MAX_LIGHT_LUX))
    visibility_m: float = field(default=CLEAR_M, validator=limits(ge=1, le=CLEAR_M))
    rain_mmph: float = field(default=0.0, validator=limits(ge=0, le=MAX_RAIN_MMPH))

    def in_words(self) -> str:
        """How it differs from a clear day, or nothing."""
        parts = [
            f"light {self.light_lux:g} lux" if self.light_lux < _DULL_LUX else "",
            f"visibility {self.visibility_m:g} m" if self.visibility_m < CLEAR_M else "",
            f"rain {self.rain_mmph:g} mm/h" if self.rain_mmph else "",
        ]
        return ", ".join(filter(None, parts))


FAIR = Weather()
