"""Which changes may cross a boundary without a receipt: prose and pictures, and nothing else."""

from hermes_gate.engine.content import DELETED, tree_entries
from hermes_gate.engine.git import Repository
from hermes_gate.engine.globs import matcher
from hermes_gate.engine.profile import Profile
from hermes_gate.engine.scope import Scope

PROSE_SUFFIXES = (
    *(".md", ".markdown", ".rst", ".adoc", ".txt", ".pdf"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".svg"),
)
PROSE_NAMES = ("readme", "license", "licence", "copying", "notice", "authors", "changelog")
# Written like prose, but read by programs or agents.
INSTRUCTIONS = ("agents.md", "claude.md", "cmakelists.txt", "*requirements*", "*constraints*")
CATCH_ALL = ("*", "**", "**/*", "**/**")


def touches_code(profile: Profile, scope: Scope) -> bool:
    """Prose counts as code too where a stage asks for it by name, as `**/*.md` does."""
    stages = (*profile.checks("fast"), *profile.checks("full"))
    patterns = (glob for stage in stages for glob in (*stage.globs, *stage.config, *stage.inputs))
    asked_for = matcher(tuple(glob for glob in patterns if glob not in CATCH_ALL))
    return bool(scope.brought) or any(
        not is_prose(path, entry.mode) or asked_for(path) for path, entry in scope.changes.items()
    )


def only_moves_files(repo: Repository, scope: Scope) -> bool:
    """Whether the same bytes are there as before, under other names."""
    before = tree_entries(repo, scope.base)
    gone = sorted(before[path] for path in scope.changes if path in before)
    return gone == sorted(entry for entry in scope.changes.values() if entry.mode != DELETED)


def is_prose(path: str, mode: str) -> bool:
    lower = path.lower()
    name = lower.rpartition("/")[2]
    if mode not in ("100644", DELETED) or not (
        name.endswith(PROSE_SUFFIXES) or name in PROSE_NAMES
    ):
        return False
    instructs = matcher(INSTRUCTIONS)
    return not (name in INSTRUCTIONS or (name.endswith(".txt") and instructs(lower)))
