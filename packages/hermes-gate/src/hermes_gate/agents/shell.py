"""Split shell text into its simple commands, in the order they would run. Nothing is run."""

import os
import re
from typing import NamedTuple

UNKNOWN = "\0"  # Stands for text that only the running shell can know.
DEEPEST_NESTING = 50
REDIRECTION = re.compile(r"\d*(?:<<<|<<-|<<|<>|<&|>>|>&|>\||<|>)|&>>?")
VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\}|[0-9@*#?$!-])")
PLAIN = re.compile(r"[^ \t\n;&|()<>\\'\"`$]+")
QUOTED_PLAIN = re.compile(r'[^\\"`$]+')
BRACED_PLAIN = re.compile(r"[^}\\'\"`$]+")
ANSI_QUOTED = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)


class Command(NamedTuple):
    words: list[str]
    writes_file: bool
    input: list[str]  # Here-documents and here-strings.


# A list inside the list is a subshell: what it does to the working directory stays there.
Script = list["Command | Script"]


def parse(text: str, depth: int = 0) -> Script:
    return _Parser(text).script("", depth)


def _unclosed(opener: str) -> ValueError:
    """Either the shell refuses the text too, or it was misread and the rest may hide a command."""
    return ValueError(f"a {opener} is not closed")


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._documents: list[tuple[str, list[str]]] = []

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _skip(self, literal: str) -> bool:
        if present := self._text.startswith(literal, self._at):
            self._at += len(literal)
        return present

    def _until(self, literal: str) -> str:
        end = self._text.find(literal, self._at)
        if end < 0 and literal != "\n":
            raise _unclosed(literal)
        end = len(self._text) if end < 0 else end
        taken, self._at = self._text[self._at : end], end + len(literal)
        return taken

    def script(self, closer: str, depth: int) -> Script:
        if depth > DEEPEST_NESTING:
            raise ValueError("it is nested too deeply")
        script: Script = []
        command = Command([], False, [])
        while self._at < len(self._text) and not (closer and self._skip(closer)):
            character = self._text[self._at]
            if self._skip("\\\n"):
                continue
            if character == "#":
                self._until("\n")
                self._at -= 1
            elif self._skip("(") or self._skip("<(") or self._skip(">("):
                script.append(self.script(")", depth + 1))
            elif redirection := self._take(REDIRECTION):
                command = self._redirect(
                    redirection[0].lstrip("0123456789"), command, script, depth
                )
            elif character in ";&|)\n":
                self._at += 1
                script += [command] if command.words or command.writes_file else []
                command = Command([], False, [])
                if character == "\n":
                    self._read_documents()
            elif character in " \t":
                self._at += 1
            else:
                command.words.append(self._word(script, depth))
        return [*script, command] if command.words else script

    def _redirect(self, operator: str, command: Command, script: Script, depth: int) -> Command:
        while self._skip(" ") or self._skip("\t"):
            pass
        target = self._word(script, depth)
        if operator == "<<<":
            command.input.append(target)
        elif operator.startswith("<<"):
            self._documents.append((target, command.input))
        elif ">" in operator and operator != ">&" and not target.startswith("/dev/"):
            return command._replace(writes_file=True)
        return command

    def _read_documents(self) -> None:
        for delimiter, destination in self._documents:
            ending = re.compile(rf"(?m)^\t*{re.escape(delimiter)}$\n?")
            # Without its delimiter, `<<` was an arithmetic shift and the lines are commands.
            if found := ending.search(self._text, self._at):
                destination.append(self._text[self._at : found.start()])
                self._at = found.end()
        self._documents = []

    def _word(self, script: Script, depth: int, plain: re.Pattern[str] = PLAIN) -> str:
        if depth > DEEPEST_NESTING:
            raise ValueError("it is nested too deeply")
        parts, quoted = [], False
        starts_at_home = self._text.startswith("~", self._at)
        while self._at < len(self._text):
            if found := self._take(QUOTED_PLAIN if quoted else plain):
                parts.append(found[0])
            elif self._skip('"'):
                quoted = not quoted
            elif self._skip("'"):
                parts.append(self._until("'"))
            elif self._skip("\\"):
                parts.append(self._text[self._at : self._at + 1].strip("\n"))
                self._at += 1
            elif self._skip("$("):
                script.append(self.script(")", depth + 1))
                parts.append(UNKNOWN)
            elif self._skip("`"):
                script.append(parse(self._until("`"), depth + 1))
                parts.append(UNKNOWN)
            elif not quoted and (found := self._take(ANSI_QUOTED)):
                parts.append(found[1].replace("\\n", "\n"))
            elif found := self._take(VARIABLE):
                at_home = "HOME" in (found[1], found[2])
                parts.append(os.environ.get("HOME", UNKNOWN) if at_home else UNKNOWN)
            elif self._skip("${"):
                self._word(script, depth + 1, BRACED_PLAIN)
                if not self._skip("}"):
                    raise _unclosed("${")
                parts.append(UNKNOWN)
            elif self._skip("$"):
                parts.append("$")
            else:
                break
        if quoted:
            raise _unclosed('"')
        word = "".join(parts)
        return os.path.expanduser(word) if starts_at_home and UNKNOWN not in word else word  # noqa: PTH111
