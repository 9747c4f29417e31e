from hermes_sim import Action, Observation, PolicyContext


class MyAeb:
    def reset(self, context: PolicyContext) -> None:
        self.braking = False

    def act(self, observation: Observation) -> Action:
        ttc = min((o.ttc_s for o in observation.objects if o.height_m > 0.1), default=99.0)
        self.braking = self.braking or ttc < 1.5
        return Action(accel_mps2=-9.0 if self.braking else None, warning=int(ttc < 2.6))
