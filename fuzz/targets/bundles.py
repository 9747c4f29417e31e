"""A bundle with one file changed and every digest recomputed is refused, or keeps its verdict.

An input is `BUNDLE/FILE`, a newline, and the file's new content. Events are given without their
links, and a suite's actions as one line of JSON for each case.
"""

import contextlib
import functools
import json
import random
import re
import shutil
from pathlib import Path

from bundle_formats import chained, pack_actions, trace_root, unpack_actions
from mutators import Change, json_lines

import hermes_evidence
import hermes_fleet
import hermes_sim
from hermes_evidence._kit import documents
from hermes_evidence._kit.encoding import encode, sha256
from hermes_sim.runs.deriving import Underivable, derive
from hermes_sim.suites import run_suite
from hermes_sim.suites.evidence.opening import opened_case, stored_suite
from hermes_sim.trace.files import context_file
from hermes_sim.trace.recording import Recording

SEEDS = Path(__file__).parents[1] / "seeds"
MANIFEST, SEAL = "manifest.json", "bundle.sha256"
CONTEXT, EVENTS, ROOT = "execution-context.json", "events.jsonl", "trace.sha256"
ROWS, ACTIONS = "cases.jsonl", "actions/000000.bin"
EXACT = re.compile(r"fleet/decision|suite/.*yaml")  # These count byte for byte.
ACTIONS_SHARE = 4  # They get this many seeds, since all of a suite's cases rest on them.
Files = dict[str, bytes]


@functools.cache
def originals() -> dict[str, tuple[Files, str]]:
    """A run, a suite and a fleet record, each with its verdict."""
    policy = f"{SEEDS / 'signalling.py'}:Signalling"
    early = {"gap": 0.6}  # An early contact keeps the events within the longest input.
    hermes_sim.run(
        SEEDS / "run.yaml", parameters=early, policy=policy, shield="deterministic", run_id="run"
    )
    run_suite([SEEDS / "suite.yaml"], policy=policy, keep="none", jobs=1, run_id="suite")
    hermes_fleet.run_experiment(SEEDS / "experiment.yaml", run_id="fleet")
    found = {}
    for name in ("run", "suite", "fleet"):
        folder = Path("artifacts", name)
        paths = (path for path in folder.rglob("*") if path.is_file() and path.name != SEAL)
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        if EVENTS in files:
            lines = files[EVENTS].splitlines()
            files[EVENTS] = b"\n".join(encode(json.loads(line)["event"]) for line in lines)
        found[name] = files, hermes_evidence.verify(folder).verdict
    return found


@functools.cache
def case_traces() -> list[hermes_sim.Trace]:
    suite = stored_suite(Path("artifacts", "suite"))
    return [opened_case(suite, row.case).trace for row in suite.rows]


def seeds() -> list[bytes]:
    made = []
    for bundle, (files, _) in originals().items():
        for name, data in sorted(files.items()):
            if name == ACTIONS:
                data = unpack_actions(data)
            elif name.endswith((".json", ".yaml")) and not EXACT.match(f"{bundle}/{name}"):
                data = encode(documents.parse(data, name).data)  # One line, for `json_lines`.
            made += [f"{bundle}/{name}\n".encode() + data] * (
                ACTIONS_SHARE if name == ACTIONS else 1
            )
    return made


def changer(_: list[bytes]) -> Change:
    def change(data: bytes, draw: random.Random) -> bytes:
        header, _, content = data.partition(b"\n")
        return header + b"\n" + json_lines(content, draw)

    return change


def replace(files: Files, name: str, data: bytes, *settled: str) -> None:
    """Also in every file that cites the old digest, and so on."""
    old, new = sha256(files[name]).encode(), sha256(data).encode()
    files[name] = data
    for other in files:
        if old != new and other not in (name, *settled) and old in files[other]:
            replace(files, other, files[other].replace(old, new), name, *settled)


def rerooted(rows: bytes, records: list[bytes]) -> bytes:
    """The rows with the trace roots that these actions give. A forger has the engine too."""
    for old, record in zip(case_traces(), records, strict=False):
        with contextlib.suppress(hermes_evidence.HermesError, Underivable):
            genesis = sha256(context_file(old.setup, sha256(old.stage.resolved)))
            new = derive(old.stage, old.setup, Recording.unpack(record, ACTIONS), genesis)
            rows = rows.replace(old.sha256.encode(), new.sha256.encode())
    return rows


def forge(original: Files, name: str, data: bytes) -> Files:
    files = dict(original)
    if name == ACTIONS:
        data, records = pack_actions(data)
        replace(files, ROWS, rerooted(files[ROWS], records), MANIFEST)
    replace(files, name, data, MANIFEST)
    if EVENTS in files:
        genesis, events = sha256(files[CONTEXT]), files[EVENTS].splitlines()
        files[EVENTS] = chained(genesis, events)
        if name != ROOT and (root := trace_root(genesis, events)):
            files[ROOT] = f"{root}\n".encode()
    if name != MANIFEST:
        manifest = json.loads(files.pop(MANIFEST))
        entries = {n: {"sha256": sha256(d), "size_bytes": len(d)} for n, d in files.items()}
        files[MANIFEST] = encode(manifest | {"files": entries})
    return files | {SEAL: f"{sha256(files[MANIFEST])}\n".encode()}


def check(data: bytes) -> bool:
    header, _, content = data.partition(b"\n")
    bundle, _, name = header.decode(errors="replace").partition("/")
    files, verdict = originals().get(bundle, ({}, ""))
    if name not in files:
        return False
    folder = Path("forged")
    shutil.rmtree(folder, ignore_errors=True)
    for path, stored in forge(files, name, content).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(stored)
    try:
        review = hermes_evidence.verify(folder)
    except hermes_evidence.HermesError:
        return False
    review.to_text().encode()
    encode(review.to_dict())
    assert not review.valid or review.verdict == verdict, review.verdict
    return review.valid
