"""From a card's text to a `Contract`."""

from __future__ import annotations

import contextlib
import json
import re
import string
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...errors import ContractError
from ...text import suggestion
from ..criteria import MAX_CRITERIA, Contract, Criterion
from .markdown import MAX_ITEM_CHARS, Item, find_items
from .wording import understand

__all__ = [
    "DEFAULT_FILE",
    "card_text",
    "default_file",
    "parse_card",
    "read_card",
    "repository_default",
    "typed_contract",
]

DEFAULT_FILE = "DEFINITION_OF_DONE.md"
MAX_CARD_BYTES = 1_000_000

_ID = re.compile(r"[\[*]*(?P<id>(?:DOD|AC)-?\d+[a-z]?)\b[\]*]*\s?[:.)\u2013\u2014-]?\**\s", re.I)
_OPTIONAL = re.compile(r"\(optional\)|^optional:", re.I)
_REFERENCE = r"(?:#?\d+|(?:DOD|AC)-?\d+[a-z]?|`[\w.-]+`)"
_AFTER = re.compile(
    rf"\((?:after|depends on|needs):? ({_REFERENCE}(?:(?:, ?|,? and ){_REFERENCE})*)\)", re.I
)
_BUDGET = re.compile(
    r"(?:DOD-BUDGET:? )?token (?:budget|target)(?::| is| of)? "
    r"(?:(\d{1,3}(?:[,_ ]\d{3}){1,3}|\d{1,12})|(\d{1,6}(?:\.\d{1,2})?) ?([km]))(?: tokens)?\.?",
    re.I,
)


def parse_card(text: str, *, whole: bool = False) -> Contract | None:
    """Read the Definition of Done in a card's Markdown.

    Args:
        text: The card.
        whole: Take a text without the usual heading as the list itself.

    Returns:
        The contract, or None if the card has no Definition of Done.

    Raises:
        ContractError: The card is too long, or a criterion cannot be read. It names the line.
    """
    if len(text) > MAX_CARD_BYTES:
        raise ContractError(f"The card is longer than {MAX_CARD_BYTES:,} characters.")
    items = find_items(text)
    if items is None and whole:
        items = find_items(text, whole=True)
    if items is None:
        return None
    draft = _Draft()
    for item in items:
        try:
            draft.add_item(item)
        except ContractError as error:
            raise ContractError(f"Line {item.line}: {error}") from None
    return draft.finish()


def typed_contract(criteria: Sequence[Any], token_target: int | None = None) -> Contract:
    """Build a contract from typed criteria, or from sentences as they would stand in a list."""
    draft = _Draft()
    draft.add_document({"criteria": criteria, "token_target": token_target})
    return draft.finish()


def card_text(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        data = file.read(MAX_CARD_BYTES + 1)
    if len(data) > MAX_CARD_BYTES:
        raise ContractError(f"The file is larger than {MAX_CARD_BYTES:,} bytes.")
    with contextlib.suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return data.decode("utf-8-sig")
    raise ContractError("This is not UTF-8 text. Save it as UTF-8.")


def read_card(path: Path | str, *, whole: bool = False) -> Contract:
    """Return the Definition of Done in the Markdown file at `path`. `whole` is as in `parse_card`.

    Raises:
        ContractError: The file cannot be read, is not UTF-8 or has no valid Definition of Done.
    """
    try:
        contract = parse_card(card_text(path), whole=whole)
    except OSError as error:
        raise ContractError(f"Cannot read {path}: {error.strerror}.") from None
    except ContractError as error:
        raise ContractError(f"{path}: {error}") from None
    if contract is None:
        raise ContractError(
            f"{path} has no Definition of Done. Put a list under a heading named "
            "'Definition of Done', 'Acceptance Criteria' or 'Done Criteria'."
        )
    return contract


def default_file(workspace: Path) -> Path | None:
    """The default that is nearest to the workspace, within its repository."""
    folders = [workspace, *workspace.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), 0)
    return next(filter(Path.is_file, (f / DEFAULT_FILE for f in folders[: top + 1])), None)


def repository_default(workspace: Path) -> Contract | None:
    file = default_file(workspace)
    return read_card(file, whole=True) if file else None


class _Draft:
    """Collects criteria in card order, then resolves what they call each other."""

    def __init__(self) -> None:
        self._criteria: list[dict[str, Any]] = []
        self._ids: dict[str, list[str]] = {}  # A position or an id, to the criteria it became.
        self._position = 0
        self._token_target: Any = None

    def add_item(self, item: Item) -> None:
        if item.language is None:
            self._add_sentence(item.text)
            return
        try:
            document = (json.loads if item.language == "json" else tomllib.loads)(item.text)
        except (ValueError, RecursionError) as error:
            raise ContractError(
                f"the block is not valid {item.language.upper()}: {error}"
            ) from None
        self.add_document({"criteria": document} if isinstance(document, list) else document)

    def add_document(self, document: Any) -> None:
        known = ("criteria", "token_target")
        if not isinstance(document, dict) or not isinstance(document.get("criteria", []), list):
            raise ContractError("criteria must be a list. In TOML, write [[criteria]].")
        for name in document.keys() - known:
            raise ContractError(f"unknown field {name!r}. {suggestion(name, known)}")
        if document.get("token_target") is not None:
            self._token_target = document["token_target"]
        for entry in document.get("criteria", []):
            if isinstance(entry, str):
                self._add_sentence(entry)
            elif isinstance(entry, Mapping):
                self._add(dict(entry))
            else:
                raise ContractError(f"a criterion is a table or a sentence, not {entry!r}.")

    def _add_sentence(self, text: str) -> None:
        if budget := _BUDGET.fullmatch(text):
            whole, number, unit = budget.groups()
            scale = {"k": 1e3, "m": 1e6}[unit.lower()] if unit else 1
            self._token_target = round(float(number or re.sub(r"\D", "", whole)) * scale)
            return
        fields: dict[str, Any] = {}
        if named := _ID.match(text):
            fields["id"], text = named["id"].upper(), text[named.end() :]
        text, optional = _OPTIONAL.subn("", text)
        if optional:
            fields["required"] = False
        references = re.findall(_REFERENCE, " ".join(_AFTER.findall(text)), re.I)
        fields["depends_on"] = [name.strip("#`") for name in references]
        self._add({**fields, "description": _AFTER.sub("", text).strip()})

    def _add(self, fields: dict[str, Any]) -> None:
        self._position += 1
        name = fields.setdefault("id", f"DOD-{self._position:02}")
        description = fields.get("description")
        if "kind" in fields:
            parts = [fields]
        elif isinstance(description, str) and len(description) <= MAX_ITEM_CHARS:
            parts = [{**check, **fields} for check in understand(description)]
        else:
            raise ContractError(f"Criterion {name} needs a kind, or a one-sentence description.")
        if len(self._criteria) + len(parts) > MAX_CRITERIA:
            raise ContractError(f"More than {MAX_CRITERIA} criteria. Split the card.")
        if len(parts) > 1:
            for part, letter in zip(parts, string.ascii_lowercase, strict=False):
                part["id"] = f"{name}{letter}"
        self._criteria += [Criterion.from_dict(part).to_dict() for part in parts]
        ids = [part["id"] for part in parts]
        self._ids.setdefault(str(self._position), ids)
        self._ids[name.upper()] = ids

    def finish(self) -> Contract:
        for fields in self._criteria:
            fields["depends_on"] = [
                found for name in fields["depends_on"] for found in self._resolve(name)
            ]
        return Contract(tuple(map(Criterion.from_dict, self._criteria)), self._token_target)

    def _resolve(self, name: str) -> list[str]:
        if any(fields["id"] == name for fields in self._criteria):
            return [name]
        return self._ids.get(name.upper(), [name])
