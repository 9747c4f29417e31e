"""A card is refused with a message, or gives a contract that can be stored and read again."""

import json
from pathlib import Path

from mutators import NUMBERS, Change, words

from hermes_nerve.contract.criteria import Contract
from hermes_nerve.contract.reading import parse_card
from hermes_nerve.errors import ContractError

VALUES = ("[]", "{}", "null", "true", "1979-05-27", "\\ud800", "\\u0000", "\r", "\t", "İ", "ſ", "K")  # noqa: RUF001


def seeds() -> list[bytes]:
    return (Path(__file__).parents[1] / "seeds" / "cards.md").read_bytes().split(b"\n%%\n")


def changer(seeds: list[bytes]) -> Change:
    return words(seeds, *NUMBERS, *VALUES)


def check(data: bytes) -> bool:
    try:
        contract = parse_card(data.decode(errors="replace"), whole=True)
    except ContractError:
        return False
    if contract is None:
        return False
    stored = json.dumps(contract.to_dict(), allow_nan=False)
    assert Contract.from_dict(json.loads(stored)).hash == contract.hash
    assert len(contract.in_order()) == len(contract.criteria)
    assert all(criterion.understood_as for criterion in contract.criteria)
    return True
