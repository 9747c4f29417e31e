"""Check a driving run's digests from docs/evidence-format.md alone, without Hermes."""

import hashlib
import json
import sys
from pathlib import Path


def digest(data):
    return hashlib.sha256(data).hexdigest()


paths = [path for path in Path(sys.argv[1]).rglob("*") if path.is_symlink() or not path.is_dir()]
assert not any(path.is_symlink() for path in paths), "a link"
files = {path.relative_to(sys.argv[1]).as_posix(): path.read_bytes() for path in paths}
manifest = files.pop("manifest.json")
assert files.pop("bundle.sha256") == f"{digest(manifest)}\n".encode(), "the seal"
found = {name: {"sha256": digest(data), "size_bytes": len(data)} for name, data in files.items()}
assert found == json.loads(manifest)["files"], "the files"
context = files["execution-context.json"]
assert json.loads(context)["scenario_sha256"] == digest(files["scenario.resolved.yaml"])
link = digest(context).encode()
for line in files["events.jsonl"].splitlines():
    event = line.partition(b'"event":')[2][:-1]
    link = digest(link + event).encode()
    assert line == b'{"sha256":"%b","event":%b}' % (link, event), "the chain"
assert files["trace.sha256"] == link + b"\n", "the root"
print(link.decode())
