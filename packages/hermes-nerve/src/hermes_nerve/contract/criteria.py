"""A Definition of Done as data: typed criteria, their dependencies and the hash that locks them."""

from __future__ import annotations

import ast
import graphlib
import itertools
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..errors import ContractError
from ..text import digest, one_line, suggestion

MAX_CRITERIA = 64  # The smallest batch limit among the decision backends.
SCHEMA_VERSION = 1

_RUNS = ("inputs", "timeout_seconds")
# These run whatever command the project has for the purpose.
PROJECT_KINDS = ("test_suite", "lint", "typecheck", "build", "format")
PARAMETERS: dict[str, tuple[str, ...]] = {
    "command": ("run", "exit_code", "stdin", "prints", "contains", *_RUNS),
    **dict.fromkeys(PROJECT_KINDS, ("tool", *_RUNS)),
    "probe": ("call", "returns", "raises", "script", *_RUNS),
    "test_count": ("at_least", "new", "paths"),
    "files": ("paths",),
    "changed": ("paths",),
    "protected": ("paths", "allow_new", "disputable"),
    "confined": ("paths",),
    "signatures": ("paths",),
    "dependencies": ("frozen",),
    "commit": (),
    "summary": (),
    "semantic": ("inputs",),
}
_NEEDED = {
    "command": "run",
    "test_count": "at_least",
    "semantic": "description",
    **dict.fromkeys(["files", "changed", "protected", "confined"], "paths"),
}
_COMMON = ("id", "description", "kind", "required", "weight", "depends_on")


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _is_texts(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(map(_is_text, value))


def is_inside_workspace(path: str) -> bool:
    return not path.startswith(("/", "~")) and ".." not in path.split("/")


_Rule = tuple[str, Callable[[Any], object]]
_TEXT: _Rule = ("text", _is_text)
_ANY_TEXT: _Rule = ("text", lambda v: isinstance(v, str))
_FLAG: _Rule = ("true or false", lambda v: isinstance(v, bool))
_COUNT: _Rule = ("a whole number, 0 or more", lambda v: type(v) is int and v >= 0)
_POSITIVE: _Rule = ("a number above 0", lambda v: type(v) in (int, float) and 0 < v < math.inf)
_PATHS: _Rule = (
    "a list of paths inside the workspace",
    lambda v: _is_texts(v) and v and all(map(is_inside_workspace, v)),
)
_RULES: dict[str, _Rule] = {
    "id": (
        "up to 40 letters, digits, '.', '_' or '-'",
        lambda v: isinstance(v, str) and re.fullmatch(r"\w[\w.-]{0,39}", v),
    ),
    "depends_on": ("a list of criterion ids", _is_texts),
    **dict.fromkeys(["description", "kind", "run", "call", "returns", "raises", "script"], _TEXT),
    **dict.fromkeys(["stdin", "prints"], _ANY_TEXT),
    **dict.fromkeys(["contains", "tool"], _TEXT),
    **dict.fromkeys(["required", "new", "allow_new", "frozen", "disputable"], _FLAG),
    **dict.fromkeys(["exit_code", "at_least"], _COUNT),
    **dict.fromkeys(["weight", "timeout_seconds"], _POSITIVE),
    **dict.fromkeys(["paths", "inputs"], _PATHS),
}


@dataclass(frozen=True)
class Criterion:
    """One thing that must hold. `kind` names its check, and `params` are that check's settings."""

    id: str
    description: str
    kind: str
    params: Mapping[str, Any] = field(default_factory=dict)
    required: bool = True
    weight: float = 1
    depends_on: tuple[str, ...] = ()

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Criterion:
        where = f"Criterion {fields.get('id')}"
        kind = fields.get("kind")
        if not isinstance(kind, str) or kind not in PARAMETERS:
            raise ContractError(f"{where}: unknown kind {kind!r}. {suggestion(kind, PARAMETERS)}")
        allowed = (*_COMMON, *PARAMETERS[kind])
        for name, value in fields.items():
            if name not in allowed:
                raise ContractError(
                    f"{where}: a {kind} criterion has no field {name!r}. "
                    + suggestion(name, allowed)
                )
            expected, holds = _RULES[name]
            if not holds(value):
                raise ContractError(
                    f"{where}: {name} must be {expected}, not {one_line(repr(value))}."
                )
        for name in ("id", _NEEDED.get(kind, "id")):
            if name not in fields:
                raise ContractError(f"{where}: a {kind} criterion needs the field {name!r}.")
        params = {name: fields[name] for name in PARAMETERS[kind] if name in fields}
        if kind == "probe":
            _check_probe(where, params)
        return cls(
            id=fields["id"],
            description=fields.get("description") or _reading(kind, params),
            kind=kind,
            params=params,
            required=fields.get("required", True),
            weight=fields.get("weight", 1),
            depends_on=tuple(fields.get("depends_on", ())),
        )

    def to_dict(self) -> dict[str, Any]:
        common = {name: getattr(self, name) for name in _COMMON}
        return {**common, "depends_on": list(self.depends_on), **self.params}

    @cached_property
    def digest(self) -> str:
        """Identifies what is demanded, so a verdict outlives amendments to other criteria."""
        return digest([self.id, self.kind, self.description, dict(self.params)])

    @property
    def demand(self) -> str:
        """The same for two criteria that ask for the same thing, however each is worded."""
        wording = self.description if self.kind == "semantic" else None
        return digest([self.kind, dict(self.params), wording, self.required])

    @property
    def understood_as(self) -> str:
        """What Nerve will do about this criterion, in words."""
        notes = [f"after {', '.join(self.depends_on)}"] if self.depends_on else []
        notes += [] if self.required else ["optional"]
        return _reading(self.kind, self.params) + (f" ({'; '.join(notes)})" if notes else "")


def _check_probe(where: str, params: Mapping[str, Any]) -> None:
    given = {"call", "returns", "raises", "script"} & set(params)
    if given not in ({"script"}, {"call", "returns"}, {"call", "raises"}):
        raise ContractError(f"{where}: a probe needs a script, or a call with returns or raises.")
    for name in given - {"script"}:  # A script may use syntax newer than this interpreter's.
        if parse_expression(params[name]) is None:
            raise ContractError(f"{where}: {name} is not a Python expression: {params[name]!r}.")


def parse_expression(source: str) -> ast.expr | None:
    try:
        return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _reading(kind: str, params: Mapping[str, Any]) -> str:
    paths = ", ".join(params.get("paths", ()))
    within = f" in {paths}" if paths else ""
    match kind:
        case "command":
            output = "".join(
                f" and {label} {params[name]!r}"
                for name, label in (("prints", "exactly"), ("contains", "output containing"))
                if name in params
            )
            return f"run `{params['run']}`, expecting exit {params.get('exit_code', 0)}{output}"
        case "probe" if "script" in params:
            return "run the card's own Python probe"
        case "probe":
            verb = "returns" if "returns" in params else "raises"
            return f"check in Python that `{params['call']}` {verb} `{params[verb]}`"
        case "test_count":
            new = " more than at the start" if params.get("new") else ""
            return f"count tests{within}: at least {params['at_least']}{new}"
        case "protected":
            new = " (new files allowed)" if params.get("allow_new") else ""
            return f"compare with the start: {paths}{new}"
        case "dependencies" if params.get("frozen"):
            return "compare declared dependencies with the start: no change"
    return {
        "test_suite": "run the project's test runner",
        **{own: f"run the project's {own} command" for own in PROJECT_KINDS[1:]},
        "confined": f"compare with the start: everything outside {paths}",
        "files": f"look for {paths}",
        "changed": f"compare with the start: {paths} must differ",
        "signatures": f"compare public Python signatures{within} with the start",
        "dependencies": "compare declared dependencies with the start: none added",
        "commit": "check that Git shows nothing uncommitted",
        "summary": "Nerve writes the summary, once everything else is verified",
        "semantic": "needs judgement: a decision backend or a person",
    }[kind]


@dataclass(frozen=True)
class Contract:
    """A Definition of Done. Building one checks ids and dependencies."""

    criteria: tuple[Criterion, ...]
    token_target: int | None = None

    def __post_init__(self) -> None:
        if len(self.criteria) > MAX_CRITERIA:
            raise ContractError(f"More than {MAX_CRITERIA} criteria. Split the card.")
        if not any(c.required and c.kind != "summary" for c in self.criteria):
            raise ContractError(
                "The Definition of Done has no required criterion. Add one, such as "
                "'- `pytest -q` passes'."
            )
        target = self.token_target
        if target is not None and not (type(target) is int and 0 < target <= 10**12):
            raise ContractError(f"token_target must be a whole number above 0, not {target!r}.")
        by_id: dict[str, Criterion] = {}
        for criterion in self.criteria:
            if by_id.setdefault(criterion.id, criterion) is not criterion:
                raise ContractError(f"Two criteria have the id {criterion.id}. Rename one.")
        for criterion in self.criteria:
            for name in criterion.depends_on:
                if name not in by_id:
                    raise ContractError(
                        f"{criterion.id} depends on {name}, which does not exist. "
                        + suggestion(name, by_id)
                    )
                if criterion.required and not by_id[name].required:
                    raise ContractError(f"{criterion.id} is required, so {name} must be too.")
        self.in_order()

    def __getitem__(self, criterion_id: str) -> Criterion:
        for criterion in self.criteria:
            if criterion.id == criterion_id:
                return criterion
        hint = suggestion(criterion_id, (c.id for c in self.criteria))
        raise ContractError(f"There is no criterion {criterion_id!r}. {hint}")

    def plus(self, other: Contract) -> Contract:
        """Both contracts. What this one already demands is not added, and no id is used twice."""
        own = {c.demand: c.id for c in self.criteria}
        taken = {c.id for c in self.criteria}
        ids: dict[str, str] = {}
        for criterion in other.criteria:
            numbered = (f"{criterion.id}.{n}" for n in itertools.count(2))
            free = next(n for n in itertools.chain([criterion.id], numbered) if n not in taken)
            taken.add(ids.setdefault(criterion.id, own.get(criterion.demand, free)))
        added = (
            replace(c, id=ids[c.id], depends_on=tuple(ids[name] for name in c.depends_on))
            for c in other.criteria
            if c.demand not in own
        )
        return Contract((*self.criteria, *added), self.token_target or other.token_target)

    def prerequisites(self, criterion: Criterion) -> tuple[str, ...]:
        if criterion.kind != "summary":
            return criterion.depends_on
        rest = (c.id for c in self.criteria if c.required and c.kind != "summary")
        return (*criterion.depends_on, *rest)

    def in_order(self) -> list[Criterion]:
        """The criteria, each after its prerequisites."""
        graph = {criterion.id: self.prerequisites(criterion) for criterion in self.criteria}
        try:
            return [self[name] for name in graphlib.TopologicalSorter(graph).static_order()]
        except graphlib.CycleError as error:
            circle = " -> ".join(error.args[1])
            raise ContractError(f"Criteria depend on each other in a circle: {circle}.") from None

    @property
    def named_paths(self) -> list[str]:
        """Paths that count as content even where Git ignores them."""
        named = []
        for criterion in self.criteria:
            key = "paths" if criterion.kind in ("files", "protected") else "inputs"
            named += criterion.params.get(key, [])
        return named

    @cached_property
    def hash(self) -> str:
        return digest(self.to_dict())

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "nerve-contract",
            "schema_version": SCHEMA_VERSION,
            "criteria": [criterion.to_dict() for criterion in self.criteria],
            "token_target": self.token_target,
        }

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Contract:
        if document.get("schema_version") != SCHEMA_VERSION:
            raise ContractError("This contract was stored by a newer Nerve. Upgrade hermes-nerve.")
        return cls(tuple(map(Criterion.from_dict, document["criteria"])), document["token_target"])
