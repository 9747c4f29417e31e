"""Ask a policy for its action, and turn its mistakes into errors that say when they happened."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, final

from hermes_evidence._kit.errors import HermesError, OperationalError
from hermes_evidence._kit.plugins import user_code_error
from hermes_sim.world.action import Action
from hermes_sim.world.observation import Observation


@final
class Asker:
    """`answered` is called after each answer."""

    def __init__(self, policy: Any, answered: Callable[[], object]) -> None:
        self._policy, self._answered = policy, answered

    def ask(self, observation: Observation) -> Action:
        try:
            action: object = self._policy.act(observation)
        except HermesError:
            raise
        except (Exception, SystemExit) as error:
            raise user_code_error(_failed(observation), error) from None
        if not isinstance(action, Action):
            why = f"{type(self._policy).__name__}.act() returned {type(action).__name__}"
            fix = "return hermes_sim.Action(...); Action() leaves the driving to the script"
            raise OperationalError(_failed(observation), why, fix=fix)
        self._answered()
        return action


def _failed(observation: Observation) -> str:
    return f"the policy failed at {observation.time_s:g} s"
