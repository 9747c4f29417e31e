"""One exchange with a host, through OpenSSH. No caller's text is on the command line."""

from __future__ import annotations

import os
import shlex
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from ..errors import NerveError
from ..redaction import redact
from ..settings.remote_host import RemoteHost
from ..text import one_line
from . import wire

_EXCHANGE_SECONDS = 1800
# All that ssh is given, so that no SendEnv rule can find a credential.
_ENVIRONMENT = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "TMPDIR", "SSH_AUTH_SOCK", "KRB5CCNAME")
_OPTIONS = (
    "BatchMode=yes",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "ServerAliveInterval=15",
    "ServerAliveCountMax=4",
)


def command(host: RemoteHost) -> list[str]:
    config = ["-F", str(Path(host.ssh_config).expanduser())] if host.ssh_config else []
    options = (*_OPTIONS, f"ConnectTimeout={host.connect_timeout_seconds}")
    program = host.nerve_binary
    program = f"~/{shlex.quote(program[2:])}" if program[:2] == "~/" else shlex.quote(program)
    return [
        *(host.ssh_binary, *config),
        *("-T", "-a", "-x", "-k"),  # No terminal; no forwarded agent, display or Kerberos ticket.
        *(f"-o{option}" for option in options),
        *("--", host.ssh_host, f"{program} remote-end"),
    ]


def exchange(
    host: RemoteHost,
    request: Mapping[str, Any],
    *,
    upload: IO[bytes] | None = None,
    download: IO[bytes] | None = None,
) -> dict[str, Any]:
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stdout:
        wire.send(stdin, request, upload)
        stdin.seek(0)
        try:
            done = subprocess.run(
                command(host),
                stdin=stdin,
                stdout=stdout,
                stderr=subprocess.PIPE,
                env={name: os.environ[name] for name in _ENVIRONMENT if name in os.environ},
                timeout=_EXCHANGE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise wire.Unreachable(f"ssh did not run to its end: {error}") from None
        stdout.seek(0)
        try:
            reply = wire.receive(stdout, download)
        except wire.Unreachable as error:
            said = redact(one_line(done.stderr.decode(errors="replace")[-400:], 400)) or error
            hint = ". Install hermes-nerve there, or set nerve_binary" * (done.returncode == 127)
            raise wire.Unreachable(
                f"ssh to {host.ssh_host} exited {done.returncode}: {said}{hint}"
            ) from None
    if "refused" in reply:
        raise NerveError(f"{host.ssh_host} refused: {one_line(str(reply['refused']), 600)}")
    return reply
