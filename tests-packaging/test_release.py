"""A release sets the version, moves the pins, builds the files and names the tag."""

import subprocess
import zipfile

import pytest

from tools.release import release


@pytest.fixture
def checkout(clone, tmp_path):
    subprocess.run(["git", "clone", "-q", clone, tmp_path / "hermes"], check=True)
    return tmp_path / "hermes"


def test_a_member_is_released_and_its_dependants_pin_it(checkout):
    message = release("hermes-sim", "9.1.0", checkout)
    assert "git tag -a hermes-sim-v9.1.0" in message
    assert message.endswith("hermes-workbench hermes-adas")
    (built,) = (checkout / "dist").glob("hermes_sim-9.1.0+hermes-*.whl")
    with zipfile.ZipFile(built) as wheel:
        assert b'__version__ = "9.1.0+hermes"' in wheel.read("hermes_sim/__init__.py")
    assert (checkout / "dist" / "hermes_sim-9.1.0+hermes.tar.gz").exists()
    pins = (checkout / "apps" / "workbench" / "pyproject.toml").read_text()
    assert '"hermes-sim[plot]==9.1.0+hermes"' in pins
    assert "hermes-evidence==9.1.0" not in pins
    subprocess.run(["uv", "lock", "--check", "-q"], cwd=checkout, check=True)


def test_a_plugin_manifest_follows_its_package(checkout):
    release("hermes-gate", "9.1.0", checkout)
    manifest = checkout / "packages" / "hermes-gate" / ".claude-plugin" / "plugin.json"
    assert '"version": "9.1.0+hermes"' in manifest.read_text()


def test_uncommitted_work_or_a_used_tag_is_refused(checkout):
    subprocess.run(["git", "tag", "hermes-flow-v9.1.0"], cwd=checkout, check=True)
    with pytest.raises(SystemExit, match="exists already"):
        release("hermes-flow", "9.1.0", checkout)
    (checkout / "README.md").write_text("edited")
    with pytest.raises(SystemExit, match="Commit or discard"):
        release("hermes-flow", "9.2.0", checkout)
