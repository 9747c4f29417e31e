"""Every case starts as it would alone, and no controller takes its command down with it."""

import json
import os
import random
import signal
import subprocess
import sys

import pytest
from controllers import controller, run, stop_after, suite, write
from external_support import compile_with, eventually, is_locked

import hermes_evidence as evidence
from hermes_sim import Action
from hermes_sim.shipped import STARTER_FILES

# Each signal counts steps, or draws, in a place that outlives the instance.
SHARING = """
import functools, os, random
import helper
from hermes_sim import Action

steps = 0

@functools.cache
def first_gap():
    return []

class C:
    seen = {}
    def reset(self, context):
        import late, numpy
        self.late, self.numpy = late, numpy
    def act(self, o, default=[]):
        global steps
        steps += 1
        C.total = getattr(C, "total", 0) + 1
        self.seen[len(self.seen)] = o.time_s
        for each in (helper.log, self.late.log, default, first_gap()):
            each.append(0)
        os.environ["STEPS"] = os.environ.get("STEPS", "") + "."
        counts = [steps, C.total, len(os.environ["STEPS"])]
        counts += map(len, (self.seen, helper.log, self.late.log, default, first_gap()))
        signals = {f"count{n}": count for n, count in enumerate(counts)}
        draws = {"random": random.random(), "numpy": self.numpy.random.rand()}
        return Action(accel_mps2=-8, signals=signals | draws)
"""


@pytest.fixture(params=["file", "notebook"])
def sharing(request, here, monkeypatch):
    write(here, {"ctl.py": SHARING, "helper.py": "log = []", "late.py": "log = []"})
    if request.param == "file":
        yield "ctl.py:C"
        return
    monkeypatch.syspath_prepend(here)
    exec(SHARING, scope := {"__name__": "__main__"})
    yield scope["C"]
    del sys.modules["helper"]


def test_a_case_starts_from_nothing_and_from_the_seed(sharing):
    import numpy

    before = random.getstate()
    for _ in range(2):
        signals = dict(run(sharing, seed=5).trace.steps[0].candidate.signals)
        assert signals.pop("random") == random.Random(5).random()
        assert signals.pop("numpy") == numpy.random.RandomState([5, 0]).rand()
        assert set(signals.values()) == {1}
    assert random.getstate() == before


@pytest.mark.parametrize("seed", range(2))
def test_rows_do_not_depend_on_order_workers_or_resume(here, sharing, seed):
    def by_gap(result):
        return {row.parameters["gap"]: (row.trace_sha256, row.metrics) for row in result.cases}

    draw = random.Random(seed)
    gaps = draw.sample(range(5, 40), 6)
    expected = by_gap(suite(here, sharing, gaps, seed=seed))
    alone = run(sharing, parameters={"gap": gaps[-1]}, seed=seed)
    assert alone.trace_sha256 == expected[gaps[-1]][0]

    draw.shuffle(gaps)
    again = {"seed": seed, "run_id": "again"}
    with pytest.raises(KeyboardInterrupt):
        suite(here, sharing, gaps, jobs=2, progress=stop_after(draw.randint(1, 5)), **again)
    resumed = suite(here, sharing, gaps, jobs=draw.randint(1, 3), resume=True, **again)
    assert by_gap(resumed) == expected


def test_a_library_is_loaded_once_and_may_refuse_a_second_registration(here, monkeypatch):
    library = "open('loads', 'a').write('.')\nnames = set()\n"
    write(here, {"site-packages/heavy.py": library, "ctl.py": controller("import heavy")})
    monkeypatch.syspath_prepend(here / "site-packages")
    suite(here, gaps=range(15, 25))
    assert (here / "loads").read_text() == "..", "once to identify the controller, once to run it"
    write(here, {"ctl.py": controller("import heavy; assert not heavy.names; heavy.names.add(1)")})
    assert [row.error for row in suite(here).cases] == [None] * 3


def test_a_log_handler_is_not_added_again_for_each_case(here):
    top = (
        "import logging; log = logging.getLogger('aeb'); log.addHandler(logging.FileHandler('log'))"
    )
    write(here, {"ctl.py": controller(top, "log.warning('reset')")})
    suite(here)
    assert (here / "log").read_text() == "reset\n" * 3


def test_state_in_the_users_c_library_does_not_survive(here):
    write(here, {"aeb.c": "static int runs; int start(void) { return ++runs; }"})
    compile_with("gcc", "-shared", "-fPIC", "-o", "libaeb.so", "aeb.c")
    reset = "assert ctypes.CDLL('./libaeb.so').start() == 1"
    write(here, {"ctl.py": controller("import ctypes", reset)})
    assert [row.error for row in suite(here).cases] == [None] * 3


def test_a_class_in_memory_with_a_shared_iterator_is_refused(here):
    class Counting:
        numbers = (number for number in range(1000))

        def reset(self, context):
            pass

        def act(self, observation):
            return Action(signals={"n": next(self.numbers)})

    with pytest.raises(evidence.UsageError, match="share an iterator"):
        run(Counting)


def hermes(*words, **options):
    command = [sys.executable, "-m", "hermes_sim", *words, "--policy", "ctl.py:C"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*command, "--format", "json"], text=True, **pipes, **options)


RUN, SUITE = ("run", "--scenario", "wall.yaml"), ("suite", "run", "wall.yaml")
LIBC = "import ctypes; libc = ctypes.PyDLL(None)"


@pytest.mark.parametrize(
    ("words", "source", "why"),
    [
        (RUN, controller(LIBC, act="libc.exit(0)"), "exit status 0"),
        (RUN, controller(f"{LIBC}; libc.exit(0)"), "exit status 0"),
        (SUITE, controller(f"{LIBC}; libc.exit(0)"), "exit status 0"),
        (RUN, controller(LIBC, act="ctypes.string_at(0)"), "Segmentation fault"),
        (RUN, controller(LIBC, act="libc.sleep(600)"), "no answer within 3 s"),
    ],
    ids=["exit", "exit-on-import", "suite-exit-on-import", "crash", "hang"],
)
def test_native_code_that_exits_crashes_or_hangs_is_an_error(here, words, source, why):
    write(here, {"ctl.py": source})
    process = hermes(*words, env=os.environ | {"HERMES_CONTROLLER_DEADLINE_S": "3"})
    assert why in json.loads(process.communicate()[0])["error"]["problems"][0]["why"]
    assert process.returncode == 40
    assert not list(here.glob("artifacts/*"))


def test_what_native_code_prints_stays_out_of_the_result(here):
    write(here, {"ctl.py": controller(f"{LIBC}; libc.puts(b'loaded')", "libc.puts(b'ready')")})
    out, err = hermes(*RUN).communicate()
    assert json.loads(out)["verdict"] == "HOLD"
    assert "ready" in err


def test_a_breakpoint_reads_the_terminal_and_lifts_the_deadline(here):
    write(here, {"ctl.py": controller(reset="gain = 21; breakpoint(); pass")})
    process = hermes(*RUN, env=os.environ | {"HERMES_CONTROLLER_DEADLINE_S": "2"})
    _, err = process.communicate("import time; time.sleep(3)\np gain * 2\ncontinue\n")
    assert (process.returncode, "(Pdb) 42" in err) == (20, True)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("words", [RUN, SUITE], ids=["run", "suite"])
def test_no_worker_and_nothing_hidden_outlives_the_command(here, words, stop):
    hang = "lock = open('lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX); libc.sleep(60)"
    write(here, {"ctl.py": controller(f"{LIBC}; import fcntl", hang)})
    with hermes(*words) as process:
        assert eventually(lambda: is_locked(here / "lock"))
        process.send_signal(stop)
        assert process.wait() == -stop
        assert eventually(lambda: not is_locked(here / "lock"))
    assert not list(here.glob("artifacts/.*"))


RESETTABLE = """
#include <fstream>
#include "hermes_controller.hpp"
int runs = 0;
struct Aeb {
  explicit Aeb(const hermes::Context& context) {
    runs = context.parameters["leaks"].integer() * runs + 1;
  }
  hermes::Action act(const hermes::Observation&) {
    hermes::Action action;
    if (runs == 1) action.accel_mps2 = -8.0;
    return action;
  }
};
int main() {
  std::ofstream("starts", std::ios::app) << ".";
  return hermes::serve<Aeb>(hermes::Start::once);
}
"""


def test_a_resettable_program_starts_once_if_it_keeps_its_word(here):
    write(here, {"aeb.cpp": RESETTABLE})
    compile_with("c++", "-std=c++17", f"-I{STARTER_FILES}/policies/cpp", "-o", "aeb", "aeb.cpp")
    for leaks, starts in ((0, "."), (1, "...")):
        choices = {"policy": "exec:./aeb", "policy_config": {"parameters": {"leaks": leaks}}}
        write(here, {"starts": ""})
        result = suite(here, **choices)
        assert (result.verdict, (here / "starts").read_text()) == ("PASS", starts)
        alone = run(parameters={"gap": 17}, **choices)
        assert alone.trace_sha256 == list(result.cases)[-1].trace_sha256
