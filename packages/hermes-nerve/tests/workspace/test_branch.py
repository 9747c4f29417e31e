"""What `verify` compares with when it is given no base."""

import pytest
from conftest import Project

from hermes_nerve import State

LINE = "`kept.py` is unchanged"


@pytest.fixture
def trunk(project):
    project.commit({"kept.py": "0"}).git("branch", "-M", "main")
    return project.commit({"kept.py": "1"})


def clone(origin, *options):
    copy = Project(origin.root.with_name("copy"))
    copy.git("clone", "-q", *options, origin.root.as_uri(), ".")
    return copy


@pytest.mark.parametrize("how", [["-b", "work"], ["--detach"]])
def test_a_committed_edit_on_a_branch_is_a_change_and_the_trunks_are_not(trunk, how):
    trunk.commit({"other.py": ""}).git("checkout", "-q", *how, "HEAD~1")
    assert trunk.commit({"new.py": ""}).check(LINE).state == State.VERIFIED_PASS
    assert trunk.commit({"kept.py": "2"}).check(LINE).state == State.FAIL


def test_pushing_the_branch_hides_nothing(trunk):
    copy = clone(trunk)
    copy.git("checkout", "-qb", "work")
    copy.commit({"kept.py": "2"}).git("push", "-qu", "origin", "work")
    assert copy.check(LINE).state == State.FAIL


def test_on_the_trunk_the_work_is_what_is_not_published(trunk):
    trunk.git("branch", "-M", "stable")
    copy = clone(trunk)
    assert copy.check(LINE).state == State.VERIFIED_PASS
    assert copy.commit({"kept.py": "2"}).check(LINE).state == State.FAIL


def test_with_no_other_branch_only_what_never_changed_is_unchanged(trunk):
    standing = trunk.check(LINE)
    assert (standing.state, "give --base" in standing.detail) == (State.NEEDS_REVIEW, True)
    assert trunk.commit({"kept.py": "0"}).check(LINE).state == State.VERIFIED_PASS


def test_a_shallow_clone_of_a_branch_cannot_tell(trunk):
    trunk.git("checkout", "-qb", "work")
    trunk.commit({"kept.py": "2"}).git("checkout", "-q", "main")
    assert clone(trunk, "--depth=1", "--branch=work").check(LINE).state == State.NEEDS_REVIEW
