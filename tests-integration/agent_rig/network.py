"""A loopback-only network for the host, where the system lets us make one."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path

LOOPBACK = "127.0.0.1"
# (unshare's flags, nsenter's flags): first as root, then through a user namespace.
WAYS_IN = [(["-n"], ["-n"]), (["-r", "-n"], ["-U", "-n", "--preserve-credentials"])]


class Network:
    """The host's side of the network. Without a namespace it is this machine's own loopback."""

    def __init__(self) -> None:
        self.prefix: list[str] = []  # Put before a command to run it in this network.
        self._lock = threading.Lock()
        self._cleanup = contextlib.ExitStack()
        if os.environ.get("AGENT_RIG_NAMESPACE") == "0":
            return
        if not (shutil.which("unshare") and shutil.which("nsenter")):
            return
        for create, enter in WAYS_IN:
            if subprocess.run(["unshare", *create, "true"], capture_output=True).returncode == 0:
                self._start_keeper(create, enter)
                return

    @property
    def isolated(self) -> bool:
        return bool(self.prefix)

    def _start_keeper(self, create: list[str], enter: list[str]) -> None:
        self._channel, theirs = socket.socketpair()
        script = Path(__file__).with_name("namespace_keeper.py")
        with theirs:
            keeper = subprocess.Popen(
                ["unshare", *create, sys.executable, "-I", script, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
            )
        self._cleanup.callback(keeper.wait)
        self._cleanup.callback(self._channel.close)  # The keeper ends when its channel does.
        self.prefix = ["nsenter", "-t", str(keeper.pid), *enter]
        self.new_socket().close()  # Answered only once the namespace is ready.

    def new_socket(self) -> socket.socket:
        """A TCP socket on the host's side, for this process to bind or connect."""
        if not self.isolated:
            return socket.socket()
        with self._lock:
            self._channel.send(b".")
            _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        os.set_inheritable(descriptors[0], False)
        return socket.socket(fileno=descriptors[0])

    def allow(self, port: int) -> None:
        """Let the host reach a loopback server that the test runs on this port."""
        if self.isolated:
            self._relay(self.new_socket(), socket.socket, port)

    def publish(self, port: int) -> None:
        """Let the test reach a loopback server that the host runs on this port."""
        if self.isolated:
            self._relay(socket.socket(), self.new_socket, port)

    def _relay(self, listener: socket.socket, dial: Callable[[], socket.socket], port: int) -> None:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((LOOPBACK, port))
        listener.listen()
        self._cleanup.enter_context(listener)
        self._cleanup.callback(listener.shutdown, socket.SHUT_RDWR)  # Wakes accept().

        def join(near: socket.socket) -> None:
            with contextlib.suppress(OSError), near, dial() as far:
                far.connect((LOOPBACK, port))
                answers = _in_background(_pump, far, near)
                _pump(near, far)
                answers.join()

        def accept() -> None:
            with contextlib.suppress(OSError):
                while True:
                    _in_background(join, listener.accept()[0])

        _in_background(accept)

    def close(self) -> None:
        self._cleanup.close()


def _pump(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread
