"""Random sequences of edits and Git operations, checked against a model that uses no gate code.

The model holds the working tree, the index, HEAD and the remote as dictionaries. To learn what a
fresh run would say, it writes one of them to an empty folder and runs the tool there.
"""

import os
import random
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

import hermes_gate

STEPS = 14
NAMES = ("a.py", "b.py", "lib/c.py")
TEXTS = ("fine\n", "good\n", "todo\n", "bad!\n", "uses\n")  # One size, so that only times differ.
# The verdict depends on bytes, modes, other files, the tool's version and the environment.
TOOL = """#!/bin/sh
[ -x run.sh ] || exit 1
for file; do
  read -r word < "$file"
  case $word in
    'bad!' | {also_refused} | "$FORBIDDEN") exit 1 ;;
    uses) [ -f b.py ] || exit 1 ;;
    good) [ ! -x "$file" ] || exit 1 ;;
  esac
done
"""
PROFILE = """gate.fast_budget_seconds = 300
[[fast]]
argv = ["lint", "{files}"]
globs = ["**/*.py"]
env = ["FORBIDDEN"]
timeout_seconds = 300
"""
START = {"a.py": ("fine\n", False), "b.py": ("fine\n", False), "run.sh": ("fine\n", True)}


def git(root, *words):
    identity = ("-c", "user.name=T", "-c", "user.email=t@example.invalid", "-c", "gc.auto=0")
    subprocess.run(["git", *identity, *words], cwd=root, check=True, capture_output=True)


def put(root, name, entry):
    path = root / name
    if entry is None:
        path.unlink(missing_ok=True)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(entry[0])
        path.chmod(0o755 if entry[1] else 0o644)


class Sequence:
    def __init__(self, top, seed, tally):
        self.top, self.root, self.tally = top, top / "repo", tally
        self.random, self.history = random.Random(seed), [f"seed {seed}"]
        self.working, self.index, self.head = dict(START), dict(START), dict(START)
        self.earlier = []
        self.strict_tool = True
        self.swap_tool()
        os.environ["FORBIDDEN"] = ""

    def change(self, name, entry):
        self.earlier.append(dict(self.working))
        put(self.root, name, entry)
        self.working = {k: v for k, v in {**self.working, name: entry}.items() if v}

    def pick(self):
        return self.random.choice(sorted(self.working))

    def edit(self):
        name, (text,) = self.random.choice(NAMES), self.random.choices(TEXTS, (3, 4, 4, 1, 3))
        self.change(name, (text, self.working.get(name, (0, False))[1]))

    def chmod(self):
        name = self.pick()
        self.change(name, (self.working[name][0], not self.working[name][1]))

    def delete(self):
        self.change(self.random.choice(NAMES), None)

    def rename(self):
        old, new = self.random.sample(NAMES, 2)
        if old in self.working:
            self.earlier.append(dict(self.working))
            (self.root / new).parent.mkdir(exist_ok=True)
            (self.root / old).replace(self.root / new)
            self.working[new] = self.working.pop(old)

    def go_back(self):
        wanted = self.random.choice(self.earlier[-2:] or [START])
        for name in sorted({*wanted, *self.working}):
            if wanted.get(name) != self.working.get(name):
                self.change(name, wanted.get(name))

    def stage_one(self):
        name = self.pick()
        git(self.root, "add", name)
        self.index[name] = self.working[name]

    def stage_all(self):
        git(self.root, "add", "-A")
        self.index = dict(self.working)

    def commit(self):
        git(self.root, "commit", "-q", "--allow-empty", "-m", "Step")
        self.head = dict(self.index)

    def swap_tool(self):
        self.strict_tool = not self.strict_tool
        text = TOOL.format(also_refused="todo" if self.strict_tool else "none")
        put(self.top, "bin/lint", (text, True))
        os.utime(self.top / "bin/lint", (0, 0))

    def set_variable(self):
        os.environ["FORBIDDEN"] = "" if os.environ["FORBIDDEN"] else "good"

    def fresh_run(self, content, base):
        files = [name for name in content if name in NAMES and content[name] != base.get(name)]
        if not files:
            return "NOT_APPLICABLE"
        with tempfile.TemporaryDirectory(dir=self.top) as folder:
            for name, entry in content.items():
                put(Path(folder), name, entry)
            return "FAIL" if subprocess.run(["lint", *files], cwd=folder).returncode else "PASS"

    def expect(self, holds, kind):
        self.tally[kind] += 1
        assert holds, f"wrong {kind}: {', '.join(self.history)}"

    def compare(self, result, content, base):
        kind = "reused PASS" if result.cached else "fresh verdict"
        self.expect(result.status == self.fresh_run(content, base), kind)

    def fast(self):
        base = START if self.working == self.head else self.head
        self.compare(hermes_gate.fast(self.root), self.working, base)

    def fast_staged(self):
        self.compare(hermes_gate.fast(self.root, staged=True), self.index, self.head)

    def boundaries(self):
        for name, content, base in (("commit", self.index, self.head), ("push", self.head, START)):
            if content != base:
                result = hermes_gate.boundary(name, self.root)
                if "fast" in result.get("missing", ()):
                    self.tally["boundary refusal"] += 1
                else:
                    self.expect(self.fresh_run(content, base) != "FAIL", "boundary acceptance")

    def run(self):
        weights = {
            "edit": 4,
            "chmod": 2,
            "delete": 1,
            "rename": 1,
            "go_back": 2,
            "stage_one": 2,
            "stage_all": 3,
            "commit": 2,
            "swap_tool": 2,
            "set_variable": 1,
            "fast": 8,
            "fast_staged": 1,
            "boundaries": 4,
        }
        steps = self.random.choices(list(weights), list(weights.values()), k=STEPS - 4)
        for step in ("edit", "fast", *steps, "fast", "boundaries"):
            self.history.append(step)
            getattr(self, step)()


def run_sequences(seeds):
    """Raises AssertionError at a wrong verdict. Returns how many of each kind were checked."""
    tally = Counter()
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        start = top / "start"
        for path, entry in {**START, ".hermes/gate.toml": (PROFILE, False)}.items():
            put(start, path, entry)
        git(start, "init", "-q", "--template=")
        git(start, "add", "-A")
        git(start, "commit", "-qm", "Start")
        git(start, "update-ref", "refs/remotes/origin/main", "HEAD")
        git(start, "remote", "add", "origin", str(top / "remote.git"))
        git(start, "branch", "--set-upstream-to=origin/main")
        with mock.patch.dict(os.environ, PATH=f"{top / 'bin'}{os.pathsep}{os.environ['PATH']}"):
            for seed in seeds:
                shutil.copytree(start, top / "repo")
                Sequence(top, seed, tally).run()
                shutil.rmtree(top / "repo")
    return tally
