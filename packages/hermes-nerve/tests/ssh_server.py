"""A real sshd of the tests' own, on a free loopback port, with keys made for it."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")


class SshServer:
    """Sessions start Nerve with `env` added, behind the command `prefix`.

    Both ends are set to pass on every variable named like a key, so only Nerve can hold one back.
    """

    def __init__(self, folder, env, prefix=()):
        if not (SSHD and shutil.which("ssh")):
            missing = pytest.fail if os.environ.get("CI") else pytest.skip
            missing("needs OpenSSH: apt-get install openssh-server")
        self.folder = folder
        self.root = folder / "workspaces"
        self.root.mkdir(parents=True)
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)  # Its service would have made this.
        for key in ("host", "user"):
            keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
            subprocess.run(keygen, check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._write_configs()
        variables = [f"{name}={value}" for name, value in env.items()]
        command = shlex.join([*prefix, "env", *variables, sys.executable, "-m", "hermes_nerve"])
        self.program = folder / "it's nerve"
        self.program.write_text(f'#!/bin/sh\necho "Welcome"\nexec {command} "$@"\n')
        self.program.chmod(0o755)
        self.start()

    def _write_configs(self):
        folder = self.folder
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nUsePAM no\n"
            "PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\n"
            f"SetEnv HOME={folder}\nAcceptEnv *_KEY\nLogLevel VERBOSE\n"
        )
        (folder / "known_hosts").write_text(f"rig {(folder / 'host.pub').read_text()}")
        (folder / "ssh_config").write_text(
            f"HostName 127.0.0.1\nPort {self.port}\nUser {getpass.getuser()}\nHostKeyAlias rig\n"
            f"IdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
            f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
            "KexAlgorithms curve25519-sha256\nSendEnv *_KEY\n"
        )

    def settings(self, **more):
        """An entry for `remote_hosts`."""
        connection = {"ssh_host": "127.0.0.1", "ssh_config": str(self.folder / "ssh_config")}
        places = {"workspace_root": str(self.root), "nerve_binary": str(self.program)}
        return {**connection, **places, **more}

    def run_folder(self, job_id):
        return self.root / ".nerve" / "jobs" / job_id

    def start(self):
        log = self.folder / "sshd.log"
        log.write_text("")
        self._process = subprocess.Popen([SSHD, "-D", "-f", self.folder / "sshd_config", "-E", log])
        wait_until(lambda: "listening" in log.read_text() or self._process.poll() is not None)
        assert self._process.poll() is None, log.read_text()

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def close(self):
        """Also cancels the jobs that a failed test left running."""
        from hermes_nerve.hosts.hermes_agent.solo.folder import RunFolder

        self.stop()
        for folder in map(RunFolder, self.root.glob(".nerve/jobs/*")):
            if folder.state() == "RUNNING":
                folder.write("controls", {"cancel": True})
                folder.wait(60)


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return value


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def fingerprint(checkout):
    """A checkout's HEAD, branches, index and files, byte for byte."""
    own = (".git/objects", ".git/refs/hermes-kanban-labs")
    names = (str(path.relative_to(checkout)) for path in checkout.rglob("*") if path.is_file())
    return {name: (checkout / name).read_bytes() for name in names if not name.startswith(own)}
