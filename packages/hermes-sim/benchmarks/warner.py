"""The benchmarks' controller. It reads every object and only warns, so the script drives."""

from hermes_sim import Action, Observation, PolicyContext

WARN_TTC_S = 2.0


class Warner:
    def reset(self, context: PolicyContext) -> None:
        pass

    def act(self, observation: Observation) -> Action:
        warning = 0
        for seen in observation.objects:
            if seen.ttc_s < WARN_TTC_S:
                warning = 1
        return Action(warning=warning)
