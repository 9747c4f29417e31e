import hashlib
import json
import sys
from pathlib import Path

import pytest
from hypothesis import settings

sys.path.insert(0, str(Path(__file__).with_name("plugin")))
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def bundle(tmp_path):
    from oven_log import record

    return record(tmp_path / "artifacts", "bake", [180.0, 240.0, 200.0])


@pytest.fixture
def reseal():
    """Recompute a bundle's digests, as a forger would."""

    def reseal(path):
        manifest = json.loads((path / "manifest.json").read_text())
        for name in manifest["files"]:
            data = (path / name).read_bytes()
            entry = {"sha256": hashlib.sha256(data).hexdigest(), "size_bytes": len(data)}
            manifest["files"][name] = entry
        data = json.dumps(manifest).encode()
        (path / "manifest.json").write_bytes(data)
        (path / "bundle.sha256").write_text(hashlib.sha256(data).hexdigest() + "\n")

    return reseal
