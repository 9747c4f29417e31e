"""The reviewer is a scripted stand-in that speaks CodeRabbit's agent-mode JSONL."""

import json

import pytest
from gate_project import COMPLETE, STAGE, stage

from hermes_gate import boundary, fast, full, review

FINDING = {"type": "finding", "severity": "critical", "fileName": "a.py", "comment": "Off by one."}


def reviewed(project, *events, then=""):
    project.reviewer(*events, then=then)
    project.write("a.py")
    fast(project)
    return review(project)


def test_review_waits_for_a_matching_fast_pass(project):
    project.reviewer(COMPLETE)
    project.write("a.py")
    fast(project)
    project.write("a.py", "later\n")
    assert (review(project).status, project.calls("coderabbit")) == ("PARKED", [])


def test_the_same_bytes_are_reviewed_once_before_a_push(project):
    base = project.git("rev-parse", "HEAD")
    assert reviewed(project, {"type": "heartbeat"}, COMPLETE).status == "PASS"
    project.commit()
    assert boundary("push", project)
    assert review(project).cached
    assert project.calls("coderabbit") == [
        f"review --agent --include-untracked --base-commit {base}"
    ]


def test_reviews_of_successive_commits_add_up_unless_one_is_skipped(project):
    project.reviewer(COMPLETE)
    for name in ("b.py", "c.py", "skipped.py", "d.py"):
        project.write(name)
        if name != "skipped.py":
            assert fast(project)
            assert review(project)
        project.commit()
        fast(project)
        assert bool(boundary("push", project)) == (name in ("b.py", "c.py"))


def test_a_deletion_alone_can_be_reviewed_and_pushed(project):
    project.reviewer(COMPLETE)
    project.git("rm", "-q", "a.py")
    project.commit()
    assert review(project)
    assert "--committed" in project.calls("coderabbit")[0]
    assert boundary("push", project)


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({}, "FAIL"),
        ({"severity": "Major", "typeName": "Potential issue"}, "FAIL"),
        ({"category": "Data loss"}, "FAIL"),
        ({"category": "style"}, "PASS"),
        ({"severity": "minor", "category": "security"}, "PASS"),
        ({"severity": "catastrophic"}, "REVIEW_UNAVAILABLE"),
        ({"severity": None}, "REVIEW_UNAVAILABLE"),
    ],
)
def test_a_serious_finding_blocks_unless_its_category_is_known_to_be_minor(
    project, changes, status
):
    result = reviewed(project, FINDING | changes, COMPLETE)
    assert result.status == status
    assert len(result["findings"]) == (status == "FAIL")


def test_a_finding_is_reported_in_one_shape(project):
    result = reviewed(
        project, FINDING | {"lineNumber": "7"}, FINDING | {"severity": "info"}, COMPLETE
    )
    expected = {"severity": "critical", "category": "uncategorised", "path": "a.py", "line": 7}
    assert result["findings"] == [{**expected, "message": "Off by one."}]
    assert result["receipt"]["suppressed_count"] == 1
    assert "[critical] a.py:7 Off by one." in str(result)


@pytest.mark.parametrize(
    ("events", "then"),
    [
        ([json.dumps(FINDING)[:40], COMPLETE], ""),
        ([{"type": "complete", "status": "review_skipped"}], ""),
        ([COMPLETE | {"findings": 2}], ""),
        ([COMPLETE | {"outcome": "failed"}], ""),
        ([COMPLETE | {"unreviewedFileCount": 3}], ""),
        ([{"type": "error", "message": "not authenticated"}, COMPLETE], ""),
        ([{"type": "status"}], ""),
        ([], ""),
        ([COMPLETE], "exit 1"),
        ([COMPLETE], "sleep 60"),
    ],
)
def test_a_review_that_is_not_whole_is_never_a_pass(project, events, then):
    if "sleep" in then:
        project.profile(STAGE, "[review]\ntimeout_seconds = 0.5")
    result = reviewed(project, *events, then=then)
    assert (result.status, result.exit_code) == ("REVIEW_UNAVAILABLE", 3)
    project.commit()
    assert boundary("push", project)["missing"] == ["review"]


def test_a_long_review_is_read_to_its_end(project):
    chatter = [{"type": "status", "message": "x" * 1000}] * 200
    assert reviewed(project, *chatter, FINDING, *chatter, COMPLETE).status == "FAIL"


def test_content_that_changes_during_the_review_earns_nothing(project):
    assert reviewed(project, COMPLETE, then="echo fine = 1 > a.py").status == "ERROR"
    project.commit()
    assert boundary("push", project)["missing"] == ["review"]


def test_two_completed_reviews_park_the_change_until_full_passes(project):
    project.profile(STAGE, stage("true", kind="full"))
    assert [reviewed(project).status for _ in range(3)] == ["REVIEW_UNAVAILABLE"] * 3
    statuses = [reviewed(project, FINDING, COMPLETE).status for _ in range(3)]
    assert statuses == ["FAIL", "FAIL", "PARKED"]
    full(project)
    assert review(project).status == "FAIL"


def test_a_stricter_review_policy_needs_a_new_review(project):
    project.write(".git/info/exclude", ".hermes/\n")
    project.git("rm", "-q", "--cached", ".hermes/gate.toml")
    project.publish()
    assert reviewed(project, FINDING | {"severity": "minor"}, COMPLETE)
    project.write(".hermes/gate.toml", STAGE + '[review]\nmaterial_severities = ["minor"]')
    assert review(project).status == "FAIL"


def test_a_repository_without_a_reviewer_can_say_so(project):
    project.profile(STAGE, '[review]\nrequired = false\nargv = ["absent"]')
    project.commit("a.py")
    assert boundary("push", project)["missing"] == ["fast"]
    fast(project)
    assert boundary("push", project)


def test_the_declared_fallback_is_given_the_base(project):
    project.profile(STAGE, '[review]\nargv = ["absent"]\nfallback_argv = ["second"]')
    project.reviewer(COMPLETE, name="second", then='echo "$HERMES_GATE_BASE" >&2')
    receipt = reviewed(project)["receipt"]
    assert (receipt["status"], receipt["provider"]) == ("PASS", "second")
    assert receipt["checks"][1]["stderr"].strip() == project.git("rev-parse", "HEAD")


def test_a_fallback_cannot_bury_a_finding(project):
    project.profile(STAGE, '[review]\nfallback_argv = ["second"]')
    project.reviewer(COMPLETE, name="second")
    result = reviewed(project, FINDING, then="exit 1")
    assert (result.status, len(result["findings"])) == ("REVIEW_UNAVAILABLE", 1)


@pytest.mark.parametrize(
    ("document", "status"),
    [
        ({"verdict": "PASS", "findings": []}, "PASS"),
        ({"verdict": "PASS", "findings": [{"severity": "WARNING", "title": "Race"}]}, "FAIL"),
        ({"verdict": "UNEVALUATED", "findings": []}, "REVIEW_UNAVAILABLE"),
        ({"verdict": "FAIL", "findings": []}, "REVIEW_UNAVAILABLE"),
        ({"verdict": "PASS"}, "REVIEW_UNAVAILABLE"),
    ],
)
def test_the_automatic_fallback_reviews_committed_work_only(project, document, status):
    project.tool("hermes-pr-review", f"echo '{json.dumps(document)}' > \"$6/review.json\"")
    assert not reviewed(project)["receipt"]["fallback_attempted"]
    project.commit()
    result = review(project)
    assert (result.status, result["receipt"]["fallback_provider"]) == (status, "hermes-pr-review")


@pytest.mark.parametrize("sign", [{"reused": True}, {"message": "No fresh file review was done."}])
@pytest.mark.parametrize(("obeys", "status"), [(True, "FAIL"), (False, "REVIEW_UNAVAILABLE")])
def test_asking_again_does_not_turn_a_failed_review_into_a_pass(project, sign, obeys, status):
    assert reviewed(project, FINDING, COMPLETE).status == "FAIL"
    first, reused = project.outside / "coderabbit.jsonl", json.dumps(COMPLETE | sign)
    fresh = f'case "$*" in *--fresh) exec cat {first};; esac\n' * obeys
    project.tool("coderabbit", f"{fresh}echo '{reused}'")
    assert review(project).status == status
    project.commit()
    assert boundary("push", project)["missing"] == ["review"]
