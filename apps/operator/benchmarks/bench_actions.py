"""1,000 actions from 20 clients on each database, beside a server that stores nothing.

Each action inserts a row into a table that has no unique key, so a double would show.
"""

from __future__ import annotations

import contextlib
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil
import sqlalchemy as sa

from hermes_evidence._kit.documents import to_plain
from hermes_evidence._kit.tables import text_table
from hermes_operator import Client
from hermes_operator.issuer import Issuer, running_issuer
from hermes_operator.qualification.processes import Service, free_port, listens
from hermes_operator.qualification.services import DaemonProcess, Nats, running_postgres
from hermes_operator.store.database import database_url

ACTIONS, CLIENTS, REPEAT_EVERY = 1000, 20, 10


def drive(urls: Sequence[str], issuer: Issuer) -> tuple[float, list[float]]:
    """The seconds in all, and each action's from request to result."""
    tokens = [issuer.issue(f"client-{n}", "bench", ["action:write"]) for n in range(CLIENTS)]
    clients = [Client(urls[n % len(urls)], token) for n, token in enumerate(tokens)]

    def work(index: int) -> list[float]:
        latencies = []
        with clients[index] as client:
            for turn, n in enumerate(range(index, ACTIONS, CLIENTS)):
                request = {"capability_id": "add", "input": {"n": n}, "idempotency_key": str(n)}
                began = time.perf_counter()
                answer = client.tool("aip_call", **request)
                latencies.append(time.perf_counter() - began)
                if answer["status"] != "completed":
                    sys.exit(f"action {n} did not complete: {answer}")
                if turn % REPEAT_EVERY == 0:
                    client.tool("aip_call", **request)
        return latencies

    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        latencies = [each for part in pool.map(work, range(CLIENTS)) for each in part]
    return time.perf_counter() - began, latencies


def measure(servers: dict[str, Service], issuer: Issuer, ledger: sa.Engine) -> dict[str, Any]:
    with ledger.begin() as connection:
        connection.exec_driver_sql("DELETE FROM ledger")
    with contextlib.ExitStack() as started:
        running = [started.enter_context(each).wait_until_ready() for each in servers.values()]
        processes = [psutil.Process(each.pid) for each in running]
        cpu_s = -sum(sum(process.cpu_times()[:2]) for process in processes)
        seconds, latencies = drive(list(servers), issuer)
        cpu_s += sum(sum(process.cpu_times()[:2]) for process in processes)
        resident = max(process.memory_info().rss for process in processes)
    with ledger.connect() as connection:
        rows = Counter(connection.exec_driver_sql("SELECT n FROM ledger").scalars())
    percentiles = statistics.quantiles(latencies, n=100)
    return {
        "lost": sum(n not in rows for n in range(ACTIONS)),
        "doubled": sum(count > 1 for count in rows.values()),
        "actions/s": ACTIONS / seconds,
        "p50 ms": round(percentiles[49] * 1000),
        "p99 ms": round(percentiles[98] * 1000),
        "server CPU ms/action": cpu_s / ACTIONS * 1000,
        "RSS MB": resident // 10**6,
    }


def write_settings(folder: Path, issuer: Issuer, store: str, ledger: str, nats: str | None) -> Path:
    add = {
        "type": "sql",
        "description": "Add a row.",
        "database": ledger,
        "statement": "INSERT INTO ledger VALUES (:n)",
        "input_schema": {"properties": {"n": {"type": "integer"}}, "required": ["n"]},
        "output_schema": {"properties": {"row_count": {"const": 1}}},
        "approval": False,
    }
    settings = {"database": store, "nats": nats, "introspection": to_plain(issuer.settings)}
    (path := folder / "operator.json").write_text(
        json.dumps(settings | {"capabilities": {"add": add}})
    )
    return path


def bare_server(config: Path) -> dict[str, Service]:
    port, script = free_port(), Path(__file__).resolve().with_name("bare_server.py")
    command = [sys.executable, str(script), str(config), str(port)]
    service = Service("bare", command, config.parent, ready=lambda: listens(port))
    return {f"http://127.0.0.1:{port}": service}


def daemons(config: Path, count: int) -> dict[str, Service]:
    return {each.url: each for each in (DaemonProcess(config) for _ in range(count))}


def main() -> None:
    with contextlib.ExitStack() as started:
        folder = Path(started.enter_context(tempfile.TemporaryDirectory()))
        issuer = started.enter_context(running_issuer())
        postgres = started.enter_context(running_postgres())
        nats = started.enter_context(Nats(folder)).wait_until_ready()
        ledger_url = postgres.create("ledger", "ledger")
        ledger = sa.create_engine(database_url(ledger_url, folder))
        with ledger.begin() as connection:
            connection.exec_driver_sql("CREATE TABLE ledger (n integer)")
        cases = {
            "bare server": ("", None, 0),
            "SQLite": ("sqlite:///operator.db", None, 1),
            "PostgreSQL": (postgres.create("one", "one"), None, 1),
            "PostgreSQL, NATS, 2 daemons": (postgres.create("two", "two"), nats.url, 2),
        }
        results = []
        for name, (store, nats_url, count) in cases.items():
            config = write_settings(folder, issuer, store, ledger_url, nats_url)
            servers = daemons(config, count) if count else bare_server(config)
            results.append({"server": name} | measure(servers, issuer, ledger))
    for row in results:
        row["CPU / bare"] = row["server CPU ms/action"] / results[0]["server CPU ms/action"]
    print(text_table(results, indent=""))
    if any(row["lost"] or row["doubled"] for row in results[1:]):
        sys.exit("the operator lost or doubled an action")


if __name__ == "__main__":
    main()
