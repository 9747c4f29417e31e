"""Which findings set a verdict, and how it is explained."""

import pytest

from hermes_evidence import Finding, Severity, Status
from hermes_evidence.findings import decide, deciding, explain, status_of


def findings(*specs):
    """Each is `ID SEVERITY STATUS`."""
    return [
        Finding(id=name, severity=Severity(severity), status=Status(status), message=name.upper())
        for name, severity, status in map(str.split, specs)
    ]


@pytest.mark.parametrize(
    ("specs", "verdict", "causes", "reason"),
    [
        ([], "HOLD", "", "nothing was judged"),
        (["a hard pass", "b soft pass"], "PASS", "", "all 2 findings pass"),
        (["a hard pass", "b soft unavailable"], "CONDITIONAL", "b", "B (b)"),
        (["a soft fail", "b hard unavailable", "c hard pass"], "HOLD", "b", "B (b)"),
        ([f"{name} hard fail" for name in "abc"], "HOLD", "abc", "A (a); B (b); C (c)"),
        (
            [f"{name} soft fail" for name in "abcd"],
            "CONDITIONAL",
            "abcd",
            "A (a); B (b); C (c); and 1 more",
        ),
    ],
)
def test_the_worst_unmet_findings_decide_and_are_named(specs, verdict, causes, reason):
    assert decide(iter(findings(*specs))) == verdict
    assert "".join(finding.id for finding in deciding(iter(findings(*specs)))) == causes
    assert explain(iter(findings(*specs))) == reason


def test_what_was_not_measured_neither_passes_nor_fails():
    assert [status_of(passed) for passed in (True, False, None)] == ["pass", "fail", "unavailable"]
