"""A first policy. Try it with:

hermes run --scenario scenarios/sim/braking_lead.yaml --policy policies/my_policy.py:BrakeOnTtc
"""

from hermes_sim import Action, Observation, PolicyContext


class BrakeOnTtc:
    """Warns, then brakes to a stop, as the time to collision falls."""

    def reset(self, context: PolicyContext) -> None:
        self.brake_ttc_s = context.config.get("brake_ttc_s", 2.0)
        self.braking = False

    def act(self, observation: Observation) -> Action:
        lead = observation.lead
        ttc_s = lead.ttc_s if lead else float("inf")
        self.braking = self.braking or ttc_s < self.brake_ttc_s
        if self.braking:
            return Action(accel_mps2=-8.0, warning=2)
        return Action(warning=1 if ttc_s < self.brake_ttc_s + 1.0 else 0)
