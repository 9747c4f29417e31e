"""What a kind of evidence must do (verify) and may do (reproduce, compare, export)."""

from __future__ import annotations

import abc
import enum
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, BinaryIO, ClassVar

from attrs import field, frozen

from hermes_evidence._kit.documents import Scalar
from hermes_evidence._kit.errors import IncompatibleEvidenceError, OperationalError
from hermes_evidence._kit.plugins import installed
from hermes_evidence.bundle import Bundle
from hermes_evidence.judging import Gate
from hermes_evidence.judging.conclusion import Conclusion, read_only

__all__ = [
    "Change",
    "Conclusion",
    "Discrepancy",
    "Effort",
    "EvidenceKind",
    "Outcome",
    "Rerun",
    "RerunOptions",
    "kind_of",
]


class Outcome(enum.StrEnum):
    """CHANGED is for what has no better or worse direction."""

    REGRESSED = "REGRESSED"
    IMPROVED = "IMPROVED"
    BECAME_UNAVAILABLE = "BECAME_UNAVAILABLE"
    BECAME_AVAILABLE = "BECAME_AVAILABLE"
    CHANGED = "CHANGED"
    UNCHANGED = "UNCHANGED"


@frozen
class Change:
    """One thing that was compared: its name, its two values, and which way it went."""

    subject: str
    baseline: Scalar | None
    candidate: Scalar | None
    outcome: Outcome


@frozen
class Discrepancy(Change):
    """How far a simulation is from what it models. `error` is None if either has no value."""

    error: float | None
    unit: str


@frozen(kw_only=True)
class RerunOptions:
    """The arguments of `hermes_evidence.reproduce`.

    `policies` and `simulator` are the only user code that a rerun may load.
    """

    policies: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    sample: int | None = None
    seed: int = 0
    executor: Executor | None = None
    simulator: str | None = None


@frozen(kw_only=True)
class Rerun:
    """`differences` is empty when running again gave the stored result.

    `proves` is what the evidence shows now that all of it has been run again. It stands in for a
    conclusion that left something unproved.
    """

    summary: str
    differences: tuple[str, ...] = ()
    facts: Mapping[str, Any] = field(factory=dict, converter=read_only)
    proves: Conclusion | None = field(default=None, repr=False)


@frozen(kw_only=True)
class Effort:
    """How a long verification may work. It never changes the result.

    Attributes:
        jobs: The most worker processes to start. None is one for each core.
        progress: Is called with the number of finished parts and their total.
    """

    jobs: int | None = None
    progress: Callable[[int, int], None] | None = None


class EvidenceKind(abc.ABC):
    """Register a subclass in `hermes.evidence_kinds`, under the manifest's `evidence_kind`.

    A method that is not overridden raises IncompatibleEvidenceError.

    Attributes:
        version: The newest version of its layout. It must read every earlier one.
        scope: What its reviews say that the evidence covers.
        limitations: What it does not show, in sentences for each review.
        compares_with: Other kinds that its `compare` takes, on either side.
        effort: What the caller of this verification asked for.
    """

    version: ClassVar[int] = 1
    scope: ClassVar[str] = "SIMULATION_ONLY"
    limitations: ClassVar[tuple[str, ...]] = ()
    compares_with: ClassVar[tuple[str, ...]] = ()
    effort: Effort = Effort()

    @abc.abstractmethod
    def verify(self, bundle: Bundle, gate: Gate | None) -> Conclusion:
        """Derive every stored claim again. Never import or run anything that the bundle names.

        Args:
            bundle: A bundle whose digests have been checked.
            gate: The reviewer's own gate, if there is one.

        Returns:
            What the evidence shows.

        Raises:
            hermes_evidence.InvalidEvidenceError: A stored claim does not follow.
        """

    def reproduce(self, bundle: Bundle, options: RerunOptions) -> Rerun:
        """Run a bundle's inputs again.

        Args:
            bundle: A verified bundle.
            options: What to run, and where.

        Returns:
            What was run, and how it differs from the stored result.
        """
        raise _unsupported("reproduce", bundle)

    def compare(self, baseline: Bundle, candidate: Bundle, axis: str | None) -> Sequence[Change]:
        """List the changes between two bundles.

        Args:
            baseline: The earlier verified bundle.
            candidate: The later one.
            axis: The one thing in which they may differ.

        Returns:
            A change for each thing that was compared.

        Raises:
            hermes_evidence.IncompatibleEvidenceError: They differ in something else too.
        """
        raise _unsupported("compare", baseline)

    def export(self, bundle: Bundle, to: str, stream: BinaryIO) -> None:
        """Write a bundle in another program's format.

        Args:
            bundle: A verified bundle.
            to: The name of the format, in lower case.
            stream: Where to write it.

        Raises:
            hermes_evidence.UsageError: There is no such format.
        """
        raise _unsupported("export", bundle)

    def export_case(self, bundle: Bundle, case: str, to: str, stream: BinaryIO) -> None:
        """Verify one case of a bundle that has many, and write it as `export` would.

        Args:
            bundle: A bundle whose digests have been checked.
            case: The case's id.
            to: The name of the format, in lower case.
            stream: Where to write it.

        Raises:
            hermes_evidence.UsageError: There is no such case or format.
            hermes_evidence.InvalidEvidenceError: A stored claim about the case does not follow.
        """
        raise _unsupported("export a case of", bundle)


def _unsupported(verb: str, bundle: Bundle) -> IncompatibleEvidenceError:
    why = f"a {bundle.manifest.evidence_kind} does not support it"
    return IncompatibleEvidenceError(f"cannot {verb} {bundle.path}", why)


def kind_of(bundle: Bundle) -> EvidenceKind:
    """The installed kind that reads a bundle.

    Args:
        bundle: An open bundle.

    Returns:
        A new instance of the kind that its manifest names.

    Raises:
        hermes_evidence.OperationalError: No installed package reads that kind.
        hermes_evidence.IncompatibleEvidenceError: A later release made the bundle.
    """
    name, version = bundle.manifest.evidence_kind, bundle.manifest.evidence_version
    what = f"cannot verify {bundle.path}"
    if name not in installed("evidence_kinds"):
        makers = [key for key in bundle.manifest.provenance if key.startswith("hermes-")]
        missing = [key for key in makers if key != "hermes-evidence"]
        fix = f"install the package that made it: {' or '.join(missing) or 'it is not recorded'}"
        raise OperationalError(what, f"no installed package reads a {name}", fix=fix)
    kind: EvidenceKind = installed("evidence_kinds")[name].load()()
    if not 1 <= version <= kind.version:
        why = f"this release does not read version {version} of a {name}"
        raise IncompatibleEvidenceError(what, why, fix="upgrade Hermes")
    return kind
