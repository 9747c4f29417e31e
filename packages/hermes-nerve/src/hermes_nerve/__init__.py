"""A Kanban worker's card closes only when its Definition of Done is proved."""

from .contract.criteria import Contract, Criterion
from .contract.reading import parse_card, read_card
from .errors import ContractError, NerveError
from .proof.prover import verify
from .proof.report import Report, Standing, State

__version__ = "0.1.0+hermes"

__all__ = [
    "Contract",
    "ContractError",
    "Criterion",
    "NerveError",
    "Report",
    "Standing",
    "State",
    "parse_card",
    "read_card",
    "verify",
]
