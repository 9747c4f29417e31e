"""The programs that a shell command would start, and where, behind wrappers and `cd`."""

# ruff: noqa: PTH111, PTH118, PTH119 - pathlib is slow.
import os
import re
from collections.abc import Generator, Iterator
from typing import NamedTuple

from hermes_gate.agents.shell import Command, Script, parse

KEYWORDS = frozenset(
    ("!", "{", "}", "if", "then", "elif", "else", "fi", "do", "done", "while", "until")
)
SHELLS = frozenset(("sh", "bash", "dash", "zsh", "ksh"))
WRAPPERS = frozenset(
    ("env", "sudo", "doas", "command", "builtin", "exec", "nohup", "time", "timeout", "gtimeout")
) | {"nice", "ionice", "stdbuf", "setsid", "xargs", "flock", "uv", "poetry", "caffeinate"}
WRAPPED = SHELLS | {"git", "gh", "cd", "eval"}
# After these, a word names a user or a folder, though it may be spelt `git`.
WRAPPER_VALUE_OPTIONS = ("-u", "--user", "-g", "--group", "-C", "-D", "--chdir", "--directory")
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class Invocation(NamedTuple):
    program: str
    arguments: list[str]
    cwd: str
    variables: dict[str, str]
    writes_file: bool


def invocations(text: str, cwd: str) -> Iterator[Invocation]:
    yield from _walk(parse(text), cwd, {}, 0)


def _walk(
    script: Script, cwd: str, exported: dict[str, str], depth: int
) -> Generator[Invocation, None, str]:
    """Returns the working directory at the end."""
    earlier = cwd
    for item in script:
        if not isinstance(item, Command):
            yield from _walk(item, cwd, dict(exported), depth + 1)
            continue
        call = _unwrap(item, cwd, exported)
        operands = [word for word in call.arguments if word == "-" or not word.startswith("-")]
        if call.program in ("cd", "pushd", "popd"):
            back = call.program == "popd" or operands == ["-"]
            place = earlier if back else operands[0] if operands else os.path.expanduser("~")
            earlier, cwd = cwd, os.path.normpath(os.path.join(cwd, place))
        elif call.program == "export":
            exported.update(word.partition("=")[::2] for word in operands if "=" in word)
        elif call.program == "eval":
            inner = parse(" ".join(call.arguments), depth + 1)
            cwd = yield from _walk(inner, cwd, call.variables, depth + 1)
        elif call.program in SHELLS and (texts := _shell_texts(call.arguments, item.input)):
            for text in texts:
                yield from _walk(parse(text, depth + 1), call.cwd, call.variables, depth + 1)
        else:
            yield call
            continue
        if call.writes_file:
            yield call._replace(program="", arguments=[])
    return cwd


def _shell_texts(arguments: list[str], fed: list[str]) -> list[str]:
    for position, word in enumerate(arguments):
        if re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", word):
            return [text for text in arguments[position + 1 :] if not text.startswith("-")][:1]
    return fed


def _unwrap(command: Command, cwd: str, exported: dict[str, str]) -> Invocation:
    words, variables = list(reversed(command.words)), dict(exported)
    wrapper = ""
    while words:
        word = words.pop()
        name = os.path.basename(word)
        if ASSIGNMENT.match(word):
            variables.update([word.partition("=")[::2]])
        elif word == "function" and words:
            words.pop()
        elif name in WRAPPERS:
            wrapper = name
        elif wrapper == "env" and word in ("-S", "--split-string"):
            return Invocation("eval", words[::-1], cwd, variables, command.writes_file)
        elif wrapper and word.partition("=")[0] in WRAPPER_VALUE_OPTIONS and words:
            option, has_value, value = word.partition("=")
            value = value if has_value else words.pop()
            cwd = os.path.join(cwd, value) if option in WRAPPER_VALUE_OPTIONS[4:] else cwd
        elif word not in KEYWORDS and (not wrapper or name in WRAPPED):
            return Invocation(name, words[::-1], cwd, variables, command.writes_file)
    return Invocation(wrapper, [], cwd, variables, command.writes_file)
