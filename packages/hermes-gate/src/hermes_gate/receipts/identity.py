"""The key of a PASS: the content, and everything else that decides the stage's outcome."""

# ruff: noqa: PTH112, PTH118, PTH120 - pathlib is slow.
import functools
import os
from typing import Any

from hermes_gate.engine.content import SYMLINK, Content, changes_between, tree_entries
from hermes_gate.engine.git import Repository
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.profile import Profile, Stage
from hermes_gate.engine.scope import Scope, head_or_empty
from hermes_gate.engine.storage import digest, remember
from hermes_gate.environments.files import Fingerprints
from hermes_gate.environments.settings import ignored_inputs, outside_settings
from hermes_gate.environments.surroundings import Surroundings
from hermes_gate.environments.tracing import Trace

# Each makes a hook manager leave checks out, and still exit with 0.
SKIP_VARIABLES = ("SKIP", "PREK_SKIP", "LEFTHOOK", "LEFTHOOK_EXCLUDE")
ALWAYS_WATCHED = (
    *("PYTHONPATH", "PYTHONHOME", "PYTHONOPTIMIZE", "PYTHONWARNINGS", "PYTEST_ADDOPTS"),
    *("MYPYPATH", "NODE_ENV", "NODE_OPTIONS", "NODE_PATH", *SKIP_VARIABLES),
)


class Keys:
    """Computes keys from one look at the world. Make another to look again."""

    def __init__(
        self, repo: Repository, surroundings: Surroundings, exclusions: tuple[str, ...] = ()
    ) -> None:
        self._repo, self._exclusions = repo, exclusions
        self._traces: dict[Stage, Trace] = {}
        self.surroundings, self.files = surroundings, Fingerprints(repo)
        self.watched: set[str] = set()  # The variables that the keys so far rest on.

    def of_stage(self, kind: str, stage: Stage, scope: Scope) -> str:
        links = {path: self._outside(path) for path in link_targets(self._repo, scope.content.tree)}
        base = self._repo.tree_id(scope.base) if stage.reads_diff else None
        content = [scope.content.identity, links, self._ignored]
        return digest([kind, content, base, self.of_command(stage)])

    def of_command(self, stage: Stage) -> str:
        """The declaration, its tools, its environment and the files that it names."""
        trace = self.trace(stage)
        watched = matcher((*ALWAYS_WATCHED, *stage.env, *sorted(trace.variables)))
        variables = {n: value for n, value in self.surroundings.variables.items() if watched(n)}
        self.watched |= variables.keys()
        return digest([stage, variables, trace.parts])

    def trace(self, stage: Stage) -> Trace:
        if stage not in self._traces:
            trace = self._traces[stage] = Trace(self._repo, self.surroundings, self.files)
            trace.follow_stage(stage)
            trace.read(*outside_settings(self._repo.root, sorted(trace.tools), self.surroundings))
        return self._traces[stage]

    def find(self, program: str) -> str | None:
        return self.surroundings.find(self._repo.root, program)

    @functools.cached_property
    def _ignored(self) -> dict[str, Any]:
        excluded = matcher(self._exclusions)
        return {p: self.files.of(p) for p in ignored_inputs(self._repo) if not excluded(p)}

    def _outside(self, path: str) -> Any:
        """A link's target. Folders of the repository, and those around it, hold by-products."""
        real, root = os.path.realpath(os.path.join(self._repo.root, path)), self._repo.root
        related = os.path.commonpath((real, root)) in (real, root)
        return None if related and os.path.isdir(real) else self.files.of(path)


def current_keys(repo: Repository, profile: Profile) -> Keys:
    return Keys(repo, Surroundings.current(repo, profile), profile.exclusions)


def _has_links(repo: Repository, tree: str) -> bool:
    def search() -> bool:
        return f"{SYMLINK} blob".encode() in repo.run("ls-tree", "-r", "-z", tree)

    return bool(remember(repo.shared_state, "has-links", tree, search))


def link_targets(repo: Repository, tree: str) -> list[str]:
    """Where the tree's symbolic links lead, for those that lead to nothing in the tree."""

    def find() -> list[str]:
        if tree != repo.head_tree:  # Reading the difference is far less work than reading all.
            changes = changes_between(repo, head_or_empty(repo), Content("commit", tree, {}))
            if not _has_links(repo, repo.head_tree) and SYMLINK not in (
                e.mode for e in changes.values()
            ):
                return []
        if not _has_links(repo, tree):
            return []
        entries = tree_entries(repo, tree)
        links = {path: entry.object_id for path, entry in entries.items() if entry.mode == SYMLINK}
        blobs = repo.run("cat-file", "--batch", stdin="\n".join(links.values()).encode() + b"\n")
        targets, offset = set(), 0
        for path in links:
            start = blobs.index(b"\n", offset) + 1
            end = start + int(blobs[offset:start].split()[2])
            target = os.path.join(os.path.dirname(path), os.fsdecode(blobs[start:end]))
            targets.add(os.path.normpath(target))
            offset = end + 1
        return sorted(targets - entries.keys())

    targets: list[str] = remember(repo.shared_state, "links", tree, find)
    return targets
