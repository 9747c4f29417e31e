"""Random sequences of edits, Git operations and changes of environment, checked against a model.

The model uses no gate code. It holds each worktree's files, index and history as dictionaries,
knows who wrote each file, and works out what the tool would say of the user's own changes.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import hermes_gate
from hermes_gate.envelope import in_repository
from hermes_gate.judging.guarding import guard

STEPS = 14
GIT_FOLDER = Path(shutil.which("git")).parent
NAMES = ("a.py", "b.py", "lib/c.py")
OWN = (*NAMES, "side.py")  # A colleague writes theirs.py, which is never the user's to answer for.
TEXTS = ("fine\n", "good\n", "todo\n", "bad!\n", "uses\n")  # One size, so that only times differ.
# The verdict depends on bytes, modes, other files, an ignored generated file, ignored settings,
# the tool's version and a variable.
SHELL_TOOL = """#!/bin/sh
[ -x run.sh ] && [ -f _version.py ] || exit 1
[ ! -f .lintrc ] || read -r banned < .lintrc
for name; do
  read -r word < "$name"
  case $word in
    'bad!' | {refused} | "$FORBIDDEN" | "$banned") exit 1 ;;
    uses) [ -f b.py ] || exit 1 ;;
    good) [ ! -x "$name" ] || exit 1 ;;
  esac
done
"""
# The same in a virtual environment with a space in its path. Its version is that of a dependency,
# and it finds the files by importing the project, which is installed as editable.
PYTHON_TOOL = """#!/bin/sh
'''exec' "{python}" "$0" "$@"
' '''
import os, sys, demo, dependency
os.chdir(os.path.dirname(demo.__file__) + "/..")
banned = open(".lintrc").read().strip() if os.path.exists(".lintrc") else ""
def fails(name):
    word = open(name).read().strip()
    if word in ("bad!", dependency.REFUSED, os.environ["FORBIDDEN"], banned):
        return True
    return not os.path.exists("b.py") if word == "uses" else word == "good" and os.access(name, 1)
is_whole = os.access("run.sh", 1) and os.path.exists("_version.py")
sys.exit(not is_whole or any(map(fails, sys.argv[1:])))
"""
PROFILE = """gate.fast_budget_seconds = 300
review.required = false
[[fast]]
argv = ["lint", "{files}"]
globs = ["**/*.py"]
env = ["FORBIDDEN"]
timeout_seconds = 300
"""
START = {"a.py": ("fine\n", False), "b.py": ("fine\n", False), "run.sh": ("fine\n", True)}
FIXED = {".hermes/gate.toml": PROFILE, ".gitignore": "_version.py\n.lintrc\n", "src/demo.py": ""}
WEIGHTS = {
    5: ("edit", "fast"),
    3: ("commit", "push", "boundaries"),
    2: (
        "go_back",
        "stage_one",
        "stage_all",
        "merge_theirs",
        "rebase",
        "change_worktree",
        "upgrade",
    ),
    1: (
        *("chmod", "delete", "rename", "note", "commit_unchecked", "merge_own", "set_variable"),
        *("set_ignored_settings", "fast_staged"),
    ),
}
CHOICES = [step for weight, steps in WEIGHTS.items() for step in steps * weight]


def git(root, *words, stdin=""):
    identity = ("-c", "user.name=T", "-c", "user.email=t@example.invalid")
    command = ["git", *identity, "-c", "maintenance.auto=false", *words]
    done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def put(root, name, entry):
    path = root / name
    if entry is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(entry[0])
        path.chmod(0o755 if entry[1] else 0o644)


class Commit(NamedTuple):
    name: object
    files: dict
    merges_theirs: bool = False


class Worktree:
    def __init__(self, root, branch, history):
        self.root, self.branch, self.history = root, branch, list(history)
        self.working, self.index = dict(self.head), dict(self.head)
        self.banned, self.earlier = "", []
        put(root, "_version.py", ("", False))

    @property
    def head(self):
        return self.history[-1].files


class Sequence:
    def __init__(self, top, seed, tally):
        self.top, self.tally = top, tally
        self.random, self.steps = random.Random(seed), [f"seed {seed}"]
        self.here, self.other = Worktree(top / "repo", "topic", [Commit("start", START)]), None
        self.published, self.remote_tips = {"start"}, {}
        self.in_python, self.refused = seed % 4 == 0, "todo"
        folder = "my env/bin" if self.in_python else "bin"
        os.environ.update(PATH=f"{top / folder}{os.pathsep}{GIT_FOLDER}", FORBIDDEN="")
        self.upgrade()

    # What a user does.

    def change(self, name, entry):
        here = self.here
        here.earlier.append(dict(here.working))
        put(here.root, name, entry)
        here.working = {k: v for k, v in {**here.working, name: entry}.items() if v}

    def pick(self):
        return self.random.choice(sorted(self.here.working))

    def text(self):
        return self.random.choices(TEXTS, (3, 4, 4, 1, 3))[0]

    def edit(self):
        name = self.random.choice(NAMES)
        self.change(name, (self.text(), self.here.working.get(name, (0, False))[1]))

    def chmod(self):
        name = self.pick()
        self.change(name, (self.here.working[name][0], not self.here.working[name][1]))

    def delete(self):
        self.change(self.random.choice(NAMES), None)

    def note(self):
        self.change("notes.txt", (self.text(), False))

    def rename(self):
        here, (old, new) = self.here, self.random.sample(NAMES, 2)
        if old in here.working:
            here.earlier.append(dict(here.working))
            (here.root / new).parent.mkdir(exist_ok=True)
            (here.root / old).replace(here.root / new)
            here.working[new] = here.working.pop(old)

    def go_back(self):
        wanted = self.random.choice(self.here.earlier[-2:] or [START])
        for name in sorted({*wanted, *self.here.working}):
            if wanted.get(name) != self.here.working.get(name):
                self.change(name, wanted.get(name))

    def stage_one(self):
        name = self.pick()
        git(self.here.root, "add", name)
        self.here.index[name] = self.here.working[name]

    def stage_all(self):
        git(self.here.root, "add", "-A")
        self.here.index = dict(self.here.working)

    def commit_unchecked(self, merges_theirs=False):
        git(self.here.root, "commit", "-q", "--allow-empty", "-m", self.unique())
        self.here.history.append(Commit(object(), dict(self.here.index), merges_theirs))

    def unique(self):
        return f"Step {len(self.steps)} {len(self.here.history)}"

    def commit_everything(self):
        if not self.here.working == self.here.index == self.here.head:
            self.stage_all()
            self.commit_unchecked()

    def commit_elsewhere(self, ref, parent, name, text):
        message = self.unique()
        header = f"commit {ref}\ncommitter C <c@example.invalid> 1700000000 +0000\n"
        change = f"from {parent}^0\nM 644 inline {name}\ndata {len(text)}\n{text}\n"
        stream = f"{header}data {len(message)}\n{message}\n{change}"
        git(self.here.root, "fast-import", "--quiet", "--force", stdin=stream)

    def colleague_pushes(self):
        main = "refs/remotes/origin/main"
        self.commit_elsewhere(main, main, "theirs.py", self.random.choice(("bad!\n", "fine\n")))

    def merge_theirs(self):
        self.commit_everything()
        self.colleague_pushes()
        git(self.here.root, "merge", "-q", "--no-ff", "--no-commit", "origin/main")
        self.compare(self.hook("pre-merge-commit"), "merge", self.here.index, self.here.head)
        self.commit_unchecked(merges_theirs=True)

    def merge_own(self):
        self.commit_everything()
        here, text = self.here, self.text()
        self.commit_elsewhere("refs/heads/side", f"refs/heads/{here.branch}", "side.py", text)
        git(here.root, "merge", "-q", "--no-ff", "--no-commit", "side")
        here.working["side.py"] = here.index["side.py"] = (text, False)
        self.compare(self.hook("pre-merge-commit"), "merge", here.index, here.head)
        self.commit_unchecked()

    def rebase(self):
        self.commit_everything()
        self.colleague_pushes()
        git(self.here.root, "rebase", "-q", "origin/main")
        rewritten = (
            Commit(object(), c.files) for c in self.here.history[1:] if not c.merges_theirs
        )
        self.here.history[1:] = rewritten

    def change_worktree(self):
        if self.other is None:
            git(self.here.root, "worktree", "add", "-q", "-b", "linked", str(self.top / "linked"))
            self.other = Worktree(self.top / "linked", "linked", self.here.history)
        self.here, self.other = self.other, self.here

    def upgrade(self):
        self.refused = "none" if self.refused == "todo" else "todo"
        if self.in_python:
            (site,) = self.top.glob("my env/lib/*/site-packages")
            (record,) = site.glob("*.dist-info")
            record.rename(site / f"dependency-{self.refused}.dist-info")
            put(site, "dependency/__init__.py", (f"REFUSED = {self.refused!r}\n", False))
        else:
            put(self.top, "bin/lint", (SHELL_TOOL.format(refused=self.refused), True))
            os.utime(self.top / "bin/lint", (0, 0))

    def set_variable(self):
        os.environ["FORBIDDEN"] = "" if os.environ["FORBIDDEN"] else "good"

    def set_ignored_settings(self):
        self.here.banned = "" if self.here.banned else "uses"
        put(self.here.root, ".lintrc", ("uses\n", False) if self.here.banned else None)

    # What the gate must say.

    def is_sound(self, content, names):
        refused = ("bad!", self.refused, os.environ["FORBIDDEN"], self.here.banned)

        def fails(name):
            word, executable = content[name][0].strip(), content[name][1]
            lacks_import = word == "uses" and "b.py" not in content
            return word in refused or lacks_import or (word == "good" and executable)

        return not names or (content["run.sh"][1] and not any(map(fails, names)))

    def verdicts(self, content, *bases):
        """A file that is as one of two published commits has it may be checked, and need not be."""
        own = [name for name in OWN if name in content]
        return {
            self.is_sound(content, [n for n in own if every(content[n] != b.get(n) for b in bases)])
            for every in (all, any)
        }

    def sent_bases(self):
        history = self.here.history
        last = max(n for n, commit in enumerate(history) if commit.name in self.published)
        merged = any(commit.merges_theirs for commit in history[last + 1 :])
        return (history[last].files, START) if merged else (history[last].files,)

    def expect(self, holds, kind, fault):
        self.tally[kind] += 1
        assert holds, f"wrong {fault} at {kind}: {', '.join(self.steps)}"

    def compare(self, result, kind, content, *bases):
        verdicts = self.verdicts(content, *bases)
        assert result.status in ("PASS", "NOT_APPLICABLE", "FAIL"), (result, self.steps)
        kind += ", reused" if result.cached else ", let through" if result else ", refused"
        self.expect(bool(result) in verdicts, kind, "PASS" if result else "block")
        return bool(result)

    def hook(self, name, refs=""):
        return in_repository(name, self.here.root, lambda repo: guard(repo, name, refs))

    def commit(self):
        if self.compare(self.hook("pre-commit"), "commit", self.here.index, self.here.head):
            self.commit_unchecked()

    def push(self):
        here = self.here
        tip, ref = git(here.root, "rev-parse", "HEAD"), f"refs/heads/{here.branch}"
        line = f"{ref} {tip} {ref} {self.remote_tips.get(ref, '0' * 40)}"
        if self.compare(self.hook("pre-push", line), "push", here.head, *self.sent_bases()):
            names = (here.branch, f"kept-{len(self.steps)}")
            updates = "".join(f"update refs/remotes/origin/{name} {tip}\n" for name in names)
            git(here.root, "update-ref", "--stdin", stdin=updates)
            self.remote_tips[ref] = tip
            self.published |= {commit.name for commit in here.history}

    def fast(self):
        here = self.here
        if here.working != here.head:
            self.compare(hermes_gate.fast(here.root), "fast", here.working, here.head)
        elif here.history[-1].name not in self.published:
            self.compare(hermes_gate.fast(here.root), "fast", here.head, *self.sent_bases())

    def fast_staged(self):
        here = self.here
        if self.compare(hermes_gate.fast(here.root, staged=True), "fast", here.index, here.head):
            self.expect(hermes_gate.boundary("commit", here.root), "boundary, let through", "block")

    def boundaries(self):
        here = self.here
        steps = (("commit", here.index, [here.head]), ("push", here.head, self.sent_bases()))
        for name, content, bases in steps:
            if content == bases[0]:
                continue
            if hermes_gate.boundary(name, here.root):
                self.expect(True in self.verdicts(content, *bases), "boundary, let through", "PASS")
            else:
                self.tally["boundary, no receipt yet"] += 1

    def run(self):
        steps = self.random.choices(CHOICES, k=STEPS - 4)
        for step in ("edit", "fast", *steps, "fast", "push"):
            self.steps.append(step)
            getattr(self, step)()


def prepare(top):
    start, python = top / "start", top / "my env/bin/python"
    for path, entry in (START | {name: (text, False) for name, text in FIXED.items()}).items():
        put(start, path, entry)
    git(start, "init", "-q", "--template=", "--initial-branch=topic")
    git(start, "add", "-A")
    git(start, "commit", "-qm", "Start")
    git(start, "remote", "add", "origin", str(top / "remote.git"))
    for name in ("main", "topic"):
        git(start, "update-ref", f"refs/remotes/origin/{name}", "HEAD")
    git(start, "branch", "--set-upstream-to=origin/topic")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", top / "my env"], check=True)
    (site,) = top.glob("my env/lib/*/site-packages")
    (site / "dependency-0.dist-info").mkdir()
    put(site, "demo.pth", (f"{top}/repo/src\n", False))
    put(top, "my env/bin/lint", (PYTHON_TOOL.format(python=python), True))


def run_sequences(seeds):
    """Raises AssertionError at a wrong verdict. Returns how many of each kind were checked."""
    tally = Counter()
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        prepare(top)
        private = {"XDG_CACHE_HOME": str(top / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        with mock.patch.dict(os.environ, private):
            for seed in seeds:
                shutil.copytree(top / "start", top / "repo")
                Sequence(top, seed, tally).run()
                for folder in ("repo", "linked", "cache"):
                    shutil.rmtree(top / folder, ignore_errors=True)
    return tally
