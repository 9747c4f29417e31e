"""A bundle as the pages know it, and a bounded memory of those that were verified."""

from __future__ import annotations

import functools
import threading
from collections import OrderedDict
from collections.abc import Mapping
from typing import Any

from hermes_evidence.findings import Finding, Severity, Status, deciding
from hermes_evidence.review import ArtifactRoot, Bundle, Review
from hermes_sim.review import RUN_KIND, SUITE_KIND, Trace, case_rows, trace_of
from hermes_workbench.review.cases import Cases

MAX_CACHED = 16
MAX_CACHED_BYTES = 64 * 2**20

_KIND_NAMES = {RUN_KIND: "Run", SUITE_KIND: "Suite"}


def kind_name(kind: str | None) -> str:
    words = (kind or "unknown").removeprefix("hermes.").replace("-", " ").replace(".", " ")
    return _KIND_NAMES.get(kind or "", words.capitalize())


class Evidence:
    """`bundle` is None for invalid evidence, so that none of its claims can be read."""

    def __init__(self, review: Review, bundle: Bundle | None) -> None:
        self.review, self.bundle = review, bundle
        self.is_run = review.evidence_kind == RUN_KIND
        self.is_suite = review.evidence_kind == SUITE_KIND

    @functools.cached_property
    def trace(self) -> Trace:
        assert self.bundle is not None
        return trace_of(self.bundle)

    @functools.cached_property
    def cases(self) -> Cases:
        assert self.bundle is not None
        return Cases(self.bundle, case_rows(self.bundle), self.review.facts["kept"])

    @property
    def size_bytes(self) -> int:
        """Of the files that `trace` or `cases` hold in memory."""
        files = self.bundle.manifest.files if self.bundle else {}
        return sum(entry.size_bytes for name, entry in files.items() if "/" not in name)

    def tables(self, kind: str) -> list[Mapping[str, Any]]:
        """What a suite's verifier gave to be drawn."""
        given = self.review.facts.get("tables", ())
        return [t for t in given if isinstance(t, Mapping) and t.get("type") == kind]

    @property
    def summary(self) -> Mapping[str, Any] | None:
        return next(iter(self.tables("summary")), None)

    @property
    def kind(self) -> str:
        return "Assessment" if self.summary else kind_name(self.review.evidence_kind)

    @property
    def title(self) -> str:
        facts = {**self.review.facts, **(self.summary or {})}
        names = (facts.get(key) for key in ("title", "suite", "scenario", "name"))
        return next((name for name in names if isinstance(name, str)), self.review.bundle)

    @property
    def deciding(self) -> list[Finding]:
        return deciding(self.review.findings)

    def findings(self, *, required: bool) -> list[Finding]:
        """Those that were not met come first."""
        chosen = (f for f in self.review.findings if (f.severity is Severity.HARD) == required)
        return sorted(chosen, key=lambda finding: finding.status is Status.PASS)

    @property
    def views(self) -> dict[str, str]:
        if self.bundle is None:
            return {}
        return {
            "overview": "Overview",
            "evidence": "Evidence",
            **({"timeline": "Timeline"} if self.is_run else {}),
            **({"cases": "Cases", "heat-map": "Heat map"} if self.is_suite else {}),
            "provenance": "Provenance",
            "limitations": "Limitations",
        }


class Library:
    """Every request hashes the bundle again; only the judging of unchanged bytes is remembered."""

    def __init__(self, root: ArtifactRoot) -> None:
        self.root = root
        self._known: OrderedDict[str, Evidence] = OrderedDict()
        self._lock = threading.Lock()

    def open(self, selection: str) -> Evidence:
        selection = selection.removesuffix("/")
        with self._lock:
            found = self._known.pop(selection, None)
        if found is None or found.review.bundle_sha256 != self.root.digest(selection):
            found = Evidence(*self.root.examine(selection))
        if found.bundle is not None:
            self._remember(selection, found)
        return found

    def _remember(self, selection: str, evidence: Evidence) -> None:
        with self._lock:
            known = self._known
            known[selection] = evidence
            while len(known) > MAX_CACHED or (
                len(known) > 1 and sum(e.size_bytes for e in known.values()) > MAX_CACHED_BYTES
            ):
                known.popitem(last=False)
