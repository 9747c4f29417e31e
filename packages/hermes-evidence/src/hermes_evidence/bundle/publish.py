"""Write a bundle so that a crash leaves all of it or none, and nothing is overwritten."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import hashlib
import os
import platform
import re
import secrets
import shutil
import sys
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, Self

from hermes_evidence.bundle.manifest import (
    ATTACHMENTS,
    MANIFEST,
    PARTIAL,
    SEAL,
    FileEntry,
    Manifest,
)
from hermes_evidence.documents import to_plain
from hermes_evidence.encoding import encode_document, sha256
from hermes_evidence.errors import OperationalError, UsageError
from hermes_evidence.plugins import installed_versions

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}")
_AT_FDCWD = -100
_LINUX_NOREPLACE = 1
_MACOS_EXCLUSIVE = 4
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def new_name(label: str) -> str:
    """A bundle name that starts with `label`, sorts by time and is not taken."""
    slug = re.sub(r"[^a-z0-9]+", "-", label.lower())[:60].strip("-") or "run"
    return f"{slug}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def rename_no_replace(source: Path, target: Path) -> None:
    try:
        _rename_exclusively(source, target)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
        (_claim_folder if source.is_dir() else _link_file)(source, target)


def _claim_folder(source: Path, target: Path) -> None:
    """Only one writer can make the folder, and a rename replaces it only while it is empty."""
    target.mkdir()
    try:
        source.rename(target)
    except BaseException:
        with contextlib.suppress(OSError):
            target.rmdir()
        raise


def _link_file(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in (*_UNSUPPORTED, errno.EPERM):
            raise
        target.touch(exist_ok=False)  # It has no hard links either, so claim the name.
        source.replace(target)
    else:
        source.unlink()


def _rename_exclusively(source: Path, target: Path) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    old, new = os.fsencode(source), os.fsencode(target)
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, _LINUX_NOREPLACE)
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(old, new, _MACOS_EXCLUSIVE)
    else:
        raise OSError(errno.ENOSYS, f"{sys.platform} has no atomic no-replace rename")
    if failed:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED or not path.is_dir():  # SMB cannot flush a folder.
            raise
    finally:
        os.close(descriptor)


def _staging_path(target: Path) -> Path:
    return target.with_name(f".{target.name[:200]}.{secrets.token_hex(6)}{PARTIAL}")


def _cannot_write(target: Path, error: OSError) -> OperationalError:
    what = f"cannot write {target}"
    if isinstance(error, FileExistsError) and os.path.lexists(target):
        return OperationalError(what, "it exists, and nothing is overwritten", fix="use a new name")
    fix = "choose a writable local folder with free space"
    return OperationalError(what, error.strerror or str(error), fix=fix)


@contextlib.contextmanager
def write_new_file(path: str | os.PathLike[str], *, replace: bool = False) -> Iterator[BinaryIO]:
    """Open a file that appears whole when the block ends, and replaces another only if told to."""
    target = Path(path)
    staging = _staging_path(target)
    try:
        if os.path.lexists(target) and not replace:
            raise FileExistsError
        target.parent.mkdir(parents=True, exist_ok=True)
        with staging.open("xb") as stream:
            yield stream
        _sync(staging)
        (Path.replace if replace else rename_no_replace)(staging, target)
    except OSError as error:
        raise _cannot_write(target, error) from None
    finally:
        with contextlib.suppress(OSError):
            staging.unlink()


class BundleWriter:
    """Stage files in a `with` block, then `publish()`. Leaving without it discards them."""

    def __init__(
        self, root: str | os.PathLike[str], name: str, *, kind: str, version: int = 1
    ) -> None:
        if not _NAME.fullmatch(name) or name.endswith((PARTIAL, ATTACHMENTS)):
            raise UsageError(
                "cannot name the bundle",
                f"{name!r} is not a valid id",
                fix="use up to 128 letters, digits, '.', '_' and '-', starting with a letter or "
                f"digit, and not ending in {PARTIAL} or {ATTACHMENTS}",
            )
        self.path = Path(root) / name
        self.staging = _staging_path(self.path)
        self._kind, self._version = kind, version

    def require_new(self) -> None:
        """Fail now, rather than after long work, if the name is taken."""
        if os.path.lexists(self.path):
            raise _cannot_write(self.path, FileExistsError())

    def __enter__(self) -> Self:
        self.require_new()
        try:
            self.staging.mkdir(parents=True)
        except OSError as error:
            raise _cannot_write(self.path, error) from None
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        if isinstance(error, OSError):
            raise _cannot_write(self.path, error) from None

    def open(self, name: str) -> BinaryIO:
        """A new file at a relative POSIX path, for content too large to hold."""
        if {"", ".", ".."} & set(name.split("/")):
            raise ValueError(f"{name!r} is not a path inside the bundle")
        path = self.staging / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("xb")

    def write(self, files: Mapping[str, bytes]) -> None:
        for name, data in files.items():
            with self.open(name) as stream:
                stream.write(data)

    def publish(self, provenance: Mapping[str, str] | None = None) -> str:
        """Seal what was staged and move it into place. Returns the bundle's digest."""
        files = {}
        for path in sorted(self.staging.rglob("*")):
            if path.is_file():
                with path.open("rb") as stream:
                    digest = hashlib.file_digest(stream, "sha256").hexdigest()
                name = path.relative_to(self.staging).as_posix()
                files[name] = FileEntry(digest, path.stat().st_size)
        host = {
            "python": platform.python_version(),
            "platform": f"{sys.platform}-{platform.machine()}",
        }
        manifest = Manifest(
            evidence_kind=self._kind,
            evidence_version=self._version,
            name=self.path.name,
            created_at=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            provenance={**host, **installed_versions(), **(provenance or {})},
            files=files,
        )
        data = encode_document(to_plain(manifest))
        self.write({MANIFEST: data, SEAL: f"{sha256(data)}\n".encode()})
        for path in [*self.staging.rglob("*"), self.staging]:
            _sync(path)
        rename_no_replace(self.staging, self.path)
        _sync(self.path.parent)
        return sha256(data)
