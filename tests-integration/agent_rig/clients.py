"""The real Claude Code and Codex, each in an empty home and environment, on loopback alone."""

import contextlib
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .environment import client_packages
from .model import MODEL_NAME, Reply, ScriptedModel, call
from .network import LOOPBACK, Network

TIMEOUT_S = 180


class Client:
    name: str  # As Nerve and Flow call it.
    shell_tool: str
    binary: str  # A pattern under node_modules.

    def __init__(self, root: Path, model: ScriptedModel, network: Network) -> None:
        self.model, self.network = model, network
        self.home, self.workdir = root / "home", root / "work"
        (self.home / "tmp").mkdir(parents=True)
        self.program = next(client_packages().glob(self.binary))
        self.env = {
            "PATH": os.defpath,
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "HTTP_PROXY": model.origin,
            "HTTPS_PROXY": model.origin,
            "NO_PROXY": f"{LOOPBACK},localhost",
        }

    def execute(self, *command, check=True, env=None) -> subprocess.CompletedProcess[str]:
        """Run a program in the working folder, as the client would see the machine."""
        self.workdir.mkdir(exist_ok=True)
        done = subprocess.run(
            [*self.network.prefix, *command],
            cwd=self.workdir,
            env={**self.env, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
        )
        assert not self.model.errors, "A script step raised:\n" + self.model.errors[0]
        if check and done.returncode:
            raise AssertionError(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done


class ClaudeCode(Client):
    name, shell_tool, binary = "claude-code", "Bash", "@anthropic-ai/claude-code-*/claude"

    def __init__(self, root: Path, model: ScriptedModel, network: Network) -> None:
        super().__init__(root, model, network)
        self.env |= {
            "ANTHROPIC_BASE_URL": model.origin,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }

    def shell(self, command: str) -> Reply:
        return call("Bash", command=command)

    def ask(self, prompt: str, *arguments: str, **options) -> str:
        """Run one turn and return its session id."""
        allowed = ("--permission-mode", "default", "--allowedTools", "Bash,Write,Agent,mcp__mail")
        fixed = ("--model", MODEL_NAME, "--output-format", "json", *allowed)
        self.last = self.execute(self.program, "-p", prompt, *fixed, *arguments, **options)
        return json.loads(self.last.stdout)["session_id"]

    def resume(self, session: str, prompt: str) -> str:
        return self.ask(prompt, "--resume", session)

    def fork(self, session: str, prompt: str) -> str:
        return self.ask(prompt, "--resume", session, "--fork-session")


class Codex(Client):
    name, shell_tool, binary = "codex", "exec_command", "@openai/codex-*/vendor/*/bin/codex"

    def __init__(self, root: Path, model: ScriptedModel, network: Network) -> None:
        super().__init__(root, model, network)
        self.config = self.home / ".codex" / "config.toml"
        self.config.parent.mkdir()
        self.config.write_text(f"""\
model = "{MODEL_NAME}"
model_provider = "rig"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.rig]
name = "rig"
base_url = "{model.url}"
request_max_retries = 0
stream_max_retries = 0
""")

    def shell(self, command: str) -> Reply:
        return call("exec_command", cmd=command, login=False)

    def ask(self, prompt: str, *arguments: str, **options) -> str:
        """Run one turn and return its session id."""
        fixed = ("--json", "--skip-git-repo-check")
        self.last = self.execute(self.program, "exec", *fixed, *arguments, prompt, **options)
        return json.loads(self.last.stdout.partition("\n")[0])["thread_id"]

    def resume(self, session: str, prompt: str) -> str:
        return self.ask(prompt, "resume", session)

    def fork(self, session: str, prompt: str) -> str:
        return self.ask(prompt, "fork", session)


@contextlib.contextmanager
def running_client(kind: type[Client], root: Path) -> Iterator[Client]:
    """A fresh client under `root`. It is never started without a network of its own."""
    with contextlib.closing(Network()) as network:
        assert network.isolated, "The real clients run only where `unshare -n` works."
        with contextlib.closing(ScriptedModel(network.new_socket())) as model:
            yield kind(root, model, network)
