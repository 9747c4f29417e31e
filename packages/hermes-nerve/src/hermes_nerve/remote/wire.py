"""What both ends of the SSH connection say: one marked line of JSON, then perhaps a Git pack."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from typing import IO, Any

from .. import durable
from ..errors import NerveError

MAX_PACK_BYTES = 2_000_000_000
_MAX_LINE_BYTES = 256_000_000
_MARK = b"NERVE-MESSAGE "
_KIND = "nerve-remote-message"


class Unreachable(NerveError):
    """No whole answer came, so the remote may or may not have acted."""


def send(stream: IO[bytes], message: Mapping[str, Any], pack: IO[bytes] | None = None) -> None:
    size = pack.seek(0, 2) if pack else 0
    if size > MAX_PACK_BYTES:
        raise NerveError(f"The Git objects to send are over {MAX_PACK_BYTES // 10**9} GB.")
    line = json.dumps(durable.document(_KIND, {**message, "pack_bytes": size}))
    stream.write(b"\n" + _MARK + line.encode() + b"\n")
    if pack:
        pack.seek(0)
        shutil.copyfileobj(pack, stream)
    stream.flush()


def receive(stream: IO[bytes], pack: IO[bytes] | None = None) -> dict[str, Any]:
    """Skips whatever a login script printed first."""
    lines = iter(lambda: stream.readline(_MAX_LINE_BYTES), b"")
    line = next((line for line in lines if line.startswith(_MARK)), b"")
    try:
        message = durable.fields_of(_KIND, json.loads(line[len(_MARK) :]), "The message")
        left = int(message.pop("pack_bytes"))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise Unreachable("no whole message arrived") from None
    if not 0 <= left <= MAX_PACK_BYTES:
        raise NerveError(f"The Git objects that were sent are over {MAX_PACK_BYTES // 10**9} GB.")
    while pack and left:
        if not (chunk := stream.read(min(left, 1 << 20))):
            raise Unreachable("the transfer was cut short")
        left -= pack.write(chunk)
    if pack:
        pack.seek(0)
    return message
