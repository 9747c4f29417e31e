import subprocess

import pytest

from tools.workspace import ROOT


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """The last commit, away from the checkout."""
    folder = tmp_path_factory.mktemp("clone") / "hermes"
    subprocess.run(["git", "clone", "-q", ROOT, folder], check=True)
    return folder
