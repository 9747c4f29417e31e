"""The controller that was named is the one that runs, and the evidence says which that was."""

import hashlib
import importlib.metadata
import json
import sys

import pytest
from controllers import controller, run, stop_after, suite, write
from external_support import SCRIPTED, compile_with

import hermes_evidence as evidence
from hermes_sim import Action
from hermes_sim.policies import loading
from hermes_sim.policies.loading import load_policy

TUNED = controller("import tuning", act="return Action(accel_mps2=tuning.BRAKE)")
BRAKES, COASTS = "BRAKE = -8\n", "BRAKE = None\n"


def test_two_versions_each_get_their_own_helper(here, monkeypatch):
    write(here, {"old/ctl.py": TUNED, "old/tuning.py": BRAKES})
    write(here, {"new/ctl.py": TUNED, "new/tuning.py": COASTS})
    monkeypatch.syspath_prepend(here / "old")
    assert run("old/ctl.py:C").verdict == "PASS"
    assert run("new/ctl.py:C").verdict == suite(here, "new/ctl.py:C").verdict == "HOLD"
    assert "tuning" not in sys.modules


@pytest.mark.parametrize(
    ("top", "reset", "helper"),
    [
        ("import tuning", "pass", "tuning.py"),
        ("", "import tuning", "tuning.py"),
        ("", "from parts.deep import tuning", "parts/deep/tuning.py"),
        ("import sys; sys.path.append('lib')", "import tuning", "lib/tuning.py"),
        ("import importlib", "importlib.import_module('tun' + 'ing')", "tuning.py"),
        ("import runpy", "runpy.run_path('tuning.py')", "tuning.py"),
        ("exec(open('tun' + 'ing.txt').read())", "pass", "tuning.txt"),
    ],
)
def test_the_identity_covers_code_however_it_is_loaded(here, top, reset, helper):
    write(here, {"ctl.py": controller(top, reset), helper: BRAKES})
    stored = json.loads((run().path / "execution-context.json").read_text())["policy"]
    assert stored["sha256"] == hashlib.sha256((here / "ctl.py").read_bytes()).hexdigest()
    assert (
        stored["imports"][helper.removeprefix("lib/")]
        == hashlib.sha256(BRAKES.encode()).hexdigest()
    )


def test_the_identity_has_packages_but_no_folder_or_stranger(here):
    source = controller("import tuning, json", "import attrs")
    for folder in ("a", "b"):
        write(here / folder, {"ctl.py": source, "tuning.py": "import numpy", "notes.py": folder})
    identity = load_policy("a/ctl.py:C").identity
    assert identity == load_policy("b/ctl.py:C").identity
    assert identity.packages == {n: importlib.metadata.version(n) for n in ("attrs", "numpy")}


def test_a_neighbour_does_not_replace_the_standard_library(here):
    source = controller("import colorsys", "colorsys.rgb_to_hls")
    write(here, {"ctl.py": source, "colorsys.py": ""})
    assert run().verdict == "HOLD"


def test_code_that_could_not_be_foreseen_is_refused(here):
    reset = "sys.path.append('lib'); import tuning"
    write(here, {"ctl.py": controller("import sys", reset), "lib/tuning.py": BRAKES})
    with pytest.raises(evidence.OperationalError, match="loaded tuning while it ran"):
        run()


def test_reproduce_and_compare_go_by_the_helper(here):
    write(here, {"ctl.py": TUNED, "tuning.py": BRAKES})
    first = run().path
    assert evidence.reproduce(first, policy="ctl.py:C").exit_code == 0
    write(here, {"tuning.py": COASTS})
    with pytest.raises(evidence.IncompatibleEvidenceError, match=r"tuning\.py has changed"):
        evidence.reproduce(first, policy="ctl.py:C")
    comparison = evidence.compare(first, run().path)
    assert comparison.status == "INCOMPATIBLE_EVIDENCE"
    assert "policy.imports.tuning.py" in comparison.problems[0].why


def test_reproduce_goes_by_a_packages_version(here, monkeypatch):
    def install(version):
        metadata = f"Name: gains\nVersion: {version}\n"
        info = {"gains.dist-info/METADATA": metadata, "gains.dist-info/top_level.txt": "tuning"}
        write(here / "site-packages", {"tuning.py": BRAKES, **info})

    install("1.0")
    write(here, {"ctl.py": TUNED})
    monkeypatch.syspath_prepend(here / "site-packages")
    first = run().path
    install("2.0")
    with pytest.raises(evidence.IncompatibleEvidenceError, match=r"gains was 1\.0, and is 2\.0"):
        evidence.reproduce(first, policy="ctl.py:C")


@pytest.mark.parametrize(
    ("source", "file", "why"),
    [
        (TUNED, "tuning.py", "not those that it began with"),
        (controller(reset="open('gains.csv').read()"), "gains.csv", "gains.csv, which has changed"),
    ],
)
def test_a_resume_cannot_mix_two_controllers(here, source, file, why):
    write(here, {"ctl.py": source, file: BRAKES})
    with pytest.raises(KeyboardInterrupt):
        suite(here, run_id="s", progress=stop_after(1))
    write(here, {file: COASTS})
    with pytest.raises(evidence.UsageError, match=why):
        suite(here, run_id="s", resume=True)
    write(here, {file: BRAKES})
    assert len(suite(here, run_id="s", resume=True).to_rows()) == 3


def test_a_resume_cannot_mix_two_folders_of_one_name(here):
    with pytest.raises(KeyboardInterrupt):
        suite(here, f"{SCRIPTED} {here}/v1/model", run_id="s", progress=stop_after(1))
    with pytest.raises(evidence.UsageError, match="not those that it began with"):
        suite(here, f"{SCRIPTED} {here}/v2/model", run_id="s", resume=True)


def test_another_packages_installed_policy_is_isolated_and_identified(here, monkeypatch):
    source = controller("runs = []", "runs.append(0); assert len(runs) == 1")
    points = {"acme.dist-info/entry_points.txt": "[hermes.policies]\nacme = acme:C"}
    files = {"acme.py": source, "acme.dist-info/METADATA": "Name: acme\nVersion: 1", **points}
    write(here / "site-packages", files)
    monkeypatch.syspath_prepend(here / "site-packages")
    monkeypatch.setattr(loading, "installed", loading.installed.__wrapped__)
    assert load_policy("acme").identity.sha256 == hashlib.sha256(source.encode()).hexdigest()
    assert [row.error for row in suite(here, "acme").cases] == [None] * 3


def test_a_resume_cannot_mix_two_versions_of_a_notebooks_class(here):
    def cell(brake):
        scope = {"__name__": "__main__", "BRAKE": brake}
        exec(controller(act="return Action(accel_mps2=BRAKE)"), scope)
        return scope["C"]

    with pytest.raises(KeyboardInterrupt):
        suite(here, cell(-8), run_id="s", progress=stop_after(1))
    with pytest.raises(evidence.UsageError, match="not those that it began with"):
        suite(here, cell(None), run_id="s", resume=True)
    assert suite(here, cell(-8), run_id="s", resume=True).verdict == "PASS"


def test_a_class_that_was_changed_after_its_import_runs_as_it_is(here, monkeypatch):
    write(here, {"imported_ctl.py": controller(BRAKES, act="return Action(accel_mps2=BRAKE)")})
    monkeypatch.syspath_prepend(here)
    module = importlib.import_module("imported_ctl")
    assert load_policy(module.C).for_workers() is not None
    assert suite(here, module.C).verdict == "PASS"
    module.BRAKE = None
    assert suite(here, module.C).verdict == "HOLD"
    assert module.C().act(None) == Action()


def test_an_edit_during_a_suite_does_not_reach_it(here):
    write(here, {"ctl.py": TUNED, "tuning.py": BRAKES})
    edit = lambda *_: write(here, {"tuning.py": COASTS})  # noqa: E731
    assert suite(here, gaps=range(15, 35), progress=edit).verdict == "PASS"


def test_a_program_is_known_by_the_code_that_it_names(here):
    wrapper = '#!/bin/sh\n"$(dirname "$0")/aeb" && exec python3 main.py\n'
    write(here, {"go": wrapper, "main.py": "import tuning", "tuning.py": BRAKES})
    write(
        here, {"a.c": "int gain(void) { return 1; }", "m.c": "int gain(); int main() { gain(); }"}
    )
    compile_with("gcc", "-shared", "-fPIC", "-o", "libgain.so", "a.c")
    compile_with("gcc", "-o", "aeb", "m.c", "-L.", "-lgain")
    (here / "go").chmod(0o700)
    assert load_policy("exec:./go").identity.imports == {
        name: hashlib.sha256((here / name).read_bytes()).hexdigest()
        for name in ("aeb", "libgain.so", "main.py", "tuning.py")
    }


def sealed_text(result):
    return "".join(path.read_text() for path in result.path.rglob("*") if path.is_file())


def test_no_argument_is_sealed_even_if_the_program_repeats_it(here):
    write(here, {"ctl": '#!/bin/sh\nread line\necho "{\\"error\\": \\"bad $1\\"}"\n'})
    (here / "ctl").chmod(0o700)
    sealed = sealed_text(suite(here, "exec:./ctl --token=made-up-123"))
    assert "it reported: bad --token=[argument]" in sealed
    assert "made-up" not in sealed


@pytest.mark.parametrize(
    "reset", ["open('/home/ann lee/gains.csv')", "raise OSError(f'no {__file__}/../gains.csv')"]
)
def test_no_host_path_is_sealed_in_an_error(here, reset):
    write(here, {"ctl.py": controller(reset=reset)})
    sealed = sealed_text(suite(here, run_id="s"))
    assert "gains.csv" in sealed
    assert "ann" not in sealed.replace("cannot", "")
    assert here.name not in sealed
    assert str(here) in (here / "artifacts/s.attachments/logs/000000.error.txt").read_text()
