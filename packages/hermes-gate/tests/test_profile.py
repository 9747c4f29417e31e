import codecs

import pytest
from gate_project import STAGE

from hermes_gate import boundary, doctor, fast, full, repair, review


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (STAGE + '[[fsat]]\nargv = ["false"]', "did you mean [[fast]]?"),
        (STAGE + '[[Full]]\nargv = ["false"]', "did you mean [[full]]?"),
        (STAGE + '[[checks]]\nargv = ["false"]', "unknown stage table [[checks]]"),
        (STAGE + '[[gate.fast]]\nargv = ["false"]', "[[gate.fast]]"),
        ('[fast]\nargv = ["true"]', "written [[fast]]"),
        ('[[fast]]\nargv = "ruff check"', "shell strings are not run"),
        ('[[fast]]\nargs = ["true"]', "is 'args' misspelt?"),
        ('[[fast]]\nargv = ["{files}"]', "starts with a program"),
        (STAGE + "timeout_seconds = 0", "fast[1].timeout_seconds"),
        (STAGE + "timeout_seconds = nan", "fast[1].timeout_seconds"),
        ('[[fast]]\nargv = ["true"]\nglobs = []', "fast[1].globs"),
        ('[gate]\nfast_budget_seconds = "soon"', "gate.fast_budget_seconds must be a number"),
        ('[gate]\nfull_required_local = "false"', "true or false"),
        ("[gate]\nexclusions = []", "gate.exclusions"),
        ("[gate]\njobs = 0", "gate.jobs"),
        ('[adapter]\nenabled = true\nname = "other"', "adapter.name"),
        ("[gate\n", "line 1"),
        pytest.param("x = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 2_000_000, "larger than 1 MiB", id="large"),
    ],
)
def test_a_mistake_in_the_profile_is_named(project, text, said):
    project.write(".hermes/gate.toml", text)
    result = fast(project)
    assert (result.status, result.reason[:16]) == ("ERROR", "invalid profile:")
    assert said in result.reason


def test_an_unknown_provider_stops_every_command(project):
    project.profile(STAGE, '[review]\nprovider = "other"')
    for result in (
        *(run(project) for run in (fast, review, full, repair)),
        boundary("push", project),
    ):
        assert result.exit_code == 2
        assert result.reason.startswith("invalid profile: review.provider")
    assert doctor(project)["profile"]["status"] == "ERROR"


def test_an_unknown_key_is_reported_with_a_suggestion_and_the_run_goes_on(project):
    project.profile("[gate]\nexclusion = []", STAGE + "timeout = 3", "[team]\nowner = 1")
    project.write("a.py")
    result = fast(project)
    assert result.status == "PASS"
    assert result["warnings"] == [
        "unknown profile key 'team' is ignored",
        "unknown profile key 'gate.exclusion' is ignored; did you mean 'exclusions'?",
        "unknown profile key 'fast[1].timeout' is ignored; did you mean 'timeout_seconds'?",
    ]


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + STAGE.encode(),
        STAGE.replace("\n", "\r\n").encode(),
        STAGE.encode("utf-16"),
    ],
    ids=["bom", "crlf", "utf-16"],
)
def test_a_profile_saved_on_windows_reads_the_same(project, data):
    (project.root / ".hermes/gate.toml").write_bytes(data)
    project.write("a.py", "BROKEN\n")
    assert fast(project).checks[0]["stdout"] == "a.py is broken\n"


def test_a_profile_in_a_legacy_encoding_says_how_to_save_it(project):
    (project.root / ".hermes/gate.toml").write_bytes(f"{STAGE}# café".encode("cp1252"))
    assert "line 5 is not UTF-8" in fast(project).reason
