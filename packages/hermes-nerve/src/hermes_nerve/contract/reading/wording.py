"""Decides which check a sentence asks for.

A rule applies only if it knows every word of the clause. One unknown word ("unless", "quickly")
could change the meaning, so such a clause is left to judgement, never checked in part.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from ...workspace.patterns import TEST_FILES
from ..criteria import parse_expression
from .clauses import CHANGE, EDITED, HEDGES, NO_ERRORS, PASSES, SEMANTIC, Check, Clause, words
from .project_wording import project_commands, tests_added, without_label

MAX_PARTS = 26  # Parts of one line are lettered a to z.


_NUMBERS = {
    word: number
    for number, word in enumerate(
        re.findall(r"\w+", "one two three four five six seven eight nine ten eleven twelve"), 1
    )
}
_PROGRAMS = words(
    "pytest tox nox make ruff mypy pyright flake8 pylint black python python3 uv poetry hatch npm "
    "npx pnpm yarn node bun deno tsc eslint jest vitest cargo go mvn gradle dotnet rake rspec "
    "bundle ctest cmake bash sh git grep test true false just pre-commit"
)
_CODE = re.compile(r"``(.+?)``|`([^`]+)`")
_BARE_COMMAND = re.compile(
    r"(?:^|(?<= and ))(pytest(?: -[\w-]+| \S*[/.]\S+)*|go (?:test|vet|build) \./\.\.\.|tox|nox"
    r"|(?:npm|yarn|pnpm|bun) run [\w:-]+"
    r"|(?:npm|yarn|pnpm|cargo|make) (?:test|check|build|lint|typecheck|clippy))"
    r"(?= (?:pass(?:es)?|succeeds?|is green|exits|and)\b)"
)
_TICKS = re.compile("[\u2705\u2713\u2714\ufe0f]")
_BARE_PATH = re.compile(
    r"(?<![^\s(])(?:[\w.*-]+/[\w./*-]*[\w/*]|[\w.-]+/|[\w*-]{2,}\.[a-z]{1,5})(?=[,.;:)]?(?:\s|$))"
)
_SLOT = re.compile(r"\0(\d+)\0")
_CLAUSE_END = re.compile(r";|\. |(?<!\0),? and |,? and (?!\0)")  # Not within "`a` and `b`".
_SUITE = "test tests suite unit full whole entire existing new project run runs pass passes passing"


def understand(sentence: str) -> list[Check]:
    """The checks that a sentence asks for. Whatever is not understood adds a semantic one."""
    spans: list[str] = []

    def lift(match: re.Match[str]) -> str:
        spans.append(next(text for text in (*match.groups(), match[0]) if text).strip())
        return f"\0{len(spans) - 1}\0"

    text = _CODE.sub(lift, sentence.replace("\0", "").replace("§", "?"))
    text = without_label(_TICKS.sub("", text).replace("**", "", 2))
    text = _BARE_PATH.sub(lift, _BARE_COMMAND.sub(lift, text))
    checks = _match(text, spans)
    if not checks and not re.search(r"\b(?:or|unless|if|except|when|either)\b", text, re.I):
        clauses = [part for part in _CLAUSE_END.split(text) if part.strip()]
        found = [_match(part, spans, alone=False) for part in clauses]
        checks = [check for part in found for check in part]
        if not all(found):
            checks.append(SEMANTIC)
    distinct = [check for n, check in enumerate(checks) if check not in checks[:n]]
    return distinct if 0 < len(distinct) <= MAX_PARTS else [SEMANTIC]


def _match(text: str, spans: list[str], *, alone: bool = True) -> list[Check]:
    plain = _SLOT.sub(" § ", text).lower().replace("\u2019", "'").replace("n't", " not")
    plain = " ".join(re.sub(r"[,.:;()*_!-]", " ", re.sub(r" [&+] ", " and ", plain)).split())
    clause = Clause(plain, [spans[int(n)] for n in _SLOT.findall(text)])
    if not alone and clause.only(""):
        return []  # A lone piece of code takes its verb from another clause.
    return next((checks for rule in _RULES if (checks := rule(clause))), [])


def _is_command(code: str) -> bool:
    program, _, arguments = code.partition(" ")
    if program in _PROGRAMS or program.startswith("./"):
        return True
    is_word = re.fullmatch(r"[a-z][\w./-]*|[A-Z_]+=\S*|[./]\.?\w[\w./+-]*", program)
    return bool(is_word and arguments and not re.match(r"[=!<>]=|[=<>+*/%] |is |in ", arguments))


def _command(clause: Clause) -> list[Check]:
    if not clause.spans or not all(map(_is_command, clause.spans)):
        return []
    status = re.compile(r"\b(?:returns |with )?exits?(?: with)?(?: code| status)? (\d{1,3})\b")
    codes = {int(code) for code in status.findall(clause.text)}
    vocabulary = (
        f"{_SUITE} running command commands succeed succeeds green clean cleanly successful ok "
        "successfully exit exits zero code status via using lint linter linting build builds type "
        "check checks completes both passed locally typecheck typechecking checking"
    )
    verb = clause.has(PASSES) or NO_ERRORS.search(clause.text) or codes
    bare = clause.only("run command") and all(
        span.split()[0] in _PROGRAMS or span.startswith("./") for span in clause.spans
    )
    if clause.has(r"\bclean") and any(re.match(r"git |gofmt ", span) for span in clause.spans):
        return []  # These print what is unclean, and exit 0 all the same.
    rest = re.compile(f"{status.pattern}|{NO_ERRORS.pattern}")
    if not (verb or bare) or len(codes) > 1 or not clause.only(vocabulary, without=rest):
        return []
    expected = {"exit_code": codes.pop()} if any(codes) else {}
    commands = [{"kind": "command", "run": span, **expected} for span in clause.spans]
    return commands + clause.unseen_warnings


def _output(clause: Clause) -> list[Check]:
    said = re.fullmatch(
        r"(?:running |the output of )?§ (?:must |should )?"
        r"(?:(prints?|outputs?)(?: exactly)?|(?:output )?(?:contains|includes)) §",
        clause.text,
    )
    if not said or not _is_command(clause.spans[0]) or not clause.spans[1]:
        return []
    how = "prints" if said[1] else "contains"
    return [{"kind": "command", "run": clause.spans[0], how: clause.spans[1]}]


def _probe(clause: Clause) -> list[Check]:
    said = re.fullmatch(
        r"(?:calling )?§ (?:must |should )?(return|raise)s? (?:an? )?§", clause.text
    )
    if not said:
        return []
    call, expected = map(parse_expression, clause.spans)
    # Without a module in the call, there is no telling what to import.
    if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and expected):
        return []
    return [{"kind": "probe", "call": clause.spans[0], f"{said[1]}s": clause.spans[1]}]


def _test_count(clause: Clause) -> list[Check]:
    number = re.compile(rf"\b(\d{{1,6}}|{'|'.join(_NUMBERS)})\b(?:\+| or more)?")
    counts = number.findall(clause.text)
    vocabulary = (
        "least minimum new more add adds added write written regression unit test tests case "
        "cases exist exists there suite contains under"
    )
    if len(counts) != 1 or not clause.has(r"\btests?\b") or not clause.all_paths:
        return []
    if not clause.only(vocabulary, without=number) or clause.has(r"\b(?:for §|under [^§])"):
        return []
    new = clause.has(r"\b(?:new|add(?:s|ed)?|write|written|regression|(?<!or )more)\b")
    at_least = _NUMBERS.get(counts[0]) or int(counts[0])
    return [{"kind": "test_count", "at_least": at_least, "new": new, **clause.scope}]


def _files(clause: Clause) -> list[Check]:
    vocabulary = "file files folder directory following exist exists present create created both"
    named = clause.spans and clause.all_paths and not clause.has(r"§.* (?:in|with|for|of) .*§")
    # `parse_args` exists is about code, not about a file.
    files = clause.has(r"\b(?:files?|folder|directory)\b") or all(map(_is_file, clause.spans))
    said = clause.has(r"\b(?:exists?|present|created?)\b") and clause.only(vocabulary)
    return [{"kind": "files", "paths": clause.spans}] if named and files and said else []


def _updated(clause: Clause) -> list[Check]:
    """That the file changed can be checked. That it now says the right thing takes judgement."""
    said = re.fullmatch(
        r"(?:update (?:the )?§|(?:the )?§ (?:(?:is|was|has been|must be|should be) )?updated)"
        r"(?: (?:to|for|with) .+)?",
        clause.text,
    )
    named = clause.spans[:1]
    if not said or clause.has(HEDGES) or not (Clause("", named).all_paths and _is_file(named[0])):
        return []
    return [{"kind": "changed", "paths": named}, SEMANTIC]


def _is_file(span: str) -> bool:
    return bool(re.search(r"[./]|^(?:[A-Z]{4,}|[A-Z]\w+file)$", span))


def _protected(clause: Clause) -> list[Check]:
    vocabulary = "file files folder directory following under test tests both or nor"
    text = re.sub(r"^protected (?=.*\b(?:un|not |no ))", "", clause.text)
    if not clause.all_paths or not Clause(text, clause.spans).says_unchanged(vocabulary):
        return []
    if clause.spans:
        new = {"allow_new": True} if clause.has(r"\b(?:existing|original)\b") else {}
        return [{"kind": "protected", "paths": clause.spans, **new}]
    if clause.has(r"\btests?\b"):
        return [{"kind": "protected", "paths": list(TEST_FILES), "allow_new": True}]
    return []


def _confined(clause: Clause) -> list[Check]:
    if not clause.spans or not clause.all_paths:
        return []
    nothing_outside = clause.has(r"^[^§]*\boutside\b") and clause.says_unchanged("files outside or")
    only = clause.has(rf"^only\b.*\b{CHANGE}") and clause.only(f"only files under may {EDITED}")
    return [{"kind": "confined", "paths": clause.spans}] if nothing_outside or only else []


def _signatures(clause: Clause) -> list[Check]:
    vocabulary = "public api apis function functions method methods class signature signatures"
    files = clause.all_paths and all(map(_is_file, clause.spans))
    about = clause.has(r"\bsignatures?\b|\bpublic apis?\b") and files
    return [{"kind": "signatures", **clause.scope}] * (about and clause.says_unchanged(vocabulary))


def _dependencies(clause: Clause) -> list[Check]:
    manifests = clause.all_paths and all(map(_is_file, clause.spans))
    if not manifests or not clause.has(r"\bdependenc(?:y|ies)\b"):
        return []
    nouns = "dependency dependencies third party external runtime project manifest manifests"
    none = re.compile(r"\b(?:no|not|without)\b")
    adding = "new add adds added adding introduce introduces introduced additional extra"
    if len(none.findall(clause.text)) == 1 and clause.only(f"{nouns} {adding}", without=none):
        return [{"kind": "dependencies"}] if clause.has(r"\b(?:new|add|introduc|extra)") else []
    return [{"kind": "dependencies", "frozen": True}] * clause.says_unchanged(nouns)


def _commit(clause: Clause) -> list[Check]:
    vocabulary = (
        "work changes change everything code fix commit committed clean git status working tree "
        "worktree directory repository repo left"
    )
    nothing_left = re.compile(r"\b(?:no|nothing)(?: is)?(?: left)? uncommitted\b")
    said = clause.has(r"\bcommit(?:ted)?\b|^(?=.*\bclean\b).*(?:§|\b(?:git|\w*tree|repo\w*)\b)")
    if (said or nothing_left.search(clause.text)) and clause.only(vocabulary, nothing_left):
        return [{"kind": "commit"}] * all(span.startswith("git status") for span in clause.spans)
    return []


def _summary(clause: Clause) -> list[Check]:
    vocabulary = (
        "final completion handoff summary lists list reports includes shows gives each every per "
        "dod criterion criteria item command commands run result results evidence their written "
        "write provide provided"
    )
    # Any other summary may be the very thing that the card asks for.
    about = clause.has(r"\bsummary\b") and clause.has(r"\b(?:command|dod|criteri)")
    about = about and not clause.spans
    return [{"kind": "summary"}] * (about and clause.only(vocabulary))


_RULES: tuple[Callable[[Clause], list[Check]], ...] = (
    _commit,  # Before commands: `git status` exits 0 however dirty the tree is.
    _probe,
    _output,
    _command,
    project_commands,
    _test_count,
    tests_added,
    _files,
    _updated,
    _signatures,
    _dependencies,
    _protected,
    _confined,
    _summary,
)
