"""`hermes-nerve remote-end`: answers one request from a controller, on stdin and stdout."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

from ... import __version__, durable
from ...errors import NerveError
from ...remote import wire
from ...remote.seed import REPORTED_TYPES
from ...workspace.gitcopy import Copy, Tree
from .solo.folder import RunFolder

Json = dict[str, Any]


def serve() -> int:
    with tempfile.TemporaryFile() as received, tempfile.TemporaryFile() as to_send:
        try:
            request = wire.receive(sys.stdin.buffer, received)
            reply = _End(request, received, to_send).answer()
            wire.send(sys.stdout.buffer, reply, to_send)
        except wire.Unreachable:
            raise
        except (NerveError, OSError) as error:
            wire.send(sys.stdout.buffer, {"refused": str(error)})
    return 0


def _name(value: str) -> str:
    if not re.fullmatch(r"\w{1,40}", value):
        raise NerveError(f"{value!r} cannot name a job or a cache.")
    return value


class _End:
    def __init__(self, request: Mapping[str, Any], received: IO[bytes], to_send: IO[bytes]) -> None:
        self._request, self._received, self._to_send = request, received, to_send
        self._root, self._control = (
            Path(request[name]).expanduser().resolve()
            for name in ("workspace_root", "control_root")
        )
        self._job_id = _name(request["job_id"])
        self._folder = RunFolder(self._control / "jobs" / self._job_id)

    def answer(self) -> Json:
        operations: dict[str, Callable[[], Json]] = {
            "check": self._check,
            "known": lambda: {"commits": [path.stem for path in self._cache().glob("*.commit")]},
            "start": self._start,
            "follow": self._follow,
            "wait": lambda: {"state": self._folder.wait(self._request["seconds"])},
            "fetch": self._fetch,
        }
        if self._request["operation"] not in operations:
            raise NerveError(f"Nerve {__version__} is too old for this request. Upgrade it.")
        return operations[self._request["operation"]]()

    def _repository(self) -> Path:
        parent = Path(os.path.realpath(self._root / self._request["folder"]))
        in_control = self._control != self._root and parent.is_relative_to(self._control)
        if in_control or not parent.is_relative_to(self._root):
            raise NerveError(f"{self._request['folder']!r} is not a workspace inside {self._root}.")
        return parent / self._job_id

    def _check(self) -> Json:
        self._repository().parent.mkdir(parents=True, exist_ok=True)
        self._control.mkdir(0o700, parents=True, exist_ok=True)
        if not shutil.which("git"):
            raise NerveError("Git is not on the PATH of its SSH sessions.")
        return {}

    def _cache(self) -> Path:
        return self._control / "history" / _name(self._request["cache"])

    def _start(self) -> Json:
        request, folder = self._request, self._folder
        with durable.locked(folder.path / "start.lock"):
            if folder.state() == "UNKNOWN":  # Or the first answer was lost, and this is a repeat.
                copy = Copy(self._repository())
                shutil.rmtree(copy.root, ignore_errors=True)
                self._fill(copy, Tree(**request["start"]))
                given = {name: request[name] for name in ("card", "worker", "prefix", "start")}
                folder.start({**given, "repository": str(copy.root)})
        return {}

    def _fill(self, copy: Copy, start: Tree) -> None:
        """Packs are shared with the cache as hard links, so either can be deleted."""
        cache = self._cache()
        copy.create(**self._request["history"])
        with durable.locked(cache / "lock"):
            _share_packs(cache, copy.packs)
            copy.unpack(self._received, trusted=True)
            copy.check_out(start)
            _share_packs(copy.packs, cache)
            (cache / f"{start.head}.commit").touch()

    def _follow(self) -> Json:
        folder, controls = self._folder, self._request["controls"]
        with durable.locked(folder.path / "start.lock"):
            if controls != folder.read("controls"):
                folder.write("controls", controls)
            folder.apply_controls()
            state = folder.state()  # First, so that an ended run's events are all there.
        task_id = folder.read("claim").get("task_id", "")
        with folder.records() as store:
            events = store.events(task_id, *REPORTED_TYPES)[self._request["events_seen"] :]
            spent = sum(receipt["tokens"] for receipt in store.receipts(task_id))
        return {
            "state": state,
            "events": [(event.type, event.data) for event in events],
            "usage": {**folder.usage(), "supervisor_tokens": spent},
            "ending": folder.read("ending"),
        }

    def _fetch(self) -> Json:
        spec, ending = self._folder.read("spec"), self._folder.read("ending")
        if not ending.get("tree"):
            raise NerveError(f"It has no result of {self._job_id} any more.")
        copy = Copy(Path(spec["repository"]))
        copy.pack(Tree(**ending["tree"]), [spec["start"]["work"]], self._to_send)
        return {}


def _share_packs(source: Path, target: Path) -> None:
    for file in source.glob("pack-*"):
        if not (target / file.name).exists():
            try:
                os.link(file, target / file.name)
            except OSError:  # Another file system.
                Path(shutil.copy(file, target / "partial")).replace(target / file.name)
