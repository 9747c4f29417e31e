from hermes_sim import Action

BRAKE_TTC_S = 0.9


class Timed:
    """It brakes at a fixed time to collision, which is too late at speed."""

    def reset(self, context):
        self.braking = False

    def act(self, observation):
        ttc = min((seen.ttc_s for seen in observation.objects), default=99.0)
        self.braking = self.braking or ttc < BRAKE_TTC_S
        return Action(accel_mps2=-9.0 if self.braking else None, warning=int(ttc < 3))
