import os
import random
import tempfile
from pathlib import Path

import pytest
from conftest import Project
from ssh_server import fingerprint

from hermes_nerve import NerveError
from hermes_nerve.workspace.gitcopy import Checkout, Copy, Tree, history_of

NAMES = ["a", "a/b", "c d", "-rf", "q'\"$(x)", "new\nline", "ü/[x]*", ":(top)", "e/f/g"]


def files(root):
    found = (
        p for p in root.rglob("*") if ".git" not in p.parts and (p.is_symlink() or p.is_file())
    )
    return {
        str(p.relative_to(root)): p.readlink()
        if p.is_symlink()
        else (p.read_bytes(), os.access(p, os.X_OK))
        for p in found
    }


def travel(source, tmp_path):
    """Through a pack, into a repository that shares nothing with the source."""
    checkout, near, far = Checkout.read(source), Copy(tmp_path / "near"), Copy(tmp_path / "far")
    near.borrow(checkout.top)
    tree = near.record(checkout.top, checkout.changed)
    far.create(**history_of(near.root))
    with tempfile.TemporaryFile() as pack:
        near.pack(tree, [], pack)
        pack.seek(0)
        far.unpack(pack, trusted=True)
    far.check_out(tree)
    return far, tree


def scramble(project, dice):
    for name in dice.sample(NAMES, 6):
        path = project.root / name
        if os.path.lexists(path):
            project.git("--literal-pathspecs", "rm", "-rfq", "--ignore-unmatch", "--", name)
            project.git("--literal-pathspecs", "clean", "-fdq", "--", name)
        kind = dice.choice(["gone", "text", "binary", "script", "link"])
        if kind == "gone" or path.parent.is_file() or path.parent.is_symlink():
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "link":
            path.symlink_to("nowhere")
        else:
            path.write_bytes(dice.randbytes(20) if kind == "binary" else b"one\r\ntwo\n")
            path.chmod(0o755 if kind == "script" else 0o644)
        if dice.random() < 0.3:
            project.git("add", "-A")


@pytest.mark.parametrize("seed", range(8))
def test_any_mix_of_changes_arrives_exactly_and_the_source_is_untouched(project, tmp_path, seed):
    dice = random.Random(seed)
    scramble(project.commit(), dice)
    scramble(project.commit(), dice)
    before = fingerprint(project.root)

    far, tree = travel(project.root, tmp_path)

    assert files(far.root) == files(project.root)
    assert tree.head == project.git("rev-parse", "HEAD")
    assert (far.root / ".git" / "refs" / "heads" / "nerve-work").read_text().strip() == tree.head
    assert fingerprint(project.root) == before


def test_ignored_files_new_credentials_and_nested_repositories_stay_behind(project, tmp_path):
    project.commit({".gitignore": "*.log\n", "test.pem": "a fixture"})
    project.write({"x.log": "x", "app/.env": "A=1", "staged.key": "k", "new.py": ""})
    project.git("add", "staged.key")
    Project(project.root / "vendor").commit({"v": "v"})

    assert Checkout.read(project.root).withheld == ("app/.env", "staged.key", "vendor/")
    assert set(files(travel(project.root, tmp_path)[0].root)) == {
        ".gitignore",
        "test.pem",
        "new.py",
    }


@pytest.mark.parametrize("kind", ["shallow", "worktree", "sha256"])
def test_other_kinds_of_checkout_travel_and_take_a_result_back(project, tmp_path, kind):
    project.git("init", "-q", f"--object-format={'sha256' if kind == 'sha256' else 'sha1'}")
    project.commit({"a": "1"}).commit({"a": "2"})
    source = project.root if kind == "sha256" else tmp_path / "source"
    if kind == "shallow":
        project.git("clone", "-q", "--depth=1", project.root.as_uri(), source)
    if kind == "worktree":
        project.git("worktree", "add", "-q", "--detach", source)
    far, start = travel(source, tmp_path)
    (far.root / "a").write_text("3")
    near, result = Copy(tmp_path / "near"), far.record_itself()
    with tempfile.TemporaryFile() as pack:
        far.pack(result, [start.work], pack)
        pack.seek(0)
        near.unpack(pack, trusted=False)
    near.check(result, start)
    near.publish(result.work, source, "refs/results/1")

    assert project.git("-C", source, "show", "refs/results/1:a") == "3"
    with pytest.raises(NerveError, match="do not belong"):
        near.check(Tree(result.work, start.work), start)


def test_what_cannot_be_copied_exactly_is_refused(project):
    with pytest.raises(NerveError, match="Git repository that has a commit"):
        Checkout.read(project.root)
    head = project.commit().git("rev-parse", "HEAD")
    project.git("update-index", "--add", "--cacheinfo", f"160000,{head},lib")
    with pytest.raises(NerveError, match=r"submodules \(lib\)"):
        Checkout.read(project.root)


def test_a_withheld_file_is_not_written_through_a_link_in_a_result(project, tmp_path):
    copy = Copy(tmp_path / "copy")
    copy.borrow(project.commit().write({"app/.env": "A=1", "b [1].key": "k"}).root)
    (outside := tmp_path / "outside").mkdir()
    Path(copy.root, "app").symlink_to(outside)
    copy.add_ignored(project.root, ["app/.env", "b [1].key"])

    assert not list(outside.iterdir())
    assert project.git("-C", copy.root, "ls-files", "-oi", "--exclude-standard") == "b [1].key"
