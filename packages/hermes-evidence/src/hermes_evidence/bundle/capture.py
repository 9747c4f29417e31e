"""Read a folder without following a link. It judges nothing."""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from attrs import frozen

from hermes_evidence._kit.encoding import sha256
from hermes_evidence._kit.errors import HermesError, OperationalError, UsageError, invalid
from hermes_evidence._kit.system import OpenFolder
from hermes_evidence.bundle.manifest import FileEntry

MAX_FILES = 200_000
MAX_FILE_BYTES = 4 * 2**30
MAX_DEPTH = 8

_BLOCK_BYTES = 2**20
_CHANGED = "it changed while it was being read"
_Identity = tuple[int, int, int, int, int]


@frozen
class Folder:
    """`parts` below `root`. Links are followed in `root`, never in `parts`."""

    root: Path
    parts: tuple[str, ...]

    @property
    def path(self) -> Path:
        return self.root.joinpath(*self.parts)

    def below(self, relative: str) -> Folder:
        return Folder(self.root, (*self.parts, *relative.split("/")))

    def capture(self) -> dict[str, FileEntry]:
        """The digest of every file, all taken from one unchanged state of the folder."""
        try:
            with self._open() as folder:
                before = dict(_walk(folder, ""))
            names = [name for name, identity in before.items() if stat.S_ISREG(identity[0])]
            entries = {name: self._digest(name) for name in names}
            with self._open() as folder:
                after = dict(_walk(folder, ""))
        except OSError as error:
            raise self._explain(error) from None
        if changed := sorted({name for name, _ in before.items() ^ after.items()}):
            raise invalid(_CHANGED, file=changed[-1] or None)
        return entries

    def read(self, name: str, captured: FileEntry) -> bytes:
        """The captured bytes of one file. They are read again so that large bundles fit memory."""
        try:
            with self._open_file(name) as stream:
                data = stream.read(captured.size_bytes + 1)
        except OSError as error:
            raise self._explain(error) from None
        if sha256(data) != captured.sha256:
            raise invalid(_CHANGED, file=name)
        return data

    def lines(self, name: str, captured: FileEntry) -> Iterator[bytes]:
        """The captured lines. A first reading vouches for each block that the second gives out."""
        try:
            with self._open_file(name) as stream:
                whole, blocks = hashlib.sha256(), []
                while stream.tell() <= captured.size_bytes and (block := stream.read(_BLOCK_BYTES)):
                    whole.update(block)
                    blocks.append(whole.digest())
                if whole.hexdigest() != captured.sha256:
                    raise invalid(_CHANGED, file=name)
                stream.seek(0)
                whole, begun = hashlib.sha256(), []
                for expected in blocks:
                    whole.update(block := stream.read(_BLOCK_BYTES))
                    if whole.digest() != expected:
                        raise invalid(_CHANGED, file=name)
                    for part in io.BytesIO(block):
                        begun.append(part)
                        if part.endswith(b"\n"):
                            yield b"".join(begun)
                            begun.clear()
                if begun:
                    yield b"".join(begun)
        except OSError as error:
            raise self._explain(error) from None

    @contextlib.contextmanager
    def stream(self, name: str, captured: FileEntry) -> Iterator[io.BufferedReader]:
        """The captured file, open. What was read counts only if the block ends without error."""
        try:
            with self._open_file(name) as stream:
                before = _identity(os.fstat(stream.fileno()))
                if hashlib.file_digest(stream, "sha256").hexdigest() != captured.sha256:
                    raise invalid(_CHANGED, file=name)
                stream.seek(0)
                # A second handle, since a reader may close what it is given.
                with open(os.dup(stream.fileno()), "rb") as lent:  # noqa: PTH123
                    lent.seek(0)
                    yield lent
                if _identity(os.fstat(stream.fileno())) != before:
                    raise invalid(_CHANGED, file=name)
        except OSError as error:
            raise self._explain(error) from None

    def peek(self, name: str, size: int) -> bytes:
        """The start of one file, unchecked."""
        try:
            with self._open_file(name) as stream:
                return stream.read(size)
        except OSError as error:
            raise self._explain(error) from None

    def _digest(self, name: str) -> FileEntry:
        with self._open_file(name) as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
            return FileEntry(digest, stream.tell())

    def _explain(self, error: OSError) -> HermesError:
        if isinstance(error, PermissionError):
            return OperationalError(f"cannot read {self.path}", "permission is denied")
        if not self.path.is_dir():
            why = "it is a file" if self.path.exists() else "there is no such folder"
            return UsageError(f"cannot open {self.path}", why, fix="name a bundle's folder")
        if any(
            Folder(self.root, self.parts[: n + 1]).path.is_symlink() for n in range(len(self.parts))
        ):
            return invalid("its path holds a symbolic link, and links are never followed")
        return invalid(_CHANGED, file=error.filename)

    @contextlib.contextmanager
    def _open(self, *below: str) -> Iterator[OpenFolder]:
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(OpenFolder.at(self.root))
            for part in (*self.parts, *below):
                folder = stack.enter_context(folder.folder(part))
            yield folder

    def _open_file(self, name: str) -> io.BufferedReader:
        *folders, leaf = name.split("/")
        with self._open(*folders) as parent:
            stream = parent.file(leaf)
        if stream is None:
            raise invalid(_CHANGED, file=name)
        return stream


def _identity(status: os.stat_result) -> _Identity:
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _walk(folder: OpenFolder, prefix: str) -> Iterator[tuple[str, _Identity]]:
    yield prefix, _identity(folder.status())
    names = sorted(folder.names())
    if prefix and not names:
        raise invalid("an empty folder is not part of any bundle", file=prefix)
    if prefix.count("/") > MAX_DEPTH:
        raise invalid(f"folders nest deeper than {MAX_DEPTH} levels", file=prefix)
    count = 0
    for name in names:
        status = folder.status(name)
        if stat.S_ISDIR(status.st_mode):
            with folder.folder(name) as child:
                found = list(_walk(child, f"{prefix}{name}/"))
        elif not stat.S_ISREG(status.st_mode):
            what = "a symbolic link" if stat.S_ISLNK(status.st_mode) else "not a regular file"
            raise invalid(f"it is {what}", file=prefix + name)
        elif status.st_size > MAX_FILE_BYTES:
            raise invalid(f"it is larger than {MAX_FILE_BYTES // 2**30} GiB", file=prefix + name)
        else:
            found = [(prefix + name, _identity(status))]
        if (count := count + len(found)) > MAX_FILES:
            raise invalid(f"it holds more than {MAX_FILES:,} files")
        yield from found
