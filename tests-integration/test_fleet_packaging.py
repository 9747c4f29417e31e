"""The starter files are links in the checkout, and must be files in what is built from it."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "packages" / "hermes-fleet"

pytestmark = pytest.mark.full


def build(source, out):
    """An sdist, then a wheel from that sdist."""
    return subprocess.run(["uv", "build", source, "-o", out], capture_output=True, text=True)


def test_starter_files_survive_the_sdist_and_the_wheel(tmp_path):
    done = build(PACKAGE, tmp_path)
    assert done.returncode == 0, done.stderr
    files = [
        path
        for folder in ("config", "scenarios")
        for path in (ROOT / folder / "fleet").rglob("*")
        if path.suffix in (".yaml", ".py")
    ]
    assert files
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        for path in files:
            assert wheel.read(f"hermes_fleet/starter/{path.relative_to(ROOT)}") == path.read_bytes()


def test_a_dead_link_fails_the_build(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "alone", symlinks=True)
    done = build(tmp_path / "alone", tmp_path / "dist")
    assert done.returncode != 0
    assert "is a dead link" in done.stderr
