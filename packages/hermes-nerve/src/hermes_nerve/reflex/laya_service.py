"""Starts Laya's own server on loopback. Left to itself, it listens on every interface."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from urllib.parse import urlsplit

from ..settings import Settings

CHECKPOINT = "typed-decisions"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m hermes_nerve.reflex.laya_service",
        description="Serve Laya's typed-decisions model on 127.0.0.1, for Nerve's laya backend.",
        epilog="Set LAYA_API_KEY to require that key. Other LAYA_* variables work as Laya says.",
    )
    parser.add_argument("--port", type=int, default=urlsplit(Settings().laya.base_url).port)
    parser.add_argument("--device", help="a torch device, such as cpu or cuda")
    parser.add_argument("--lazy", action="store_true", help="load the model on the first request")
    arguments = parser.parse_args(argv)
    os.environ.update(LAYA_HOST="127.0.0.1", LAYA_PORT=str(arguments.port))
    os.environ.update(LAYA_MODELS=CHECKPOINT, LAYA_PRELOAD=str(int(not arguments.lazy)))
    os.environ.update({"LAYA_DEVICE": arguments.device} if arguments.device else {})
    try:
        importlib.import_module("laya.serve").main()
    except ModuleNotFoundError as error:
        problem = f"{error}. From a checkout, run: pip install './packages/hermes-nerve[laya]'"
    except OSError as error:
        problem = f"Laya could not load its model: {error}"
    else:
        return 0
    print(f"laya_service: {problem}", file=sys.stderr)
    return 2


if __name__ == "__main__":
    raise SystemExit(main())
