"""The variables that a run sees, and the programs that they lead to."""

# ruff: noqa: PTH113, PTH118 - pathlib is slow.
import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hermes_gate.engine.git import Repository, neutral_environment
from hermes_gate.engine.profile import Profile, search_path
from hermes_gate.engine.storage import digest

# These choose an installation. They hold no secrets, and are needed whole to find it again.
LOCATORS = (
    *("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "UV_PROJECT_ENVIRONMENT"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYTHONNOUSERSITE", "XDG_CONFIG_HOME"),
    *("POETRY_VIRTUALENVS_PATH", "POETRY_VIRTUALENVS_IN_PROJECT", "POETRY_CACHE_DIR"),
    *("PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "NODE_PATH"),
    *("RUSTUP_TOOLCHAIN", "RUSTUP_HOME", "CARGO_HOME", "GOROOT", "GOTOOLCHAIN"),
)
PATIENCE_SECONDS = 30.0


class Surroundings(NamedTuple):
    """Other variables than the locators are held only as digests."""

    path: str
    variables: Mapping[str, str]
    locators: Mapping[str, str] = {}

    @classmethod
    def current(cls, repo: Repository, profile: Profile) -> "Surroundings":
        variables = {name: digest(value) for name, value in os.environ.items()}
        locators = {name: os.environ[name] for name in LOCATORS if name in os.environ}
        return cls(search_path(profile, repo.root, repo.main_checkout), variables, locators)

    def only(self, names: Iterable[str]) -> "Surroundings":
        kept = self.variables.keys() & names
        return self._replace(variables={name: self.variables[name] for name in kept})

    def find(self, root: str, program: str, first: Iterable[str] = ()) -> str | None:
        """Where `program` would be started from, with `root` as working directory."""
        for folder in [""] if "/" in program else (*first, *self.path.split(os.pathsep)):
            path = os.path.join(root, folder, program)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return os.path.normpath(path)
        return None

    def ask(self, repo: Repository, *argv: str, cwd: str = "") -> str | None:
        """What a program says of its own installation, or None if it fails. It is asked once."""
        question = (cwd, self.path, digest(self.locators), *argv)
        if question not in repo.answers:
            from hermes_gate.engine.process import execute

            env = {k: value for k, value in neutral_environment().items() if k not in LOCATORS}
            env |= {**self.locators, "PATH": self.path}
            run = execute(argv, cwd or repo.root, env, PATIENCE_SECONDS)
            repo.answers[question] = None if run.reason else run.stdout.text().strip()
        return repo.answers[question]
