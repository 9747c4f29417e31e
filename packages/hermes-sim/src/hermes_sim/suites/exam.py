"""What a suite's verifier can say about the exam that was sat."""

from __future__ import annotations

from attrs import frozen


@frozen(kw_only=True)
class Exam:
    """The answer of a suite verifier's optional `exam(inputs)`. It is shown by the verdict.

    Args:
        usual: The conditions that are always named, such as `{"Vehicle": "the default car"}`.
        departures: Those that differ from the shipped exam's. They replace the usual ones.
        shipped: Whether the tests and limits are the shipped ones.
    """

    usual: dict[str, str]
    departures: dict[str, str]
    shipped: bool

    @property
    def facts(self) -> dict[str, str]:
        return self.usual | self.departures

    @property
    def statement(self) -> str:
        return " ".join(f"{label}: {text}." for label, text in self.facts.items())

    @property
    def caveat(self) -> str:
        """The departures alone, to follow the reason for a verdict."""
        return "".join(f". {label}: {text}" for label, text in self.departures.items())
