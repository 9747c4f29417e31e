"""Start a policy for one run, ask it at each step, and close it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator

from hermes_evidence._kit.plugins import user_code_errors
from hermes_sim.policies.asking import Asker
from hermes_sim.policies.external.controller import Controller
from hermes_sim.policies.interface import Policy, PolicyContext
from hermes_sim.policies.loading import PolicySpec
from hermes_sim.scenario.stage import Stage
from hermes_sim.world.action import Action
from hermes_sim.world.observation import Observation


class Host:
    """`log` and `files_read` are filled when the run ends. `Played` explains them."""

    def __init__(self, spec: PolicySpec) -> None:
        self._spec = spec
        self.log = b""
        self.files_read: dict[str, str] = {}

    @contextlib.contextmanager
    def running(
        self, stage: Stage, seed: int, simulator: object
    ) -> Iterator[Callable[[Observation], Action]]:
        spec = self._spec
        with spec.started(seed) as (factory, start):
            context = PolicyContext(
                step_s=stage.scenario.step_s,
                seed=seed,
                vehicle=stage.vehicle,
                config=spec.config(factory),
                simulator=simulator if spec.native_simulator else None,
            )
            with _opened(factory, context) as policy:
                yield Asker(policy, start.answered).ask
        self.log = policy.log if isinstance(policy, Controller) else b""
        self.files_read = start.files_read


@contextlib.contextmanager
def _opened(factory: Callable[[], Policy], context: PolicyContext) -> Iterator[Policy]:
    with user_code_errors("the policy failed to start"):
        policy = factory()
    close = getattr(policy, "close", lambda: None)
    try:
        with user_code_errors("the policy failed to start"):
            policy.reset(context)
        yield policy
    except BaseException:
        with contextlib.suppress(Exception):  # The first failure is the one to report.
            close()
        raise
    with user_code_errors("the policy failed to close"):
        close()
