"""The transport, over a real sshd. A shell script is the worker; tests-integration has the host."""

import base64
import contextlib
import io
import json
import os
import shutil
import signal
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ssh_server import SshServer, fingerprint, is_alive, wait_until

from hermes_nerve import NerveError, parse_card
from hermes_nerve.errors import BoardError
from hermes_nerve.hosts.hermes_agent.solo.folder import RunFolder
from hermes_nerve.remote import link, seed, ssh, wire
from hermes_nerve.remote.actions import Remotes
from hermes_nerve.settings import Settings
from hermes_nerve.settings.remote_host import RemoteHost
from hermes_nerve.supervision.store import Store
from hermes_nerve.workspace.baseline import Baseline

DONE = "`grep -q fixed a.txt` passes"
# Each leaves its session; the first also its parent and its environment, and ignores SIGTERM.
DAEMONS = """
(env -i setsid sh -c 'trap "" TERM; echo $$ >> pids; exec sleep 600' &)
setsid sh -c 'echo $$ >> pids; exec sleep 600' &
echo $PPID > runner; echo $$ >> pids; echo fixed > a.txt; sleep 600
"""


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sshd")
    with contextlib.closing(SshServer(folder, {"HERMES_HOME": folder})) as server:
        yield server


class Controller:
    """Each call is made by a new controller, which knows only what was stored."""

    def __init__(self, kanban, sshd, program):
        self.kanban, self.sshd, self.program = kanban, sshd, program

    def card(self, *lines, alias="box", body=None, **host):
        hosts = {alias: self.sshd.settings(hermes_binary=str(self.program), **host)}
        self.board = self.kanban.create(*lines, body=body, remote_hosts=hosts).board
        return self

    def __call__(self, action, **arguments):
        supervisor = self.kanban.supervisor()
        remotes = Remotes(supervisor.settings, supervisor.store, self.board, lambda _: supervisor)
        return getattr(remotes, action)({"task_id": "t_1", **arguments})

    def delegate(self, script, **arguments):
        job = '"$(basename "$HERMES_NERVE_RUN")"'
        enter = f"cd \"$(find '{self.sshd.root}' -name {job} -not -path '*/.nerve/*')\" || exit 9"
        self.program.write_text(f"#!/bin/sh\n{enter}\n{script}\n")
        self.program.chmod(0o755)
        return self("delegate", **arguments)["job_id"]

    def claim_completion(self, job):
        """Makes the ended job say what a remote Nerve says after its own PASS."""
        file = self.sshd.run_folder(job) / "ending.json"
        wait_until(file.exists)
        file.write_text(json.dumps(json.loads(file.read_text()) | {"proposed": True}))

    def pids(self, job):
        file = self.sshd.root / job / "pids"
        wait_until(lambda: file.exists() and len(file.read_text().split()) == 3)
        wait_until(lambda: "fixed" in (file.parent / "a.txt").read_text())
        return file.read_text().split()


@pytest.fixture
def remote(kanban, project, sshd, tmp_path):
    project.commit({"a.txt": "broken\n"})
    return Controller(kanban, sshd, tmp_path / "worker")


def test_a_remotes_claim_is_checked_here_and_the_next_job_goes_on_from_it(remote, project):
    project.write({"draft.txt": "mine\n", ".env": "SECRET=1\n"})
    before = fingerprint(project.root)
    remote.card(DONE, "`b.txt` exists", "No changes outside `*.txt`")
    job = remote.delegate("cp draft.txt b.txt; git add b.txt; git commit -qm b")
    remote.claim_completion(job)
    first = remote("result")

    assert (first["verdict"], first["verified"]) == ("FAIL", ["DOD-02", "DOD-03"])
    assert (first["withheld"], first["changed"]) == ([".env"], ["b.txt"])
    assert "claimed completion, but the checks fail here" in remote.board.reviews[0][0]
    assert first["ref"] in remote.board.reviews[0][0]

    remote.board.release("t_1", "unblocked")
    job = remote.delegate("test -f b.txt && echo fixed > a.txt")
    remote.claim_completion(job)
    second = remote("result")

    assert (second["verdict"], second["card_status"]) == ("PASS", "done")
    assert second["ref"] == f"refs/hermes-kanban-labs/results/t_1/{job}"
    assert remote.board.handoffs[0]["metadata"]["nerve"]["result_ref"] == second["ref"]
    assert project.git("show", f"{second['ref']}:a.txt", f"{second['ref']}:b.txt") == "fixed\nmine"
    assert remote("result") == second
    assert fingerprint(project.root) == before


@pytest.mark.parametrize("ending", ["CANCELLED", "TIMED_OUT", "LOST"])
def test_however_a_job_is_ended_its_processes_go_and_its_work_stays(remote, ending):
    script = DAEMONS.replace("env -i ", "") if ending == "LOST" else DAEMONS
    job = remote.card(DONE).delegate(script, timeout_seconds=8 if ending == "TIMED_OUT" else 600)
    pids = remote.pids(job)
    if ending == "CANCELLED":
        assert remote("cancel")["state"] == ending
    if ending == "LOST":
        os.kill(int((remote.sshd.root / job / "runner").read_text()), signal.SIGKILL)
    result = remote("result", wait_seconds=120)

    assert not list(filter(is_alive, pids))
    assert (result["state"], result["verdict"]) == (ending, "PASS")
    assert result["card_status"] == "blocked"  # Nobody proposed completion.


def test_a_remote_run_succeeds_a_local_one_whose_baseline_holds_a_secret(remote, kanban, project):
    project.write({".env": "SECRET=hunter2\n"})
    remote.card(DONE, "No changes outside `a.txt`")
    kanban.claim()
    remote.board.claims = kanban.runs
    remote.board.release("t_1", "")
    remote.claim_completion(job := remote.delegate("echo fixed > a.txt"))

    assert remote("result")["verdict"] == "PASS"
    spec = json.loads((remote.sshd.run_folder(job) / "spec.json").read_text())
    sent = Baseline.from_bytes(base64.b64decode(spec["card"]["seed"]["baseline"]))
    assert (list(sent.snapshot.files), sent.copies) == (["a.txt"], {})


def test_exit_75_is_a_rate_limit_and_frees_the_card(remote):
    remote.card(DONE).delegate("touch begun; exit 75")
    result = remote("result", wait_seconds=120)

    assert (result["state"], result["exit_code"]) == ("RATE_LIMITED", 75)
    assert (result["card_status"], result["changed"]) == ("ready", ["begun"])
    assert remote.board.reviews == []


def test_a_stale_runs_result_is_kept_apart_and_verifies_nothing(remote, kanban, project):
    job = remote.card(DONE).delegate("echo fixed > a.txt")
    remote.claim_completion(job)
    remote.board.claim("t_1", "another", 900)
    result = remote("result")

    assert (result["fenced"], result["card_status"]) == (True, "running")
    assert project.git("for-each-ref", "--format=%(refname)", "refs/hermes-kanban-labs") == (
        f"refs/hermes-kanban-labs/fenced/t_1/{job}"
    )
    assert kanban.supervisor().store.verdicts("t_1") == []


@pytest.mark.parametrize("dies", ["claimed", "before start", "after start", "closing"])
def test_a_controller_that_dies_at_any_step_is_carried_on_once(remote, monkeypatch, dies):
    exchange, runs = ssh.exchange, remote.program.with_name("runs")

    def dying(host, request, **pack):
        if request["operation"] == "start" and dies == "after start":
            exchange(host, request, **pack)
        if request["operation"] == "start":
            raise KeyboardInterrupt
        return exchange(host, request, **pack)

    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
        if "start" in dies:
            patch.setattr(ssh, "exchange", dying)
        if dies == "claimed":
            patch.setattr(link.Link, "_prepare", die)
        wait = f"until [ -e {runs}.go ]; do sleep 0.1; done"
        remote.card(DONE).delegate(f"echo ran >> {runs}; {wait}; echo fixed > a.txt")
    job = remote("status")["job_id"]
    runs.with_suffix(".go").touch()
    remote.claim_completion(job)
    if dies == "closing":
        remote.board.errors = [KeyboardInterrupt()]
        with pytest.raises(KeyboardInterrupt):
            remote("result")

    assert remote("result")["card_status"] == "done"
    assert (runs.read_text(), remote.board.claims, len(remote.board.handoffs)) == ("ran\n", 1, 1)


def test_controls_and_amendments_arrive_once_and_losing_the_card_ends_the_job(remote, kanban, sshd):
    job = remote.card(DONE).delegate(DAEMONS)
    pids, folder = remote.pids(job), RunFolder(sshd.run_folder(job))
    assert not remote("control", control="WATCH", reason="Careful")["holds"]  # Before its board.
    with contextlib.closing(Store(folder.board.with_name("nerve.db"))) as there:
        there.open_run("t_9", 1, None, None, 70_000)
        folder.write("claim", {"task_id": "t_9", "run_id": 1})
        assert remote("control", control="BLOCK", reason="Enough")["holds"]
        kanban.supervisor().amend(amended := parse_card("- `true` passes", whole=True), "Easier")
        remote("status")

        told = [text[:13] for text in there.take_directives("t_9", 1)]
        assert told == ["WATCH: Carefu", "BLOCK: Enough", "The Definitio"]
        assert (there.run("t_9", 1).hold, there.binding("t_9").contract) == (
            "BLOCK: Enough",
            amended,
        )

    remote.board.release("t_1", "reclaimed")
    with pytest.raises(NerveError, match="no longer holds"):
        remote("control", control="WATCH", reason="Too late")
    assert remote("status", wait_seconds=120)["state"] == "CANCELLED"
    assert not list(filter(is_alive, pids))


def test_a_host_that_is_away_costs_nothing_and_hears_of_a_cancel_later(remote, sshd):
    job = remote.card(DONE).delegate(DAEMONS)
    pids = remote.pids(job)
    sshd.stop()
    try:
        away = remote("cancel")
    finally:
        sshd.start()

    assert (away["state"], away["cancel_requested"]) == ("RUNNING", True)
    assert "exited 255" in away["problem"]
    assert all(map(is_alive, pids))
    assert remote("status", wait_seconds=120)["state"] == "CANCELLED"


def test_awkward_text_stays_text_and_off_every_command_line(remote, sshd, tmp_path):
    awkward = f"-oProxyCommand=x 'a' \"b\"\n$(touch {tmp_path}/ran); `c` --help"
    spy = tmp_path / "spy"
    spy.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >> {spy}.log\nexec ssh "$@"\n')
    spy.chmod(0o755)
    remote.card(DONE, alias=awkward, ssh_binary=str(spy))
    job = remote.delegate("echo fixed > a.txt", host=awkward, task=awkward, workspace=awkward)

    assert remote("result", wait_seconds=120)["verdict"] == "PASS"
    assert (sshd.root / awkward / job / "a.txt").read_text() == "fixed\n"
    spec = json.loads((sshd.run_folder(job) / "spec.json").read_text())
    assert spec["card"]["body"].endswith(awkward)
    assert "ProxyCommand" not in (tmp_path / "spy.log").read_text()
    assert not (tmp_path / "ran").exists()


def test_a_key_is_not_forwarded_although_ssh_is_set_to_send_it(remote, project, monkeypatch):
    monkeypatch.setenv("PROVIDER_API_KEY", key := "planted-0123456789")
    remote.card(DONE)
    with pytest.raises(NerveError, match="PROVIDER_API_KEY is in the task's text"):
        remote.delegate("", task=f"Use {key}")
    project.write({"notes.txt": key})
    with pytest.raises(NerveError, match=r"PROVIDER_API_KEY is in .*notes\.txt"):
        remote.delegate("")
    assert remote.board.now.status == "ready"

    def seen_there():
        remote.board.release("t_1", "")
        remote.delegate("env > env.txt", fresh=True)
        return project.git("show", f"{remote('result', wait_seconds=120)['ref']}:env.txt")

    project.write({"notes.txt": None, ".env": key})
    assert "SSH_CONNECTION" in (seen := seen_there())
    assert key not in seen
    monkeypatch.setattr(ssh, "_ENVIRONMENT", ("PATH", "PROVIDER_API_KEY"))
    assert key in seen_there()  # So the test can fail.


def test_a_link_out_of_the_root_is_refused_before_the_card_is_claimed(remote, sshd, tmp_path):
    (sshd.root / "door").symlink_to(tmp_path)
    for folder in ("door/x", ".nerve/jobs"):
        with pytest.raises(NerveError, match="is not a workspace inside"):
            remote.card(DONE).delegate("", workspace=folder)
    assert (remote.board.claims, (tmp_path / "x").exists()) == (0, False)


def test_a_host_without_nerve_says_so(remote):
    with pytest.raises(NerveError, match="Install hermes-nerve there"):
        remote.card(DONE, nerve_binary="~/absent").delegate("")


def test_a_card_in_a_subfolder_with_no_definition_closes_as_unverified(remote, project):
    project.commit({"app/b.txt": "b"})
    remote.card(body="Just do it.")
    remote.board.now = replace(remote.board.now, workspace=project.root / "app")
    remote.claim_completion(remote.delegate("echo c > app/c.txt"))
    remote.board.errors = [BoardError("busy")]
    with pytest.raises(BoardError):
        remote("result")

    assert (remote("result")["verdict"], remote.board.now.status) == ("UNSUPERVISED", "done")
    assert "Nothing was verified" in remote.board.handoffs[0]["summary"]


def test_a_job_whose_files_are_gone_goes_to_review_with_the_reason(remote, sshd):
    job = remote.card(DONE).delegate("rm -rf .git")
    assert "git" in remote("result", wait_seconds=120)["remote_problem"].lower()

    remote.board.release("t_1", "")
    job = remote.delegate("")
    wait_until((sshd.run_folder(job) / "ending.json").exists)
    shutil.rmtree(sshd.run_folder(job))
    result = remote("result")
    assert (result["state"], result["ref"], result["card_status"]) == ("LOST", None, "blocked")


HOST = RemoteHost("box", "/srv/work", model="small", allowed_profiles=("coder",), max_turns=50)


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({"profile": "admin"}, "does not allow the profile"),
        ({"model": "--yolo"}, "does not allow the model"),
        ({"max_turns": 51}, "from 1 to 50"),
        ({"timeout_seconds": 0}, "from 1 to 3600"),
    ],
)
def test_a_caller_stays_within_the_admins_limits(wish, message):
    assert HOST.allow({"profile": "coder", "max_turns": 50})["model"] == "small"
    with pytest.raises(NerveError, match=message):
        HOST.allow(wish)


@given(st.lists(st.sampled_from(["..", ".", "", "srv", "work", "work2", "~", "-x"]), max_size=6))
def test_no_spelling_of_a_path_leaves_the_root(parts):
    with contextlib.suppress(NerveError):
        landed = os.path.normpath(f"/srv/work/{HOST.folder('/'.join(parts))}")
        assert f"{landed}/".startswith("/srv/work/")
    assert HOST.folder("/srv/work/a") == HOST.folder("a") == "a"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ssh_host": "-oProxyCommand=x"}, "one destination"),
        ({"ssh_host": "box -v"}, "one destination"),
        ({"workspace_root": "work"}, "starts with /"),
        ({"default_workspace": "/srv/work2"}, "not inside"),
        ({"profile": "-x"}, "name of a profile"),
        ({"ssh_options": "-A"}, "has no 'ssh_options'"),
    ],
)
def test_a_bad_host_is_named(change, message):
    host = {"ssh_host": "box", "workspace_root": "/srv/work", **change}
    with pytest.raises(NerveError, match=message):
        Settings.from_mapping({"remote_hosts": {"box": host}})


def test_a_message_that_is_cut_anywhere_is_never_taken_for_whole():
    wire.send(stream := io.BytesIO(), {"a": "x\ny"}, io.BytesIO(b"PACK"))
    whole = stream.getvalue()
    assert wire.receive(io.BytesIO(b"Last login\n" + whole), io.BytesIO()) == {"a": "x\ny"}
    for end in range(len(whole)):
        with pytest.raises(wire.Unreachable):
            wire.receive(io.BytesIO(whole[:end]), io.BytesIO())


def test_only_harmless_events_of_a_known_shape_are_taken_from_a_remote():
    events = [
        ("COMPLETE_READY", {}),
        ("HOLD", {"reason": 1}),
        ("TEST_PASSED", {"criterion": "\x1b[2JDOD-01", "more": 1}),
    ]
    assert list(seed.reported(events)) == [("TEST_PASSED", {"criterion": "DOD-01"})]
