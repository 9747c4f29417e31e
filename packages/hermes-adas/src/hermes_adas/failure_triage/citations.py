"""A citation names one stored value. Checking it reads that value again."""

from __future__ import annotations

import functools
from typing import Any, Literal

from attrs import frozen

from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import decode
from hermes_evidence.bundle import Bundle

# A citation is an address in the documented bundle format, so it spells these names itself.
EVENTS_FILE = "events.jsonl"
ROWS_FILE = "cases.jsonl"

CitationStatus = Literal["ok", "other_run", "stale", "unresolved", "wrong_value"]


@frozen(kw_only=True)
class Citation:
    """`locator` is a JSON Pointer into `file`. In JSON lines its first part is the line, from 0."""

    run: str
    file: str
    locator: str
    value: Any
    bundle_sha256: str


class Sources:
    """The files of one verified bundle, to cite from and to check against."""

    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._content = functools.lru_cache(maxsize=8)(self._read)

    def cite(self, file: str, *path: str | int) -> Citation:
        locator = "".join(f"/{str(part).replace('~', '~0').replace('/', '~1')}" for part in path)
        return Citation(
            run=self._bundle.manifest.name,
            file=file,
            locator=locator,
            value=self.resolve(file, locator),
            bundle_sha256=self._bundle.sha256,
        )

    def check(self, citation: Citation) -> tuple[CitationStatus, str]:
        bundle = self._bundle
        if citation.bundle_sha256.lower() != bundle.sha256:
            if citation.run != bundle.manifest.name:
                return "other_run", f"it cites {citation.run}, not {bundle.manifest.name}"
            return "stale", f"the bundle's digest is {bundle.sha256}"
        if citation.run != bundle.manifest.name:
            return "other_run", f"that digest belongs to {bundle.manifest.name}"
        try:
            stored = self.resolve(citation.file, citation.locator)
        except LookupError as error:
            return "unresolved", str(error)
        if not _same(stored, citation.value):
            return "wrong_value", f"the stored value is {stored!r:.200}"
        return "ok", ""

    def resolve(self, file: str, locator: str) -> Any:
        """Raises LookupError, with the reason."""
        if file not in self._bundle.manifest.files:
            raise LookupError(f"the bundle has no file {file}")
        if not locator.startswith("/"):
            raise LookupError("a locator is a JSON Pointer, such as /metrics/ttc.min_s")
        value = self._content(file)
        for part in locator[1:].split("/"):
            key = part.replace("~1", "/").replace("~0", "~")
            is_index = key.isascii() and key.isdigit() and len(key) < 10
            if isinstance(value, list) and is_index and int(key) < len(value):
                value = value[int(key)]
            elif isinstance(value, dict) and key in value:
                value = value[key]
            else:
                raise LookupError(f"{file} has nothing at {locator}")
            if isinstance(value, bytes):  # A line is parsed only when it is cited.
                value = decode(value, file=file)
        return value

    def _read(self, file: str) -> Any:
        data = self._bundle.read(file)
        if file.endswith(".jsonl"):
            return data.splitlines()
        if file.endswith(".json"):
            return decode(data, file=file)
        return documents.parse(data, file).data if file.endswith(".yaml") else None


def _same(stored: Any, cited: Any) -> bool:
    return bool(stored == cited) and isinstance(stored, bool) == isinstance(cited, bool)
