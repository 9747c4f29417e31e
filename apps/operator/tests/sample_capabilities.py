"""Python capabilities for the tests. Each run leaves a line in a file, outside the daemon."""

import sys
import time
from pathlib import Path

from hermes_operator import Refusal


def work(action):
    with Path(action.input["ledger"]).open("a") as ledger:
        ledger.write(f"{action.id}\n")
    deadline = time.monotonic() + 300
    while (held := action.input.get("until")) and not Path(held).exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return {"done": action.id}


async def echo(action):
    return action.input


def misbehave(action):
    match action.input["how"]:
        case "raise":
            raise ValueError("password=hunter2")
        case "refuse":
            raise Refusal("out_of_stock", "there are none left")
        case "exit":
            sys.exit(1)
        case "nan":
            return {"total": float("nan")}
        case "large":
            return {"text": "x" * (4 * 2**20)}
    return {"card_number": "4111111111111111"}
