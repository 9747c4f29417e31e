"""`diff-check` and `conflict-check`: Git's own rules, on the lines that changed."""

# ruff: noqa: PTH113, PTH118, PTH123 - pathlib is slow.
import os
import re

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, join_names, split_names
from hermes_gate.engine.scope import head_or_empty
from hermes_gate.engine.stages import batches

# Two spaces end a line of Markdown; a patch or a snapshot holds other files' lines.
MEANT_SPACES = (
    rb"(?im)^(?:.*\.(?:md|markdown|mdx):\d+: trailing whitespace\.\n\+.*\S  +\r?"
    rb"|.*\.(?:patch|diff|snap):\d+: (?!leftover).*\n\+.*)\n"
)
CONFLICT_MARKER = rb"(?m)^(.*):\d+: leftover conflict marker\n"


def whitespace_problems(repo: Repository, files: list[str], span: str) -> bytes:
    """Compare `files` on disk with the start of `span` (`A`, `A..B`, `A...B`; or HEAD)."""
    found = re.sub(MEANT_SPACES, b"", _git_problems(repo, files, span))
    return re.sub(CONFLICT_MARKER, lambda line: line[0] * _is_conflict(repo, line[1]), found)


def conflict_problems(repo: Repository, files: list[str], span: str) -> bytes:
    found = whitespace_problems(repo, files, span)
    return b"".join(line[0] for line in re.finditer(CONFLICT_MARKER, found))


def _is_conflict(repo: Repository, name: bytes) -> bool:
    """Git also takes the line under a heading of seven letters for a marker."""
    if not name.lower().endswith((b".md", b".markdown", b".rst", b".txt", b".adoc", b".py")):
        return True
    try:
        with open(os.path.join(repo.root, os.fsdecode(name)), "rb") as stream:
            return re.search(rb"(?m)^(?:<{7}|>{7})", stream.read()) is not None
    except OSError:
        return True


def _git_problems(repo: Repository, files: list[str], span: str) -> bytes:
    paths = [os.path.relpath(path, repo.root) for path in files]
    on_disk = [path for path in paths if os.path.isfile(os.path.join(repo.root, path))]
    start, dots, end = span.partition("..")
    base = repo.ask("merge-base", start, end[1:] or "HEAD") if end.startswith(".") else start
    if span and (not base or base.startswith("-")):
        raise GateError(f"HERMES_GATE_RANGE {span!r} is not a range of commits")
    base = base or head_or_empty(repo)
    # One private index for all the files, tracked or not, keeps this to a few Git processes.
    repo.keep_objects_private()
    index = repo.scratch_path()
    repo.run("read-tree", base, index=index)
    add = ("update-index", "--add", "--replace", "-z", "--stdin")
    repo.run(*add, index=index, stdin=join_names(on_disk))
    # With the old name gone, Git sees that a moved file has no new lines.
    gone = repo.run("ls-files", "-z", "--deleted", index=index)
    repo.run("update-index", "--force-remove", "-z", "--stdin", index=index, stdin=gone)
    rules = ("-c", f"core.whitespace=cr-at-eol,{repo.ask('config', 'core.whitespace')}")
    check = (*rules, "--literal-pathspecs", "diff-index", "--cached", "--check", "-M")
    problems = repo.start(*check, base, "--", index=index, accept=(0, 2))()
    # The gate names a lone base, and judges the index separately. Anyone else gets both.
    if dots or not span:
        head = head_or_empty(repo)
        listing = ("diff-index", "--cached", "--name-only", "-z", "-M", "--diff-filter=r")
        staged = split_names(repo.run(*listing, head, "--"))
        for batch in filter(None, batches(sorted(set(staged) & set(paths)))):
            found = repo.start(*check, head, "--", *batch, accept=(0, 2))()
            problems += b"" if found in problems else found
    return problems
