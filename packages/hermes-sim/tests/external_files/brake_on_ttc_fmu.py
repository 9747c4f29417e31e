"""The starter's BrakeOnTtc as an FMI 2 unit, with the names and units of somebody else's model."""

from pythonfmu import Boolean, Fmi2Causality, Fmi2Slave, Fmi2Variability, Integer, Real


class BrakeOnTtc(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.brake_ttc_s, self.range, self.range_rate, self.target_valid = 2.0, 0.0, 0.0, False
        self.decel_request, self.aeb_active, self.warning = 8.0, False, 0
        inputs = {"causality": Fmi2Causality.input}
        outputs = {"causality": Fmi2Causality.output}
        discrete = {"variability": Fmi2Variability.discrete}
        for variable in (
            Real(
                "brake_ttc_s", causality=Fmi2Causality.parameter, variability=Fmi2Variability.fixed
            ),
            Real("range", **inputs),
            Real("range_rate", **inputs),
            Boolean("target_valid", **inputs, **discrete),
            Real("decel_request", **outputs),
            Boolean("aeb_active", **outputs, **discrete),
            Integer("warning", **outputs, **discrete),
        ):
            self.register_variable(variable)

    def do_step(self, current_time, step_size):
        closing = self.target_valid and self.range_rate < -1e-3
        ttc_s = max(self.range, 0.0) / -self.range_rate if closing else float("inf")
        self.aeb_active = bool(self.aeb_active or ttc_s < self.brake_ttc_s)
        self.warning = 2 if self.aeb_active else int(ttc_s < self.brake_ttc_s + 1.0)
        return True
