"""Stored review passes. A review vouches for the step from one tree to another."""

from hermes_gate.engine.git import Repository
from hermes_gate.engine.profile import Profile, Stage
from hermes_gate.engine.scope import Scope
from hermes_gate.engine.storage import digest
from hermes_gate.receipts.identity import Keys
from hermes_gate.receipts.store import Store

AUTOMATIC_FALLBACK = "hermes-pr-review"


def review_stages(profile: Profile) -> list[Stage]:
    """The reviewer and its fallback, as declarations that a key can be made from."""
    review = profile.review
    options = (digest(review),)
    return [
        Stage("review", argv, review.timeout, role="review", options=options)
        for argv in (review.argv, review.fallback_argv or (AUTOMATIC_FALLBACK,))
    ]


def review_key(profile: Profile, keys: Keys, identity: str) -> str:
    """The record under it maps each base tree to the receipt of the review from that base."""
    return digest(["review", identity, [keys.of_command(s) for s in review_stages(profile)]])


def is_reviewed(repo: Repository, profile: Profile, keys: Keys, scope: Scope) -> bool:
    """True if reviews lead from the base to the content, in one step or in several."""
    goals = {repo.tree_id(scope.base)}
    if scope.base == repo.empty_tree and (tip := scope.content.commit or repo.head):
        goals.add(repo.tree_id(first_commit(repo, tip)))
    store, seen, frontier = Store(repo), set[str](), {scope.content.identity}
    while frontier:
        seen |= frontier
        bases = {base for tree in frontier for base in store.read(review_key(profile, keys, tree))}
        if bases & goals:
            return True
        frontier = bases - seen
    return False


def first_commit(repo: Repository, tip: str) -> str:
    """A reviewer needs a base commit, so a history that no remote has is reviewed from here."""
    return repo.run("rev-list", "--max-parents=0", "--first-parent", tip, "--").decode().strip()
