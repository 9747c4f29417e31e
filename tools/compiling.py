"""Compile a member's step with mypyc. The build hooks of hermes-sim and hermes-adas call this.

The result is one folder, such as `hermes_sim_compiled`, which `hermes_sim._compiled` loads. It is
kept in the user's cache under a digest of the sources, the compiler and Python.
"""

from __future__ import annotations

import ast
import hashlib
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

SKIP_VARIABLE = "HERMES_INTERPRETED"
# One library calls another through a table whose layout only the same mypyc is sure to repeat.
REQUIREMENTS = ["mypy==2.5.0", "attrs>=24.1", "filelock>=3.30", "setuptools>=77"]

# A fused multiply and add rounds once instead of twice, which would change every digest. For the
# same reason, CFLAGS is not read.
_EXACT = ["-ffp-contract=off", "-fwrapv"]
# Each of a library's files defines the table of the library below it, so they must share one.
_FLAGS = [*_EXACT, "-fcommon", "-O2", "-g0", "-w", "-fPIC", "-fvisibility=hidden", "-DNDEBUG"]
_LINK = ["-bundle", "-undefined", "dynamic_lookup"] if sys.platform == "darwin" else ["-shared"]
_SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
_HEADERS = Path(sysconfig.get_path("include"))
_KEPT_BUILDS = 40


class CompileError(Exception):
    def __init__(self, command: str, output: str) -> None:
        fix = f"set {SKIP_VARIABLE}=1 and install again, for the same results more slowly"
        super().__init__(f"{output[-4000:]}\nCannot compile Hermes: {command} failed. Fix: {fix}.")


def find_compiler() -> list[str] | None:
    """None where compiling is switched off, or there is no C compiler or no `Python.h`."""
    if os.environ.get(SKIP_VARIABLE, "") not in ("", "0") or os.name != "posix":
        return None
    if not (_HEADERS / "Python.h").is_file():
        return None
    named = os.environ.get("CC")
    # Every Mac has a `cc`, which without the developer tools only offers to install them.
    if sys.platform == "darwin" and not named and subprocess.getstatusoutput("xcode-select -p")[0]:
        return None
    commands = map(shlex.split, [named] if named else ["cc", "gcc", "clang"])
    return next((command for command in commands if shutil.which(command[0])), None)


def sources_of(member: Path) -> dict[str, Path]:
    """Its modules, by their path in an installation."""
    found = {
        path.relative_to(member / "src").as_posix(): path for path in member.glob("src/**/*.py")
    }
    return {name: found[name] for name in sorted(found) if "/starter/" not in name}


class Build:
    """The library of the last of `members`. It is compiled against the sources of the others."""

    def __init__(self, members: Sequence[Path], compiler: list[str]) -> None:
        self._compiler = compiler
        self._sources = {
            name: path.read_bytes() for each in members for name, path in sources_of(each).items()
        }
        self._groups = [group for member in members if (group := _group_of(member))]
        self._digests = {name: _digest(content) for name, content in self._sources.items()}
        self._tools = [
            _run([*compiler, "--version"]),
            [compiler, sys.version, _SUFFIX, platform.machine(), platform.libc_ver()],
            _digest(Path(__file__).read_bytes()),
        ]
        self.name = self._groups[-1][1]
        self.folder = _cache() / _digest([self._tools, self._groups, self._digests])

    def is_cached(self) -> bool:
        return _use(self.folder)

    def run(self) -> None:
        """Fill `folder`. Installs that start together wait for the first."""
        if self.is_cached():
            return
        from filelock import FileLock

        with FileLock(_cache() / f"{self.name}.lock"):
            if self.is_cached():
                return
            with tempfile.TemporaryDirectory(dir=_cache(), prefix=".") as scratch:
                work = Path(scratch)
                shutil.copytree(self._binaries(work), work / "result")
                (work / "result" / "__init__.py").touch()
                (work / "result" / "sources.json").write_text(json.dumps(self._digests, indent=0))
                (work / "result" / "docstrings.json").write_text(json.dumps(self._docstrings()))
                (work / "result").rename(self.folder)
        builds = sorted(_cache().glob("[0-9a-f]*/"), key=lambda path: path.stat().st_mtime)
        for unused in builds[:-_KEPT_BUILDS]:
            shutil.rmtree(unused, ignore_errors=True)

    def _docstrings(self) -> dict[str, dict[str, str | None]]:
        """Those of the classes, by module. mypyc drops them, and `help` should show them."""
        trees = {name: ast.parse(self._sources[name]) for name in self._groups[-1][0]}
        return {
            _module(name): {
                node.name: ast.get_docstring(node)
                for node in tree.body
                if isinstance(node, ast.ClassDef)
            }
            for name, tree in trees.items()
        }

    def _binaries(self, work: Path) -> Path:
        """Most edits leave the C as it was, so the binaries have a digest of their own."""
        for name, content in self._sources.items():
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).write_bytes(content)
        _run([sys.executable, "-P", __file__, json.dumps(self._groups)], work, "mypyc")
        extensions = json.loads((work / "extensions.json").read_text())
        code = [_digest(path.read_bytes()) for path in sorted(work.glob("build/**/*.[ch]"))]
        folder = _cache() / _digest([self._tools, self.name, code])
        if not _use(folder):
            self._compile(extensions, work)
            (work / "binaries").rename(folder)
        return folder

    def _compile(self, extensions: list[dict[str, Any]], work: Path) -> None:
        folders = [str(_HEADERS), f"build/{self.name}"]
        folders += [folder for extension in extensions for folder in extension["include_dirs"]]
        command = [*self._compiler, *_FLAGS, *(f"-I{folder}" for folder in folders)]
        files = [name for extension in extensions for name in extension["sources"]]
        files.sort(key=lambda name: -(work / name).stat().st_size)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            list(
                pool.map(lambda name: _run([*command, "-c", name, "-o", f"{name}.o"], work), files)
            )
        for extension in extensions:
            module = extension["name"].removeprefix(f"{self.name}.")
            target = work / "binaries" / (module.replace(".", "/") + _SUFFIX)
            target.parent.mkdir(parents=True, exist_ok=True)
            objects = [f"{name}.o" for name in extension["sources"]]
            _run([*self._compiler, *_LINK, *objects, "-o", str(target)], work)


def _group_of(member: Path) -> tuple[list[str], str] | None:
    """The files that a member compiles, and the name of its library."""
    project = tomllib.loads((member / "pyproject.toml").read_text())
    files = project["tool"].get("hermes", {}).get("compile")
    return (files, f"{project['project']['name'].replace('-', '_')}_compiled") if files else None


def _module(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".")


def _cache() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(home, "hermes", "compiled").absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()
    except OSError:  # A read-only home only means that the next install compiles again.
        return Path(_uncached.name)
    return folder


_uncached = tempfile.TemporaryDirectory()


def _use(folder: Path) -> bool:
    """Whether a build is in the cache. One that is in use is the last to be dropped."""
    if found := folder.is_dir():
        folder.touch()
    return found


def _digest(value: object) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else repr(value).encode()).hexdigest()


def _run(command: list[str], folder: Path | None = None, name: str | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise CompileError(name or command[0], done.stdout + done.stderr)
    return done.stdout


def _generate_c(groups: list[tuple[list[str], str]]) -> None:
    """Write the C of every group, and list the extension modules of the last."""
    from mypyc.build import mypycify

    options = ["--config-file=", "--ignore-missing-imports", "--follow-imports=silent"]
    extensions = mypycify(
        [*options, *(name for files, _ in groups for name in files)],
        separate=[(files, f"{library}.library") for files, library in groups],
        multi_file=True,
    )
    files, library = groups[-1]
    modules = set(map(_module, files))
    own = [e for e in extensions if e.name in modules or e.name.startswith(f"{library}.")]
    listed = [{"name": e.name, "sources": e.sources, "include_dirs": e.include_dirs} for e in own]
    Path("extensions.json").write_text(json.dumps(listed))


if __name__ == "__main__":
    _generate_c(json.loads(sys.argv[1]))
