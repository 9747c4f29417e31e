"""Write large results piece by piece, and never leave half a file."""

import json
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..model.values import FlowError

_encode = json.JSONEncoder(separators=(",", ":")).encode


def publish(path: Path, pieces: Iterable[str]) -> None:
    """Replace `path` once the whole of the new file is written."""
    staged = None
    try:
        if path.exists() and not path.is_file():
            raise FlowError(f"cannot write {path}: it is not an ordinary file")
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        staged = path.with_name(f".hermes-flow-{secrets.token_hex(6)}.partial")
        with staged.open("x", encoding="utf-8", newline="\n") as stream:
            stream.writelines(pieces)
        staged.replace(path)
    except OSError as error:
        raise FlowError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if staged and os.path.lexists(staged):
            staged.unlink()


def json_pieces(document: Mapping[str, Any]) -> Iterator[str]:
    """One JSON object, with each record of its lists on a line of its own."""
    for place, (key, value) in enumerate(document.items()):
        yield f"{',' if place else '{'}\n{json.dumps(key)}: "
        if isinstance(value, list | Iterator):
            yield "["
            for index, record in enumerate(value):
                yield f"{',' if index else ''}\n{_encode(record)}"
            yield "\n]"
        else:
            yield _encode(value)
    yield "\n}\n"
