"""Work out what a shell command would commit or push, and ask the boundary about that."""

# ruff: noqa: PTH112, PTH118, PTH207 - pathlib is slow.
import glob
import os
import re
import shlex
from collections.abc import Iterator

from hermes_gate.agents.invocations import Invocation, invocations
from hermes_gate.agents.shell import UNKNOWN
from hermes_gate.engine.content import Content, commit_content, index_content
from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import LOCATION_VARIABLES, Repository
from hermes_gate.engine.scope import Since, head_or_empty, uncommitted
from hermes_gate.judging.boundaries import judge, sent_since
from hermes_gate.judging.checking import last_surroundings
from hermes_gate.judging.governing import is_adopted

READ_ONLY_PROGRAMS = frozenset(
    ("", "echo", "printf", "cat", "ls", "pwd", "true", "false", "test", "[", "[[", ":", "set")
) | {"head", "tail", "grep", "wc", "date", "sleep", "gh", "dirname", "basename", "exit"}
READ_ONLY_GIT = frozenset(
    ("", "status", "diff", "log", "show", "rev-parse", "rev-list", "ls-files", "describe")
) | {"remote", "fetch", "config", "grep", "blame", "symbolic-ref", "help"}
GIT_VALUE_OPTIONS = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
COMMIT_VALUE_OPTIONS = (
    *("-m", "-F", "-C", "-c", "-t", "--message", "--file", "--author", "--date", "--template"),
    *("--reuse-message", "--reedit-message", "--fixup", "--squash", "--cleanup", "--trailer"),
)
PUSH_VALUE_OPTIONS = ("-o", "--push-option", "--repo", "--receive-pack", "--exec")
GH_VALUE_OPTIONS = ("-R", "--repo", "-t", "--title", "-b", "--body", "-B", "--base", "-H", "--head")
INTERACTIVE = {"-p", "--patch", "--interactive", "--pathspec-from-file"}
SEPARATELY = "run it as a command of its own"


def objection(command: str, cwd: str) -> str:
    """Why the command must not run; empty if it may."""
    forecast = Forecast(cwd)
    try:
        for call in invocations(command, cwd):
            forecast.follow(call)
    except ValueError as error:
        with Repository(cwd) as repo:
            return f"cannot tell what this command does: {error}" if is_adopted(repo) else ""
    except (GateError, OSError) as error:
        return str(error)
    finally:
        forecast.close()
    return ""


def split_options(words: list[str], valued: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
    """Options, with `-am x` read as `-a -m x`; and operands."""
    options: dict[str, str] = {}
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word.startswith("--"):
            name, has_value, value = word.partition("=")
            options[name] = next(rest, "") if name in valued and not has_value else value
        elif word.startswith("-") and word != "-":
            for position, letter in enumerate(word[1:], 2):
                takes_value = f"-{letter}" in valued
                options[f"-{letter}"] = (word[position:] or next(rest, "")) if takes_value else ""
                if takes_value or (letter in "Su" and valued is COMMIT_VALUE_OPTIONS):
                    break
        else:
            operands.append(word)
    return options, operands


class Foreseen:
    """One repository, as the commands so far would leave it."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.pending: list[tuple[str, list[str]]] = []  # Each `git add` or `rm`, with its folder.
        self.committed: Content | None = None
        self.new_branch = ""
        self.refs_moved_by = ""
        self.obscured_by = ""  # A command whose effect on the index or HEAD cannot be foreseen.

    def _index(self) -> str:
        index = self.repo.copy_index()
        for folder, words in self.pending:
            self.repo.start("-C", folder, *words, index=index, durable=True)()
        return index

    def commit_index(self) -> Content:
        self.committed = index_content(self.repo, self._index())
        return self.committed

    def commit_only(self, cwd: str, paths: list[str]) -> Content:
        """`git commit PATHS` adds their tracked files to the last commit, whatever is staged."""
        repo, index = self.repo, self.repo.scratch_path()
        parent = self.committed.tree if self.committed else head_or_empty(repo)
        repo.run("read-tree", parent, index=index)
        if paths:
            listing = ("ls-files", "-z", "--full-name", f"--with-tree={parent}", "--", *paths)
            tracked = repo.run("-C", cwd, *listing, index=self._index())
            update = ("update-index", "--add", "--remove", "-z", "--stdin")
            repo.start(*update, index=index, stdin=tracked, durable=True)()
        self.committed = index_content(repo, index)
        return self.committed


class Forecast:
    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._repositories: dict[str, Foreseen] = {}
        self._files_changed_by = ""

    def close(self) -> None:
        for foreseen in self._repositories.values():
            foreseen.repo.__exit__()

    def follow(self, call: Invocation) -> None:
        """Raises GateError at a boundary that is not met."""
        if call.program == "git":
            self._follow_git(call)
        elif call.program == "gh":
            self._follow_gh(call)
        elif call.program == "hermes-gate" and "repair" not in call.arguments:
            pass
        elif call.program not in READ_ONLY_PROGRAMS:
            self._files_changed_by = call.program.replace(UNKNOWN, "$...")
        if call.writes_file:
            self._files_changed_by = "a redirection"

    def _find(self, call: Invocation, crossing: bool) -> Foreseen | None:
        """None outside a repository that has adopted the gate."""
        located = {k: value for k, value in call.variables.items() if k in LOCATION_VARIABLES}
        known = UNKNOWN not in "".join((call.cwd, *located.values())) and os.path.isdir(call.cwd)
        try:
            repo = Repository(call.cwd, located) if known else Repository(self._cwd)
        except GateError as error:
            if error.status == "NOT_APPLICABLE" or not crossing:
                return None
            raise
        if not is_adopted(repo):
            return None
        if crossing and not known:
            raise GateError("cannot tell which repository this is for; name a folder that exists")
        foreseen = self._repositories.setdefault(repo.git_dir, Foreseen(repo))
        if not known:
            foreseen.obscured_by = "a Git command in an unknown folder"
        return foreseen

    def _follow_git(self, call: Invocation, aliases_left: int = 5) -> None:
        call, name, words = _git_subcommand(call)
        if name in READ_ONLY_GIT or words[:1] in (["--help"], ["-h"]):
            return
        foreseen = self._find(call, crossing=name in ("commit", "push"))
        if foreseen is None:
            return
        if name == "commit":
            self._commit(foreseen, call.cwd, words)
        elif name == "push":
            self._push(foreseen, words)
        elif name in ("add", "stage", "rm"):
            self._stage(foreseen, call.cwd, name, words)
        elif name in ("branch", "tag"):
            if split_options(words, ())[1]:
                foreseen.refs_moved_by = f"git {name}"
        elif name in ("checkout", "switch") and (branch := _branch_made_here(words)):
            foreseen.new_branch = branch
        elif aliases_left and UNKNOWN not in name and (alias := _alias(foreseen, call, name)):
            expansion = f"{alias[1:] if alias[0] == '!' else f'git {alias}'} {shlex.join(words)}"
            for inner in invocations(expansion, call.cwd):
                if inner.program == "git":
                    self._follow_git(inner._replace(variables=call.variables), aliases_left - 1)
                else:
                    self.follow(inner)
        else:
            foreseen.obscured_by = f"git {name}".replace(UNKNOWN, "$...")

    def _stage(self, foreseen: Foreseen, cwd: str, name: str, words: list[str]) -> None:
        options, paths = split_options(words, ())
        unforeseeable = options.keys() & {*INTERACTIVE, "-i", "-e", "--edit"}
        if unforeseeable or UNKNOWN in "".join(words) or not (paths or options):
            foreseen.obscured_by = f"git {name}"
        elif self._files_changed_by and name != "rm":
            foreseen.obscured_by = self._files_changed_by
        else:
            keep_files = ["--cached"] if name == "rm" else []
            expanded = [path for word in words for path in _expanded(word, cwd)]
            foreseen.pending.append((cwd, [name, *keep_files, *expanded]))
            if name == "rm" and "--cached" not in options:
                self._files_changed_by = "git rm"

    def _commit(self, foreseen: Foreseen, cwd: str, words: list[str]) -> None:
        options, paths = split_options(words, COMMIT_VALUE_OPTIONS)
        if options.keys() & {"--help", "-h", "--dry-run"}:
            return
        repo, everything = foreseen.repo, bool(options.keys() & {"-a", "--all"})
        if options.keys() & INTERACTIVE or UNKNOWN in "".join(paths):
            raise GateError("cannot tell what this commit would hold; stage it first, then commit")
        if cause := foreseen.obscured_by or ((everything or paths) and self._files_changed_by):
            raise GateError(f"cannot tell what is committed after {cause}; {SEPARATELY}")
        paths = [path for word in paths for path in _expanded(word, cwd)]
        as_well = everything or options.keys() & {"-i", "--include"}
        if not as_well and (paths or options.keys() & {"-o", "--only"}):
            content = foreseen.commit_only(cwd, paths)
        else:
            foreseen.pending += [(cwd, ["add", "--update", "--", *paths])] if as_well else []
            content = foreseen.commit_index()
        self._require(foreseen, "commit", content, uncommitted(repo))

    def _push(self, foreseen: Foreseen, words: list[str]) -> None:
        options, operands = split_options(words, PUSH_VALUE_OPTIONS)
        if options.keys() & {"--help", "-h", "--dry-run", "-n", "--delete", "-d"}:
            return
        _refuse_if_unclear(foreseen)
        patterns = ["refs/heads"] if options.keys() & {"--all", "--branches", "--mirror"} else []
        patterns += ["refs/tags"] if options.keys() & {"--tags", "--mirror"} else []
        sources = [spec.lstrip("+").partition(":")[0] for spec in operands[1:] if spec != "tag"]
        # A computed name is, in practice, `$(git branch --show-current)`.
        sources = ["HEAD" if UNKNOWN in source else source for source in sources]
        patterns += [source for source in sources if "*" in source]
        if patterns:
            sources += foreseen.repo.ask("for-each-ref", "--format=%(refname)", *patterns).split()
        elif not sources:
            sources = ["HEAD"]
        for source in sources:
            self._send(foreseen, "push", source)

    def _follow_gh(self, call: Invocation) -> None:
        options, operands = split_options(call.arguments, GH_VALUE_OPTIONS)
        names = {"create": "pr-create", "new": "pr-create", "ready": "pr-ready"}
        name = names.get(operands[1]) if len(operands) > 1 and operands[0] == "pr" else None
        if name is None or options.keys() & {"--help", "-h", "--undo"}:
            return
        if foreseen := self._find(call, crossing=True):
            _refuse_if_unclear(foreseen)
            head = options.get("--head", options.get("-H", "")).rpartition(":")[2]
            self._send(foreseen, name, head if foreseen.repo.commit_id(head) else "HEAD")

    def _send(self, foreseen: Foreseen, name: str, source: str) -> None:
        repo = foreseen.repo
        branch = repo.ask("symbolic-ref", "--quiet", "HEAD")
        current = ("HEAD", "@", branch, branch.removeprefix("refs/heads/"), foreseen.new_branch)
        source = "HEAD" if source and source in current else source
        if foreseen.committed and source == "HEAD":
            since = sent_since(repo, name, repo.head) if repo.head else Since(repo.empty_tree)
            try:
                self._require(foreseen, name, foreseen.committed, since)
            except GateError:
                raise GateError(f"{name} lacks receipts; commit first, and {SEPARATELY}") from None
        # With no tip it is a deletion, or a name that Git will refuse.
        elif (tip := repo.commit_id(source)) and is_adopted(repo, tip):
            self._require(foreseen, name, commit_content(repo, tip), sent_since(repo, name, tip))

    def _require(self, foreseen: Foreseen, name: str, content: Content, since: Since) -> None:
        repo = foreseen.repo
        verdict = judge(repo, name, content, since, last_surroundings(repo))
        if verdict.get("missing"):
            verdict = judge(repo, name, content, since)
        if verdict.get("missing"):
            unstaged = name == "commit" and content.tree != index_content(repo).tree
            hint = " once the change is staged, by a command of its own" if unstaged else ""
            raise GateError(verdict["reason"] + hint)


def _refuse_if_unclear(foreseen: Foreseen) -> None:
    if cause := foreseen.obscured_by or foreseen.refs_moved_by:
        raise GateError(f"cannot tell what is sent after {cause}; {SEPARATELY}")


def _git_subcommand(call: Invocation) -> tuple[Invocation, str, list[str]]:
    """The call with Git's own options applied, its subcommand, and that one's words."""
    words, cwd, variables = iter(call.arguments), call.cwd, dict(call.variables)
    for word in words:
        if not word.startswith("-"):
            return call._replace(cwd=cwd, variables=variables), word, list(words)
        option, has_value, value = word.partition("=")
        value = next(words, "") if option in GIT_VALUE_OPTIONS and not has_value else value
        if option in ("--help", "-h", "--version"):
            break
        if option == "-C":
            cwd = os.path.join(cwd, value)
        elif option == "-c":
            variables.update([value.partition("=")[::2]])
        elif option in ("--git-dir", "--work-tree"):
            variables["GIT_DIR" if option == "--git-dir" else "GIT_WORK_TREE"] = value
    return call, "", []


def _branch_made_here(words: list[str]) -> str:
    """The new branch of `checkout -b` or `switch -c`, if it starts where HEAD is."""
    options, start = split_options(words, ("-b", "-c"))
    plain = not start and options.keys() <= {"-b", "-c", "-q", "--quiet"}
    return options.get("-b", options.get("-c", "")) if plain else ""


def _alias(foreseen: Foreseen, call: Invocation, name: str) -> str:
    key = f"alias.{name}"
    return call.variables.get(key) or foreseen.repo.ask("config", "--get", key)


def _expanded(word: str, cwd: str) -> Iterator[str]:
    """A pattern as the shell would expand it. Git's own matching reaches further."""
    matches = glob.glob(word, root_dir=cwd) if re.search(r"[*?[]", word) else []
    yield from sorted(matches) or [word]
