"""Prove that Git checks a commit: make one that must fail, through the real hooks, in an export."""

import json
import shutil
from pathlib import Path

from hermes_gate.engine.content import working_content
from hermes_gate.engine.export import COMMITTER, open_export, stage_as_change
from hermes_gate.engine.git import Repository
from hermes_gate.engine.process import execute
from hermes_gate.engine.profile import PROFILE_PATH, Profile, Stage
from hermes_gate.engine.redaction import redact
from hermes_gate.engine.scope import Scope, head_or_empty
from hermes_gate.engine.storage import remove, write_atomically
from hermes_gate.engine.workspace import Needs, open_workspace

PATIENCE_SECONDS = 300.0
HOOK_FOLDERS = ("hooks", "hermes-gate/hooks")


def prove_commit_is_checked(repo: Repository, profile: Profile) -> dict[str, str]:
    content, head = working_content(repo, profile.exclusions), head_or_empty(repo)
    with open_workspace(repo, profile, Scope(content, head, {}), Needs(export=True)) as workspace:
        root = Path(workspace.root)
        for name in HOOK_FOLDERS:
            if Path(repo.common_dir, name).is_dir():
                source, copy = Path(repo.common_dir, name), root / ".git" / name
                shutil.copytree(source, copy, ignore_dangling_symlinks=True)
        if (root / ".hermes").is_symlink():
            remove(f"{root}/.hermes")
        failing = ["sh", "-c", "touch .git/checked; exit 1"]
        write_atomically(root / PROFILE_PATH, f"[[fast]]\nargv = {json.dumps(failing)}\n".encode())
        with open_export(workspace.root) as export:
            stage_as_change(export, content.tree, head, [])
            export.run("add", "--force", PROFILE_PATH)
        commit = ("git", *COMMITTER, "commit", "--no-gpg-sign", "-m", "test: prove the hooks")
        env = workspace.environment(Stage("commit", commit, PATIENCE_SECONDS))
        run = execute(commit, workspace.root, env, PATIENCE_SECONDS)
        checked = (root / ".git/checked").exists()
    if not run.reason:
        cause = "a hook hides the gate's refusal" if checked else "no hook ran the gate"
        return {"status": "FAIL", "detail": f"a failing trial commit went through: {cause}"}
    if checked:
        return {"status": "PASS", "detail": "the gate refused a failing trial commit"}
    said = redact(" ".join((run.stdout.text() + run.stderr.text()).split()))[-300:]
    return {"status": "FAIL", "detail": f"a trial commit ended before the gate checked it: {said}"}
