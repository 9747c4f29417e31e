"""One throwaway Hermes Agent home, and the commands that run in it."""

import contextlib
import json
import os
import re
import signal
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .environment import HOST_VERSION, host_environment, pip_install
from .model import MODEL_NAME, ScriptedModel
from .network import LOOPBACK, Network

TIMEOUT_S = 300
OFFLINE_CONFIG = {
    "model_catalog": {"enabled": False},
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
    "updates": {"check": False},
    "lsp": {"enabled": False},
    "curator": {"enabled": False},
    "auxiliary": {"title_generation": {"enabled": False}},
    "memory": {"nudge_interval": 0},
    "skills": {"creation_nudge_interval": 0},
    "approvals": {"mode": "manual"},
    "platform_toolsets": {
        "cli": ["terminal", "file", "todo", "delegation"],
        "api_server": ["terminal", "file", "delegation"],
    },
    "delegation": {"max_spawn_depth": 2},
    "kanban": {"dispatch_in_gateway": False, "auto_decompose": False},
}


class Host:
    def __init__(self, root: Path, model: ScriptedModel, network: Network) -> None:
        self.root, self.model, self.network = root, model, network
        self.home = root / "hermes-home"
        self.workdir = root / "work"
        self.site = root / "site"
        self.workdir.mkdir(parents=True)
        scripts = host_environment() / "bin"
        self.python, self.hermes = scripts / "python", scripts / "hermes"
        self._started: list[subprocess.Popen[str]] = []
        # Built from nothing, so that no key or Kanban claim of the caller's reaches the host.
        self.env = {
            "PATH": os.pathsep.join([str(scripts), str(self.site / "bin"), os.environ["PATH"]]),
            "HOME": str(root),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "PYTHONPATH": str(self.site),
            "HERMES_HOME": str(self.home),
            "HERMES_BIN": str(self.hermes),
            "HERMES_DISABLE_LAZY_INSTALLS": "1",
            "HERMES_KANBAN_CRASH_GRACE_SECONDS": "0",
            "HTTP_PROXY": model.origin,
            "HTTPS_PROXY": model.origin,
            "NO_PROXY": f"{LOOPBACK},localhost",
        }
        self.add_profile("default")

    def profile_home(self, profile: str = "default") -> Path:
        return self.home if profile == "default" else self.home / "profiles" / profile

    def add_profile(self, profile: str, config: dict[str, Any] | None = None) -> Path:
        """Make a profile that uses the scripted model and fetches nothing."""
        home = self.profile_home(profile)
        home.mkdir(parents=True)
        model = {
            "provider": "custom",
            "base_url": self.model.url,
            "default": MODEL_NAME,
            "api_key": "none",
            "context_length": 128_000,
        }
        settings = _merged({**OFFLINE_CONFIG, "model": model}, config or {})
        (home / "config.yaml").write_text(json.dumps(settings, indent=2))
        # These two fetches have no switch, but fresh caches stop them.
        (home / "models_dev_cache.json").write_text('{"scripted": {"models": {}}}')
        checked = {"ts": time.time(), "behind": 0, "rev": None, "ver": HOST_VERSION}
        (home / ".update_check").write_text(json.dumps(checked))
        return home

    def config(self, profile: str = "default") -> dict[str, Any]:
        """A profile's config.yaml, as a YAML parser of the host's reads it."""
        code = "import json, sys, ruamel.yaml as y; "
        code += "print(json.dumps(y.YAML(typ='safe').load(open(sys.argv[1]))))"
        path = self.profile_home(profile) / "config.yaml"
        return json.loads(self.execute(self.python, "-c", code, path).stdout)

    def configure(self, changes: dict[str, Any], profile: str = "default") -> None:
        """Merge settings into a profile's config.yaml. Lists are replaced."""
        settings = _merged(self.config(profile), changes)
        (self.profile_home(profile) / "config.yaml").write_text(json.dumps(settings, indent=2))

    def install(self, *projects: Path) -> None:
        """Install projects, with their entry points and scripts, for this host alone."""
        pip_install(self.python, "--no-deps", "--target", self.site, *projects)

    def start(self, *command: str | Path, env: dict[str, str] | None = None, **options: Any):
        """Start a program as the host would see it. `close` ends it."""
        process = subprocess.Popen(
            [*self.network.prefix, *command],
            env={**self.env, **(env or {})},
            start_new_session=True,
            **{"cwd": self.workdir, "text": True, "stdin": subprocess.DEVNULL, **options},
        )
        self._started.append(process)
        return process

    def execute(
        self,
        *command: str | Path,
        check: bool = True,
        input: str = "",
        timeout: float = TIMEOUT_S,
        **options: Any,
    ) -> subprocess.CompletedProcess[str]:
        """Run a program to its end. Takes `env` (added to the host's) and `cwd`."""
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.start(*command, **pipes, **options)
        stdout, stderr = process.communicate(input, timeout)
        assert not self.model.errors, "A script step raised:\n" + self.model.errors[0]
        if check and process.returncode:
            raise AssertionError(f"{command} exited {process.returncode}:\n{stdout}\n{stderr}")
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def run(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
        """Run `hermes ARGUMENTS`."""
        return self.execute(self.hermes, *arguments, **options)

    def chat(self, prompt: str, *arguments: str, profile: str = "default", **options: Any) -> str:
        """Run one turn and return its session id. Pass "--resume", ID for a further turn."""
        done = self.run("-p", profile, "chat", "-Q", "-q", prompt, *arguments, **options)
        return re.findall(r"session_id: (\S+)", done.stdout + done.stderr)[-1]

    def create_card(self, title: str, *arguments: str | Path, assignee: str = "default") -> str:
        """Create a Kanban card. Its id is also the trigger for its workers' script."""
        done = self.run("kanban", "create", title, "--assignee", assignee, "--json", *arguments)
        return json.loads(done.stdout)["id"]

    def dispatch(self, max_runs: int = 10, **options: Any) -> None:
        """Run workers, one at a time, until none is due or `max_runs` have ended."""
        script = Path(__file__).with_name("dispatcher.py")
        self.execute(self.python, "-P", script, str(max_runs), **options)

    def query(self, database: str | Path, sql: str, *parameters: Any) -> list[dict[str, Any]]:
        """Read rows from a database under the home, such as "state.db" or "kanban.db"."""
        uri = f"{(self.home / database).as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(sql, parameters)]

    def card(self, card_id: str) -> dict[str, Any]:
        """A card's row, with its `runs`."""
        (card,) = self.query("kanban.db", "SELECT * FROM tasks WHERE id = ?", card_id)
        runs = "SELECT * FROM task_runs WHERE task_id = ? ORDER BY id"
        return {**card, "runs": self.query("kanban.db", runs, card_id)}

    def close(self) -> None:
        for process in self._started:
            if process.poll() is None:
                process.terminate()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(5)
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


@contextlib.contextmanager
def running_host(root: Path, config: dict[str, Any] | None = None) -> Iterator[Host]:
    """A fresh host under `root`, with its own scripted model and network."""
    with (
        contextlib.closing(Network()) as network,
        contextlib.closing(ScriptedModel(network.new_socket())) as model,
        contextlib.closing(Host(root, model, network)) as host,
    ):
        if config:
            host.configure(config)
        yield host


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if nested else value
    return merged
