"""Runs one command and, when its own stdin closes, ends every process below it.

A process of its own, because it must outlive a gate that was killed outright, and because on
Linux it adopts the command's orphans, so that even a daemon stays within reach.
"""

# ruff: noqa: PTH100, PTH110, PTH123, PTH208 - pathlib is slow.
import os
import select
import signal
import sys
import time

REAPER_ARGV = (sys.executable, "-I", "-S", os.path.abspath(__file__), "--reap")
REPORT_FD = 3
GRACE_SECONDS = 0.25
PR_SET_CHILD_SUBREAPER = 36


def supervise(cwd: str, argv: list[str], env: dict[str, str]) -> None:
    """Write `exit N`, or `errno N` if the command cannot start, to `REPORT_FD`."""
    _adopt_orphans()
    os.set_inheritable(REPORT_FD, False)
    wake, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    child = os.fork()
    if child == 0:
        _become(cwd, argv, env)
    while 0 not in select.select([0, wake], [], [])[0]:
        if set(os.read(wake, 4096)) != {signal.SIGCHLD}:
            break
        if (code := _collect().get(child)) is not None:
            os.write(REPORT_FD, b"exit %d\n" % code)
            return
    _end_tree(child)


def _become(cwd: str, argv: list[str], env: dict[str, str]) -> None:
    try:
        os.chdir(cwd)
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these; tools must not.
            signal.signal(number, signal.SIG_DFL)
        os.execvpe(argv[0], argv, env)
    except OSError as error:
        os.write(REPORT_FD, b"errno %d\n" % (error.errno or 0))
    finally:
        os._exit(127)


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        try:
            import ctypes
        except ImportError:
            return
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _collect() -> dict[int, int]:
    """The exit code of each child that has ended."""
    ended = {}
    try:
        while (waited := os.waitpid(-1, os.WNOHANG))[0]:
            ended[waited[0]] = os.waitstatus_to_exitcode(waited[1])
    except ChildProcessError:
        pass
    return ended


def _end_tree(leader: int) -> None:
    for number, patience in ((signal.SIGTERM, GRACE_SECONDS), (signal.SIGKILL, 5.0)):
        deadline = time.monotonic() + patience
        signalled: set[int] = set()
        targets = {-leader, *_descendants()}
        while targets and time.monotonic() < deadline:
            for target in targets - signalled:
                try:  # noqa: SIM105 - contextlib is slow to import.
                    os.kill(target, number)
                except OSError:
                    pass
            signalled |= targets
            time.sleep(0.01)
            _collect()
            targets = _descendants()


def _descendants() -> set[int]:
    parents = _parents()
    found = {os.getpid()}
    while more := {pid for pid, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {os.getpid()}


def _parents() -> dict[int, int]:
    if not os.path.exists("/proc/self/stat"):
        import subprocess

        with subprocess.Popen(["ps", "-axo", "pid=,ppid="], stdout=subprocess.PIPE) as lister:
            rows = [line.split() for line in lister.communicate()[0].splitlines()]
        return {int(pid): int(parent) for pid, parent in rows if int(pid) != lister.pid}
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stream:
                parents[int(name)] = int(stream.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
    return parents


if __name__ == "__main__" and sys.argv[1:2] == ["--reap"]:
    supervise(sys.argv[2], sys.argv[3:], dict(os.environ))
    os._exit(0)
