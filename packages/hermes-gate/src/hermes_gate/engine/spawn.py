"""Start Git and collect its output. Importing `subprocess` takes longer than Git does."""

import os
import select
from collections.abc import Mapping

from hermes_gate.engine.errors import GateError


class GitProcess:
    def __init__(self, argv: list[str], env: Mapping[str, str]) -> None:
        (stdin, self._stdin), (self._stdout, stdout), (self._stderr, stderr) = (
            os.pipe() for _ in range(3)
        )
        theirs = (stdin, stdout, stderr)
        actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(theirs)]
        try:
            self._pid = os.posix_spawnp("git", ["git", *argv], env, file_actions=actions)
        except OSError as error:
            for end in (self._stdin, self._stdout, self._stderr):
                os.close(end)
            raise GateError(f"Git 2.31 or newer is needed on PATH: {error.strerror}") from None
        finally:
            for end in theirs:
                os.close(end)

    def finish(self, stdin: bytes = b"") -> tuple[int, bytes, str]:
        """The exit code, the output, and what Git complained of, on one line."""
        received: dict[int, list[bytes]] = {self._stdout: [], self._stderr: []}
        unsent, poller, remaining = memoryview(stdin), select.poll(), 3
        poller.register(self._stdin, select.POLLOUT)
        for end in received:
            poller.register(end, select.POLLIN)
        while remaining:
            for end, _ in poller.poll():
                if end in received:
                    received[end].append(os.read(end, 65536))
                    more = bool(received[end][-1])
                else:
                    try:
                        unsent = unsent[os.write(end, unsent[: select.PIPE_BUF]) :]
                        more = bool(unsent)
                    except BrokenPipeError:
                        more = False
                if not more:
                    poller.unregister(end)
                    os.close(end)
                    remaining -= 1
        code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        complaint = b"".join(received[self._stderr]).decode(errors="replace")
        return code, b"".join(received[self._stdout]), " ".join(complaint.split())[:500]
