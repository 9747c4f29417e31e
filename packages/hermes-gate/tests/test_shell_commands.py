"""The agent hook reads a shell command and judges what it would commit or push."""

import subprocess

import pytest
from gate_project import COMPLETE
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_gate import fast, review
from hermes_gate.agents.invocations import invocations
from hermes_gate.agents.shell import parse

HEREDOC_MESSAGE = "git commit -m \"$(cat <<'EOF'\nDon't stop (yet)\nEOF\n)\""
COMMITS = [
    "git commit",
    "cd repo && git commit -m x",
    "(cd /; true) && cd repo; git commit",
    "git -C repo -c user.name=x commit",
    "GIT_DIR=repo/.git GIT_WORK_TREE=repo git commit",
    "env -C repo git commit",
    "timeout -s KILL 5 git commit",
    "time git commit",
    "sudo -u git git commit",
    "X=1 nohup command /usr/bin/git commit",
    "env -S 'git commit'",
    "git \\\n  commit -m x",
    "g'i't com\\mit",
    "cat <<EOF\nit's here\nEOF\ngit commit",
    "# don't\ngit commit",
    "echo $((1 << 2))\ngit commit",
    "bash -lc 'git commit -m x'",
    "sh <<EOF\ngit commit\nEOF",
    "eval git commit",
    'echo "$(git commit)" `true`',
    "if true; then git commit 2>&1 >/dev/null | cat; fi",
    "git -c alias.ci=commit ci",
    "git commit -m --help",
    HEREDOC_MESSAGE,
    'echo "${a:-"}"}"; git commit # "',
    "echo ${a:-$(git commit)}",
    "echo a\xa0#b; git commit",
]


@pytest.mark.parametrize("command", COMMITS)
def test_a_commit_is_recognised_however_it_is_spelt(project, refusal, command):
    cwd = project.outside if "repo" in command else project.root
    project.write("a.py", add=True)
    assert "requires matching fast" in refusal(command, cwd)
    fast(project)
    assert refusal(command, cwd) == ""


@pytest.mark.parametrize(
    "command",
    [
        *("git commit --help", "git commit -h", "git help commit", "git commit --dry-run"),
        *("echo git commit", "git log --grep commit", "# git commit", "cat <<E\ngit commit\nE"),
        *("git push --dry-run", "git push origin :old", "gh pr view", "gh pr ready --undo"),
        "cd .. && git commit",
    ],
)
def test_what_crosses_no_boundary_is_let_through(project, refusal, command):
    project.commit("a.py", "BROKEN\n")
    project.write("b.py", "BROKEN\n", add=True)
    assert refusal(command) == ""


@pytest.mark.parametrize(
    "command",
    [
        "git commit -am x",
        "git commit -m x a.py",
        "git commit -m x .",
        "git commit -im x -- *.py",
        "git add -A && git commit -m x",
        "git checkout -qb topic && git add . && git status && git commit -m x",
        "git add a.py && git rm -q gone.py && git commit -m x",
    ],
)
def test_the_tree_that_is_judged_is_the_one_that_git_goes_on_to_commit(project, refusal, command):
    project.commit("gone.py")
    project.write("b.py", add=True)
    fast(project)
    project.write("a.py", "changed\n")
    project.write("untracked.py")
    index = (project.root / ".git/index").read_bytes()
    assert "requires matching fast" in refusal(command)
    assert (project.root / ".git/index").read_bytes() == index
    # Earn a receipt for whatever Git really commits, go back, and ask again.
    subprocess.run(["sh", "-c", command], cwd=project.root, check=True, capture_output=True)
    assert fast(project, commit="HEAD", base="HEAD^")
    project.git("reset", "-q", "--soft", "HEAD^")
    project.write("gone.py")
    (project.root / ".git/index").write_bytes(index)
    assert refusal(command) == ""


@pytest.mark.parametrize(
    "command",
    [
        "echo BROKEN > a.py && git commit -am x",
        "sed -i s/a/b/ a.py; git add a.py; git commit",
        "git stash pop && git commit",
        "git commit -p",
        'git add "$FILE" && git commit',
        'cd "$WHERE" && git commit',
        "git merge side && git push",
        "git tag v1 && git push --tags",
        'git -C "$WHERE" add -A; git commit',
        "sh -c 'echo BROKEN' > a.py; git commit -a",
        "$(" * 100 + "git commit",
    ],
)
def test_what_cannot_be_foreseen_is_refused_with_a_way_forward(project, refusal, command):
    assert refusal(command).startswith("Hermes Gate: cannot tell")


@pytest.mark.parametrize(
    "command",
    ["git push", "git push -u origin main", "git push --all", "gh pr create -t x", "gh pr ready 7"],
)
def test_a_push_or_pull_request_needs_fast_and_review(project, refusal, command):
    project.reviewer(COMPLETE)
    project.commit("a.py")
    fast(project)
    assert "matching review PASS" in refusal(command)
    review(project)
    assert refusal(command) == ""


def test_a_push_of_another_branch_judges_that_branch(project, refusal):
    project.git("switch", "-qc", "side")
    project.commit("a.py", "BROKEN\n")
    project.git("switch", "-q", "main")
    assert refusal("git push") == ""
    assert refusal("git push origin +side:main")


def test_a_push_after_a_commit_in_one_command_judges_the_new_commit(project, refusal):
    project.reviewer(COMPLETE)
    project.write("a.py")
    fast(project)
    assert "push lacks receipts" in refusal("git commit -am x && git push origin main")
    review(project)
    assert refusal("git commit -am x && git push origin main") == ""


def test_an_alias_from_the_configuration_is_followed(project, refusal):
    project.git("config", "alias.save", "!git add -A && git commit -m")
    project.write("a.py", "BROKEN\n")
    assert "requires matching fast" in refusal("git save x")


def test_a_broken_repository_or_profile_refuses(project, refusal):
    project.write(".hermes/gate.toml", "[")
    assert "invalid profile" in refusal("git commit")
    (project.root / ".git/index").write_bytes(b"junk")
    assert "index" in refusal("git commit")


def test_the_hook_need_not_share_the_agents_path(project, refusal, monkeypatch):
    project.write("a.py", add=True)
    fast(project)
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    assert refusal("git commit") == ""
    project.tool("lint", "exit 1")
    assert refusal("git commit")


PIECES = ["a", " ", "'b \"#;'", '"c \'\\" &"', "\\ ", "\\\n", "''", "d#", "\\$e"]


@settings(derandomize=True, max_examples=60, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_words_are_split_as_the_shell_splits_them(text):
    command = f"printf '%s|' first {text}"
    real = subprocess.run(["/bin/sh", "-c", command], capture_output=True, text=True).stdout
    assert "".join(f"{word}|" for word in parse(command)[0].words[2:]) == real


@settings(derandomize=True, max_examples=300, database=None, deadline=None)
@given(st.text("ab \n\t\r\x0b;&|()<>\\'\"`${}#~-=1", max_size=30))
def test_any_text_is_read_or_refused_for_an_open_quote(text):
    try:
        outcome = all(isinstance(call.program, str) for call in invocations(text, "/"))
    except ValueError as error:
        outcome = str(error).endswith("is not closed")
    assert outcome


@pytest.mark.parametrize("opener", ["'", '"', "`", "${"])
def test_text_that_ends_inside_a_quote_is_refused(refusal, opener):
    assert refusal(f"echo {opener}a\ngit commit").endswith(f"a {opener} is not closed")
