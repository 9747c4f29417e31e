"""Follow a command to the programs that it starts and the packages that those load."""

# ruff: noqa: PTH110, PTH111, PTH112, PTH113, PTH118, PTH119, PTH120 - pathlib is slow.
from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hermes_gate.engine.git import Repository
from hermes_gate.engine.plan import PACKAGE_MANAGERS, argument_paths
from hermes_gate.engine.profile import Stage
from hermes_gate.environments.files import TOO_LARGE, Fingerprints, names_in, start_of
from hermes_gate.environments.surroundings import Surroundings

if TYPE_CHECKING:
    from hermes_gate.environments.node import NodeProject

SHELLS = frozenset(("sh", "bash", "dash", "zsh", "ksh"))
WRAPPERS = SHELLS | {"env", "nice", "timeout", "xargs", "time", "nohup", "find"}
KEYWORDS = ("exec", "if", "then", "else", "do", "!")
READS_SHELL_TEXT = (".", "source", "eval")
NODE_LAUNCHERS = PACKAGE_MANAGERS | {"npx", "corepack"}
PYTHON_LAUNCHERS = frozenset(("uv", "poetry", "pipenv", "conda", "mamba", "micromamba"))
RUST_TOOLS = frozenset(("cargo", "rustc", "rustfmt", "cargo-clippy", "cargo-fmt"))
GO_TOOLS = frozenset(("go", "golangci-lint", "staticcheck"))
READS_PYTHON_PACKAGES = frozenset(("pyright", "basedpyright", "ty", "pyrefly"))
# These fetch, build or choose their tools by rules that the gate does not read.
UNTRACEABLE = (
    *("make", "gmake", "just", "task", "rake", "ninja", "cmake", "ctest", "bazel", "mise", "asdf"),
    *("direnv", "nix", "nix-shell", "devbox", "docker", "podman", "docker-compose", "ssh", "curl"),
    *("wget", "pre-commit", "prek", "lefthook", "lint-staged", "nano-staged", "tox", "nox"),
    *("hatch", "pdm", "pixi", "rye", "poe", "invoke", "doit", "uvx", "pipx", "bunx", "pnpx"),
    *("deno", "java", "mvn", "mvnw", "gradle", "gradlew", "sbt", "dotnet", "ruby", "bundle"),
    *("perl", "php", "composer", "mix", "swift", "zig", "cc", "c++", "gcc", "g++", "clang"),
    *("clang-tidy", "terraform", "Rscript", "julia", "lua"),
)
MAKEFILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile")}
STARTS_PROGRAMS = r"subprocess|os\.(system|exec|spawn)|child_process|execa|\bnox\b"
SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".jar")
SETTINGS_SUFFIXES = (".toml", ".ini", ".cfg", ".yaml", ".yml")
INTERPRETERS = ("python", "node", *SHELLS, "ruby", "perl")
# The shell or the gate sets these anew for each run.
PASSING_VARIABLES = frozenset(("PWD", "OLDPWD", "PATH", "SHLVL", "_", "HERMES_GATE_RANGE"))
SHIM_CHOICES = (".python-version", ".tool-versions", ".node-version", ".ruby-version")
MOST_PROGRAMS = 200


class Trace:
    """All that was found behind one command."""

    def __init__(self, repo: Repository, surroundings: Surroundings, files: Fingerprints) -> None:
        self._repo, self._surroundings, self._files = repo, surroundings, files
        self._seen: set[str] = set()
        self._first: list[str] = []  # Folders that a launcher puts in front of PATH.
        self.parts: list[Any] = []
        self.variables: set[str] = set()  # Names or globs.
        self.tools: set[str] = set()
        self.inputs: list[str] = []  # Files outside the tree.
        self.import_path: list[str] = []
        self.virtual_env = ""  # One that its launcher would not find from another folder.
        self.node: NodeProject | None = None
        self.unknown = ""  # The first thing whose dependencies cannot be told.

    def follow_stage(self, stage: Stage) -> None:
        if stage.starts_runner:
            self.read(*named_files(self._repo.root, stage))
            return
        if "$" in (text := " ".join(stage.argv)):
            self._note_variables(text)
        self.follow(stage.argv[0], stage.argv[1:])
        for tool in stage.tools:
            self.follow(tool)
        if self.unknown:  # So that at least the usual changes are noticed.
            self.follow("python3")
            self._use_node()
        if stage.tools:  # The profile's author has said what it starts.
            self.unknown = ""
        self.read(*named_files(self._repo.root, stage))

    def read(self, *paths: str) -> None:
        for path in paths:
            if (found := self._files.of(path)) is not None:
                self.inputs.append(path)
                self._add([os.path.basename(path), found], os.path.basename(path))

    def follow(self, word: str, arguments: Sequence[str] = ()) -> None:
        path = self._surroundings.find(self._repo.root, word, self._first)
        if path is None:
            return
        name = os.path.basename(path)
        if self._is_new(path):
            self.parts.append([name, self._files.of(path)])
            self._follow_file(path, name)
        if arguments and self._is_new("\0".join((path, *arguments))):
            self._follow_arguments(path, name, arguments)

    def _is_new(self, thing: str) -> bool:
        if thing in self._seen:
            return False
        self._seen.add(thing)
        self._doubt("a long chain of programs", len(self._seen) > MOST_PROGRAMS)
        return len(self._seen) <= MOST_PROGRAMS

    def _doubt(self, what: str, applies: object = True) -> None:
        self.unknown = self.unknown or (what if applies else "")

    def _add(self, parts: list[Any], what: str) -> None:
        self.parts.append(parts)
        self._doubt(what, None in parts or TOO_LARGE in parts)

    def _follow_file(self, path: str, name: str) -> None:
        """What the program needs whatever it is asked to do."""
        real, folder = os.path.realpath(path), os.path.dirname(path)
        is_python = name.startswith(("python", "pypy")) and not name.strip("pythonw0123456789.")
        self._doubt(name, name in UNTRACEABLE)
        if not is_python and name not in WRAPPERS:
            self.tools.add(name)
        if os.path.isdir(records := f"{os.path.dirname(os.path.dirname(real))}/conda-meta"):
            self.parts.append([record for record in names_in(records) if record.endswith(".json")])
        if name in NODE_LAUNCHERS or name == "node":
            self._use_node()
        if "/node_modules/" in real:
            self._use_store(f"{real.partition('/node_modules/')[0]}/node_modules")
        if name in RUST_TOOLS or name in GO_TOOLS:
            self._use_toolchain(name, ())
        if name in READS_PYTHON_PACKAGES:
            self.follow("python3")
        for makefile in MAKEFILES.get(name, ()):
            self._follow_text(start_of(f"{self._repo.root}/{makefile}"))
        if is_python:
            self._use_python(path)
        elif folder.endswith("/shims"):
            self._follow_shim(os.path.dirname(folder), name)
        elif name not in PYTHON_LAUNCHERS and start_of(path, 2) == "#!":
            self._follow_script(real)

    def _follow_script(self, path: str) -> None:
        text = start_of(path)
        words = text[2:].partition("\n")[0].split()
        program = next((w for w in words if not w.endswith("/env") and not w.startswith("-")), "")
        # Where the interpreter's path is long or has a space, installers write a shell line.
        if found := re.match(r"""#!.*\n'''exec' (.+) "\$0" "\$@"\s*$""", text, re.M):
            named, beside = found[1].strip("\"'"), f"{os.path.dirname(path)}/python"
            program = named if os.path.isfile(named) else beside
            self._doubt(os.path.basename(path), not os.path.isfile(program))
        self.follow(program)
        if "/node_modules/" in path:  # pnpm's are shell scripts that only start Node.js.
            self.follow("node")
        elif os.path.basename(program) in SHELLS:
            self._follow_text(text)
        else:  # The interpreter's own path may hold any word, as `.nox/tests/bin/python` does.
            code = text[found.end() :] if found else text.partition("\n")[2]
            self._doubt(os.path.basename(path), re.search(STARTS_PROGRAMS, code))

    def _follow_arguments(self, path: str, name: str, arguments: Sequence[str]) -> None:
        if name in PYTHON_LAUNCHERS:
            self._enter_environment(path, name, arguments)
        if name in RUST_TOOLS:
            self._use_toolchain(name, arguments)
            self.follow(f"cargo-{arguments[0]}")
        if name in NODE_LAUNCHERS:
            self._follow_package_scripts(name, arguments)
        if name in WRAPPERS or name in PYTHON_LAUNCHERS or name in NODE_LAUNCHERS:
            self._follow_text(" ".join(arguments))
        if name.startswith(INTERPRETERS):
            for before, word in zip(("", *arguments[:3]), arguments[:4], strict=False):
                self._follow_source(name, before, word)

    def _follow_source(self, interpreter: str, option: str, word: str) -> None:
        if option == "-m":
            self.tools.add(word)
            self._doubt(word, word.replace("_", "-") in UNTRACEABLE)
            return
        path = os.path.join(self._repo.root, word)
        is_code = option in ("-c", "-e")
        text = word if is_code else start_of(path) if os.path.isfile(path) else ""
        if interpreter not in SHELLS:
            self._doubt(interpreter if is_code else word, re.search(STARTS_PROGRAMS, text))
        elif not is_code and self._is_new(f"text of {path}"):
            self._follow_text(text)

    def _follow_text(self, text: str) -> None:
        """Shell text. Any word may be a program, and the rest of its command its arguments."""
        text = re.sub(r"(?m)^\s*#.*", "", text).replace("\\\n", " ")
        self._note_variables(text)
        for command in re.split(r"(?:[;|\n()`]|(?<!>)&(?!>))+", text):
            words = [word.strip("\"'") for word in command.split()]
            self._doubt(command.strip(), self._hides_a_program(words))
            for position, word in enumerate(words):
                if re.fullmatch(r"[\w./][\w./+-]*", word):
                    self.follow(word, words[position + 1 :])

    def _hides_a_program(self, words: list[str]) -> bool:
        """Whether the command reads other shell text, or starts what only the shell can name."""
        words = [w for w in words if w[:1] not in "-<>" and "=" not in w and w not in KEYWORDS]
        first = words[0] if words else ""
        if "/" in first and "*" not in first:
            return not os.path.exists(os.path.join(self._repo.root, first))
        return first == "$@" or (len(words) > 1 and (first in READS_SHELL_TEXT or first[0] == "$"))

    def _note_variables(self, text: str) -> None:
        self.variables |= set(re.findall(r"\$[{(]?([A-Za-z_]\w*)", text)) - PASSING_VARIABLES

    def _follow_shim(self, manager: str, name: str) -> None:
        """A version manager's shim never changes; what it chooses from and by does."""
        from hermes_gate.environments import python

        versions = [f"{manager}/versions/{version}" for version in names_in(f"{manager}/versions")]
        self._doubt(name, not versions)
        self.variables |= {"PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION"}
        self.read(f"{manager}/version", *SHIM_CHOICES)
        for home in (home for home in versions if os.path.exists(f"{home}/bin/{name}")):
            self.parts.append(self._files.of(f"{home}/bin/{name}"))
            for library in (n for n in names_in(f"{home}/lib") if n.startswith("python")):
                self.parts.append(python.distributions(f"{home}/lib/{library}/site-packages"))
        self.follow(f"{manager}/shims/python3")

    def _use_python(self, interpreter: str) -> None:
        from hermes_gate.environments import python

        folders = python.import_path(self._repo, self._surroundings, interpreter)
        self._doubt(os.path.basename(interpreter), folders is None)
        if folders and self._is_new("\0".join(folders)):
            self.import_path += folders
            parts = [part or "" for part in python.installed(self._repo, self._files, folders)]
            self._add(parts, "a large folder on Python's path")
            self.parts.append([folder for folder in folders if "/lib/python" in folder][:1])

    def _enter_environment(self, path: str, name: str, arguments: Sequence[str]) -> None:
        from hermes_gate.environments.launchers import environment_of

        folder = environment_of(self._repo, self._surroundings, name, path, arguments)
        self._doubt(name, not folder)
        if folder:
            self._first.insert(0, f"{folder}/bin")
            self.virtual_env = folder if name in ("poetry", "pipenv") else self.virtual_env
            self.follow(f"{folder}/bin/python")

    def _use_node(self) -> None:
        if self.node is None:
            from hermes_gate.environments.node import NodeProject

            self.node = NodeProject(self._repo)
            self._first += (f"{store}/.bin" for store in self.node.stores)
            outside = self._surroundings.locators.get("NODE_PATH", "").split(os.pathsep)
            for store in (*self.node.stores, *filter(None, outside)):
                self._use_store(store)
            self.read(".pnp.cjs")

    def _use_store(self, store: str) -> None:
        from hermes_gate.environments import node

        if self._is_new(os.path.realpath(store)):
            self.parts.append(node.packages(self._files, store))

    def _follow_package_scripts(self, name: str, arguments: Sequence[str]) -> None:
        assert self.node is not None
        words = [word.strip("*/^:") for word in arguments if not word.startswith("-")]
        if words and (name == "npx" or words[0] in ("exec", "dlx", "x")):
            tool = [*words, ""][name != "npx"]
            found = self._surroundings.find(self._repo.root, tool, self._first)
            self._doubt(f"{name} {tool}", words[0] == "dlx" or not found)  # It would be fetched.
        scripts, wanted = self.node.scripts(), set(words)
        while wanted:  # Runners such as `run-p` and `turbo` name further scripts.
            chosen = [
                text
                for script, text in scripts
                if {script, script.partition(":")[0], re.sub("^(pre|post)", "", script)} & wanted
                and self._is_new(f"script {text}")
            ]
            wanted = {word.strip("*/^:\"'") for text in chosen for word in text.split()}
            for text in chosen:
                self._follow_text(text)

    def _use_toolchain(self, name: str, arguments: Sequence[str]) -> None:
        from hermes_gate.environments import toolchains

        if name in RUST_TOOLS:
            self._add([toolchains.rust_version(self._repo, self._surroundings, arguments)], name)
            if self._is_new("Rust"):
                self.variables.update(toolchains.RUST_VARIABLES)
                self.tools |= {"rustfmt", "clippy"}
                self.read(*toolchains.rust_inputs(self._repo, self._surroundings))
        elif self._is_new("Go"):
            self._add([toolchains.go_version(self._repo, self._surroundings)], name)
            self.variables.update(toolchains.GO_VARIABLES)
            self.read(*toolchains.go_inputs(self._repo))


def named_files(root: str, stage: Stage) -> list[str]:
    """Declared inputs, and the scripts and settings in `argv`. Other words may name outputs."""
    paths = argument_paths(stage)
    interpreted = os.path.basename(paths[0]).startswith(INTERPRETERS)
    return [os.path.expanduser(path) for path in stage.inputs] + [
        path
        for position, path in enumerate(paths)
        if os.path.isfile(full := os.path.join(root, path))
        and (
            path.endswith(SCRIPT_SUFFIXES + SETTINGS_SUFFIXES)
            or (position == 1 and interpreted)
            or os.access(full, os.X_OK)
        )
    ]
