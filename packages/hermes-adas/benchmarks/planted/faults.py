"""The reference controller, each time with one flaw that shows only in a narrow region."""

from hermes_adas.controller import Adas
from hermes_sim import Action, DetectedObject, Observation


class _Flawed(Adas):
    def act(self, observation: Observation) -> Action:
        speed_mps = observation.ego.speed_mps
        objects = tuple(self.distort(seen, speed_mps) for seen in observation.objects)
        return super().act(observation._replace(objects=objects))

    def distort(self, seen: DetectedObject, speed_mps: float) -> DetectedObject:
        raise NotImplementedError


class WrongTableCell(_Flawed):
    """Range is calibrated by an interpolated table over speed and offset. One cell is wrong."""

    ERROR = 0.6

    def distort(self, seen: DetectedObject, speed_mps: float) -> DetectedObject:
        weight = max(1 - abs(speed_mps * 3.6 - 90) / 30, 0) * max(1 - abs(seen.y_m - 0.6) / 0.6, 0)
        return seen._replace(x_m=seen.x_m + self.ERROR * weight * seen.gap_m)


class ClippedLeadBraking(_Flawed):
    """The signal that carries a lead's deceleration saturates."""

    LIMIT_MPS2 = 3.3

    def distort(self, seen: DetectedObject, speed_mps: float) -> DetectedObject:
        return seen._replace(accel_mps2=max(seen.accel_mps2, -self.LIMIT_MPS2))


class SlowCrossingEstimate(_Flawed):
    """The speed of whatever crosses is underestimated."""

    SHARE = 0.58

    def distort(self, seen: DetectedObject, speed_mps: float) -> DetectedObject:
        return seen._replace(vy_mps=self.SHARE * seen.vy_mps)
