"""What every command returns."""

from collections.abc import Iterator, Mapping
from typing import Any

EXIT_CODES = {
    "PASS": 0,
    "NOT_APPLICABLE": 0,
    "FAIL": 1,
    "NOT_CONFIGURED": 2,
    "ERROR": 2,
    "REVIEW_UNAVAILABLE": 3,
    "PARKED": 3,
}


class Result(Mapping[str, Any]):
    """A command's JSON document, as a read-only mapping. It is true only if the exit code is 0."""

    def __init__(self, document: Mapping[str, Any]) -> None:
        self._document = dict(document)

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._document)

    def __len__(self) -> int:
        return len(self._document)

    def __bool__(self) -> bool:
        return self.exit_code == 0

    @property
    def status(self) -> str:
        return str(self["status"])

    @property
    def reason(self) -> str:
        return str(self.get("reason", ""))

    @property
    def cached(self) -> bool:
        return bool(self.get("cached"))

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    @property
    def checks(self) -> list[dict[str, Any]]:
        return list(self.get("receipt", self).get("checks", []))

    def to_rows(self) -> list[dict[str, Any]]:
        """One flat row for each check."""
        columns = ("name", "status", "elapsed_ms", "reason")
        return [
            {**{key: check.get(key) for key in columns}, "cached": bool(check.get("cached"))}
            for check in self.checks
        ]

    def __repr__(self) -> str:
        return f"<Result {self.status}{': ' if self.reason else ''}{self.reason}>"

    def __str__(self) -> str:
        from hermes_gate.render import as_text

        return as_text(self, self.checks)

    def _repr_html_(self) -> str:
        import html

        return f"<pre>{html.escape(str(self))}</pre>"
