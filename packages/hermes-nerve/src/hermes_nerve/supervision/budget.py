"""How many tokens a run of a card should need."""

from __future__ import annotations

import math

from ..contract.criteria import Contract

FLOOR_TOKENS = 70_000
CAP_TOKENS = 2_000_000
CHECKPOINTS = (0.4, 0.7)


def token_target(contract: Contract, body: str, scale: float = 1.0) -> int:
    """The card's own figure, or an estimate from its size. Every request's input counts."""
    if contract.token_target:
        return contract.token_target
    estimate = 120_000 + 75_000 * len(contract.criteria) + min(250_000, 25 * len(body))
    rounded = math.ceil(min(estimate * 1.25, CAP_TOKENS) * scale / 10_000) * 10_000
    return max(FLOOR_TOKENS, rounded)
