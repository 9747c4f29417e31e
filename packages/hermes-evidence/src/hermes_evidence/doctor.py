"""Checks for `hermes doctor`."""

from __future__ import annotations

import importlib.util
import tempfile
from collections.abc import Iterator
from pathlib import Path

from hermes_evidence._kit.errors import HermesError
from hermes_evidence._kit.plugins import install_hint
from hermes_evidence.bundle import BundleWriter, open_bundle


def checks(artifact_root: Path = Path("artifacts")) -> Iterator[tuple[str, str, str]]:
    yield "atomic publication", *_try_publishing(artifact_root)
    for name, module, extra in (
        ("signatures", "cryptography", "sign"),
        ("Dask", "distributed", "dask"),
    ):
        if importlib.util.find_spec(module):
            yield name, "PASS", f"{module} is installed"
        else:
            yield name, "NOT_AVAILABLE", install_hint("hermes-evidence", extra)


def _try_publishing(root: Path) -> tuple[str, str]:
    nearest = next(path for path in (root.absolute(), *root.absolute().parents) if path.exists())
    try:
        with tempfile.TemporaryDirectory(prefix=".hermes-doctor-", dir=nearest) as scratch:
            with BundleWriter(scratch, "probe", kind="probe") as writer:
                writer.publish()
            open_bundle(writer.path)
    except (OSError, HermesError) as error:
        return "FAIL", f"cannot publish a bundle in {root}: {error}"
    return "PASS", f"a bundle can be published in {root}"
