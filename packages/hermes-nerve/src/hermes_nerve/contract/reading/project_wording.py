"""Sentences that name no command, because the project knows it: "Lint passes", "It builds"."""

from __future__ import annotations

import re

from ...workspace.patterns import TEST_FILES
from .clauses import FAULTS, HEDGES, NO_ERRORS, PASSES, SEMANTIC, Check, Clause, words

_SUBJECTS = {
    kind: re.compile(rf"\b(?:{names})\b")
    for kind, names in {
        "test_suite": r"(?:unit )?tests?(?: suite)?",
        "lint": r"lint(?:s|ing|ers?)?|(?P<tool>eslint|ruff|flake8|pylint|clippy)",
        "typecheck": r"types? ?check(?:s|ing|er)?|types?(?= (?:errors|pass))"
        r"|typescript(?: compil\w+| type ?check\w*| types?)?|(?P<tool>tsc|mypy|pyright)",
        "build": r"builds?|(?<!typescript )compil(?:es?|ation)",
        "format": r"format(?:ting|ter)?(?= checks?)|formatted|(?P<tool>prettier|rustfmt)",
    }.items()
}
_ORDER = r"^(?:clean|(?:build|compile|lint|test) (?:an?|the|new|all))\b"  # "Build a clean app".
_TWO_SUBJECTS = r"\b(?:and|or|without|with (?:no|zero))\b|/"  # Not "The linter tests pass".
_UNMODIFIED = re.compile(r"\b(?:unchanged|unmodified|without (?:modifications?|changes))$")
_ASIDES = re.compile(r"\b(?:locally|with (?:my|these|the) changes?|continues? to)\b|/")
_WORKS = (
    rf"{PASSES}|{NO_ERRORS.pattern}|\b(?:builds|compiles|is formatted|^types check$)\b"
    r"|\b(?:must|should|still) (?:build|compile)|\b(?:it|code|project) type ?checks\b"
)
_WORKING = (
    "it code project app application package everything full whole entire existing new both run "
    "runs check checks step pass passes passing passed succeed succeeds green clean cleanly "
    "successful successfully ok completes"
)
_FAULTLESS = re.compile(
    rf"(?:there are )?(?:no|zero) (?:(?:or|and) )?(?:{FAULTS}|failing|(?:existing )?(?:are )?broken"
    r"|regressions in(?: the)? existing)"
)
_LABEL = re.compile(r"([A-Za-z ]{1,30}):\s+(?=\w+ \w+ \w)")
_LABEL_WORDS = words(
    "clean code quality build builds lint linting type types typecheck check checks test tests "
    "testing pass passes passed passing"
)
_TESTS = r"(?:an? )?(?:new )?(?:(?:unit|regression|integration|e2e|automated) )?test(?:s| cases?)?"
_TESTS_ADDED = re.compile(
    rf"(?:(?:i have )?(?:add(?:s|ed)?|write|wrote|includes?) {_TESTS}"
    rf"|{_TESTS} (?:(?:is|are|were|was|ha(?:s|ve) been|must be|should be) )?"
    r"(?:added|written|included))"
    r"(?P<passing> and (?:all |they )?pass(?:es|ing)?)?(?P<about> (?:for|covering|that|to) .+)?"
)


def without_label(sentence: str) -> str:
    """Drop a label such as "Clean build:". One such as "Windows:" is part of the demand."""
    label = _LABEL.match(sentence)
    return (
        sentence[label.end() :] if label and words(label[1].lower()) <= _LABEL_WORDS else sentence
    )


def project_commands(clause: Clause) -> list[Check]:
    said = [(m, kind) for kind, names in _SUBJECTS.items() for m in names.finditer(clause.text)]
    if clause.spans or clause.has(_ORDER) or not said:
        return []
    if len(said) == 2 and not clause.has(_TWO_SUBJECTS):
        return []
    keeps_tests = [kind for _, kind in said] == ["test_suite"] and _UNMODIFIED.search(clause.text)
    rest = _UNMODIFIED.sub("", clause.text) if keeps_tests else clause.text
    for pattern in (*_SUBJECTS.values(), _ASIDES):
        rest = pattern.sub(" ", rest)
    rest = " ".join(rest.split())
    if not (_FAULTLESS.fullmatch(rest) or (clause.has(_WORKS) and _says_no_more(rest))):
        return []
    checks: list[Check] = [
        {"kind": kind, **{key: tool for key, tool in match.groupdict().items() if tool}}
        for match, kind in sorted(said, key=lambda found: found[0].start())
    ]
    if clause.has(r"\bnew (?:unit )?tests?\b") and not clause.has(r"\b(?:existing|any|no|zero)\b"):
        checks.append({"kind": "test_count", "at_least": 1, "new": True})
    if keeps_tests:
        checks.append({"kind": "protected", "paths": list(TEST_FILES), "allow_new": True})
    return checks + clause.unseen_warnings


def _says_no_more(rest: str) -> bool:
    left = Clause(NO_ERRORS.sub(" ", rest), [])
    return left.only(_WORKING) and not left.has(r"\b(?:of|in|to|for|at|from|with)\b")


def tests_added(clause: Clause) -> list[Check]:
    said = _TESTS_ADDED.fullmatch(clause.text)
    if not said or clause.has(rf"{HEDGES}|\b(?:updated?|ci|pipeline|workflow)\b"):
        return []
    checks: list[Check] = [{"kind": "test_count", "at_least": 1, "new": True}]
    if said["passing"]:
        checks.append({"kind": "test_suite"})
    if said["about"] or clause.has(r"\b(?:integration|e2e)\b"):
        checks.append(SEMANTIC)  # What the tests are about takes judgement.
    return checks
