"""Programs that start a tool inside an environment of their own choosing."""

# ruff: noqa: PTH118 - pathlib is slow.
import os
from collections.abc import Sequence

from hermes_gate.engine.git import Repository
from hermes_gate.environments.surroundings import Surroundings

CONDAS = ("conda", "mamba", "micromamba")
QUESTIONS = {"poetry": ("env", "info", "--path"), "pipenv": ("--venv",)}
# With one of these, the environment is another project's, or is made for the one run.
ELSEWHERE = frozenset(
    ("--with", "--with-requirements", "--with-editable", "--isolated", "--script", "--no-project")
) | {"--project", "--directory", "--active", "--python", "-C", "-P"}


def environment_of(
    repo: Repository, surroundings: Surroundings, name: str, program: str, words: Sequence[str]
) -> str:
    """The folder of the environment that `program` would use; empty if that cannot be told."""
    options = [word.partition("=")[0] for word in words]
    if name in CONDAS:
        choice = next(
            (n for n, o in enumerate(options) if o in ("-n", "--name", "-p", "--prefix")), -1
        )
        chosen = words[choice : choice + (1 if "=" in words[choice] else 2)] if choice >= 0 else ()
        answers = [surroundings.ask(repo, program, "run", *chosen, "printenv", "CONDA_PREFIX")]
    elif not ELSEWHERE.isdisjoint(options) or (name == "uv" and "tool" in words[:1]):
        return ""
    elif name == "uv":
        return os.path.join(repo.root, surroundings.locators.get("UV_PROJECT_ENVIRONMENT", ".venv"))
    else:  # They name an environment after the project's folder, so a new worktree has none.
        places = (repo.root, repo.main_checkout)
        answers = [surroundings.ask(repo, program, *QUESTIONS[name], cwd=p) for p in places]
    folders = (answer.splitlines()[-1] for answer in answers if answer)
    return next(filter(os.path.isdir, folders), "")
