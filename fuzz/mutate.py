"""Mutation-test Hermes's deciding rules with mutmut. Exits with 1 if a survivor is unexplained."""

import argparse
import ast
import contextlib
import difflib
import fnmatch
import json
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
RULES: dict[str, Any] = tomllib.loads((HERE / "mutation.toml").read_text())
PROPERTIES = {"property", "cached_property", "functools.cached_property"}


def prepare(rule: dict[str, Any], folder: Path) -> list[str]:
    """Copy the member, so that no mutant touches the checkout. Returns the mutants' patterns."""
    member = HERE.parent / "packages" / rule["member"]
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("src", "tests"):
        shutil.copytree(member / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    package = rule["member"].replace("-", "_")
    modules = [f"src/{package}/{name.replace('.', '/')}.py" for name in rule["code"]]
    for module in modules:
        (folder / module).write_text(_without_property_decorators((folder / module).read_text()))
    settings = {
        "source_paths": ["src"],
        "only_mutate": modules,
        "pytest_add_cli_args_test_selection": [f"tests/{name}" for name in rule["tests"]],
        "pytest_add_cli_args": ["-m", "not full", "-W", "ignore", "-p", "no:cacheprovider"],
        "timeout_constant": 10.0,  # A busy machine must not pass for a killing test.
        "use_git_change_detection": False,
    }
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    (folder / "pyproject.toml").write_text("[tool.mutmut]\n" + "".join(lines))
    return [
        f"{package}.{module}.{_mangled(name)}__mutmut_*"
        for module, names in rule["code"].items()
        for name in names
    ]


def _without_property_decorators(source: str) -> str:
    """mutmut skips a decorated function, so `@property` becomes `name = property(name)`."""
    lines = source.splitlines(keepends=True)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef) and node.end_lineno and len(node.decorator_list) == 1:
            decorator = node.decorator_list[0]
            if (wrapper := ast.unparse(decorator)) in PROPERTIES:
                indent = " " * node.col_offset
                lines[decorator.lineno - 1] = ""
                lines[node.end_lineno - 1] += f"{indent}{node.name} = {wrapper}({node.name})\n"
    return "".join(lines)


def _mangled(name: str) -> str:
    owner, _, function = name.rpartition(".")
    return f"xǁ{owner}ǁ{function}" if owner else f"x_{function}"


def outcomes(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Each mutant's name and status, and if it was not killed, its function and changed text."""
    with contextlib.chdir(folder):
        from mutmut.configuration import reset_config
        from mutmut.mutation.diff_apply import get_diff_for_mutant
        from mutmut.stats import status_by_exit_code

        reset_config()
        for meta in sorted(Path("mutants").rglob("*.py.meta")):
            source = meta.relative_to("mutants").with_suffix("")
            for name, code in json.loads(meta.read_text())["exit_code_by_key"].items():
                if (status := status_by_exit_code[code]) == "killed":
                    yield name, status, ""
                elif code is not None:
                    function = name.rpartition(".")[2].partition("__mutmut")[0]
                    change = _change(get_diff_for_mutant(name, path=source))
                    yield name, status, f"{function[2:].replace('ǁ', '.')}: {change}"


def _change(diff: str) -> str:
    """`old -> new`, with a word of context on each side. Unlike a line number, it stays put."""
    lines = diff.splitlines()[2:]
    old, new = (" ".join(line[1:] for line in lines if line[:1] == sign).split() for sign in "-+")
    edits = [op for op in difflib.SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
    start = max(edits[0][1] - 1, 0)
    return f"{' '.join(old[start : edits[-1][2] + 1])} -> {' '.join(new[start : edits[-1][4] + 1])}"


def mutate(name: str, folder: Path, jobs: int) -> bool:
    rule = RULES[name]
    command = [sys.executable, "-m", "mutmut", "run", f"--max-children={jobs}"]
    command += (patterns := prepare(rule, folder))
    with (folder / "log").open("w") as log:
        failed = subprocess.run(command, cwd=folder, stdout=log, stderr=log).returncode
    found = list(outcomes(folder))
    if failed or not found:
        print(f"{name}: mutmut failed; see {folder / 'log'}")
        return False
    explained = {change for group in rule.get("survivors", ()) for change in group["mutants"]}
    alive = [(status, change) for _, status, change in found if status != "killed"]
    problems = [f"{status}: {change}" for status, change in alive if change not in explained]
    killed, excused = len(found) - len(alive), len(alive) - len(problems)
    problems += [f"explained, but gone: {gone}" for gone in explained - {c for _, c in alive}]
    names = [mutant for mutant, _, _ in found]
    problems += [f"no mutant: {p}" for p in patterns if not fnmatch.filter(names, p)]
    print(f"{name}: {len(found)} mutants, {killed} killed, {excused} explained")
    print("".join(f"    {problem}\n" for problem in problems), end="", flush=True)
    return not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rules", nargs="*", help=f"any of {', '.join(RULES)}; default: all")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--output", type=Path, default=HERE.parent / "artifacts" / "mutation")
    options = parser.parse_args()
    if unknown := set(options.rules) - RULES.keys():
        parser.error(f"there is no rule {min(unknown)}; choose from {', '.join(RULES)}")
    names, output = options.rules or RULES, options.output.resolve()
    return sum(not mutate(name, output / name, options.jobs) for name in names) > 0


if __name__ == "__main__":
    sys.exit(main())
