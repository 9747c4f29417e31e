"""`diff-check`: Git's whitespace and conflict-marker rules, on the lines that changed."""

# ruff: noqa: PTH113, PTH118 - pathlib is slow.
import os

from hermes_gate.engine.errors import GateError
from hermes_gate.engine.git import Repository, join_names, split_names
from hermes_gate.engine.scope import head_or_empty
from hermes_gate.engine.stages import batches


def whitespace_problems(repo: Repository, files: list[str], span: str) -> bytes:
    """Compare `files` on disk with the start of `span` (`A`, `A..B`, `A...B`; or HEAD)."""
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
    check = ("--literal-pathspecs", "diff-index", "--cached", "--check")
    problems = repo.start(*check, base, "--", index=index, accept=(0, 2))()
    # The gate names a lone base, and judges the index separately. Anyone else gets both.
    if dots or not span:
        head = head_or_empty(repo)
        staged = split_names(repo.run("diff-index", "--cached", "--name-only", "-z", head, "--"))
        for batch in filter(None, batches(sorted(set(staged) & set(paths)))):
            found = repo.start(*check, head, "--", *batch, accept=(0, 2))()
            problems += b"" if found in problems else found
    return problems
