"""A controller whose actions fill every kind of column."""

from hermes_sim import Action, Observation


class Signalling:
    def reset(self, context: object) -> None:
        pass

    def act(self, observation: Observation) -> Action:
        if observation.time_s < 0.03:
            return Action()
        signals = {"stage": "braking", "armed": True, "time_s": observation.time_s}
        return Action(accel_mps2=-6, steer_rad=0.01, warning=2, signals=signals)
