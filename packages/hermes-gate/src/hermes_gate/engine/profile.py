"""Read `.hermes/gate.toml`."""

# ruff: noqa: PTH118, PTH123 - pathlib is slow.
import json
import os
import tomllib
from collections.abc import Iterable
from typing import Any, NamedTuple

from hermes_gate.engine.errors import GateError

PROFILE_PATH = ".hermes/gate.toml"
RUNNER_PATH = ".hermes/hermes_gate_runner.py"
FILES = "{files}"
EVERY_PATH = ("**/*",)
DEFAULT_EXCLUSIONS = (
    *(".git/**", RUNNER_PATH, ".pytest_cache/**", ".ruff_cache/**", "**/__pycache__/**"),
    *("vendor/**", "node_modules/**", "dist/**", "build/**"),
)
DIFF_CHECKS = frozenset(("diff-check", "conflict-check"))  # The runner's own commands.
STAGE_KINDS = ("fast", "full", "repair")
ADAPTER_FLOORS = {"pygate": "0.2.0", "quick-gate": "0.2.3"}
MATERIAL_CATEGORIES = ("correctness", "security", "data-loss", "concurrency", "api-contract")
LARGEST_PROFILE = 1024 * 1024
MOST_DOUBLE_STARS = 6


class Stage(NamedTuple):
    name: str
    argv: tuple[str, ...]
    timeout: float
    globs: tuple[str, ...] = EVERY_PATH
    env: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    config: tuple[str, ...] = ()
    reads_diff: bool = False
    role: str = "stage"  # Or "lintlang", "adapter" or "review".
    options: tuple[str, ...] = ()  # What else decides the outcome in that role.
    exclude: tuple[str, ...] = ()
    fixes: bool = False
    sufficient: bool = True

    @property
    def takes_files(self) -> bool:
        return FILES in self.argv or self.fixes or self.role == "adapter"

    @property
    def starts_runner(self) -> bool:
        return self.argv[:2] in (("python3", RUNNER_PATH), ("python", RUNNER_PATH))


class Review(NamedTuple):
    argv: tuple[str, ...] = ("coderabbit", "review", "--agent")
    timeout: float = 1800.0  # Half of CodeRabbit's reviews take over 4.5 minutes, some 30.
    severities: tuple[str, ...] = ("critical", "major")
    categories: tuple[str, ...] = MATERIAL_CATEGORIES
    fallback_argv: tuple[str, ...] = ()
    fallback_model: str = "gpt-5.6-terra"


class Profile(NamedTuple):
    fast_budget: float
    full_required: bool
    review_required: bool
    adapter_status: str
    exclusions: tuple[str, ...]
    dependency_dirs: tuple[str, ...]
    path: tuple[str, ...]
    jobs: int
    stages: dict[str, list[Stage]]
    adapter: Stage | None
    review: Review
    warnings: list[str]

    def checks(self, kind: str) -> list[Stage]:
        """What `fast` or `full` runs: an enabled adapter replaces the repository's stages."""
        if self.adapter is None:
            return self.stages[kind]
        return [self.adapter, *(stage for stage in self.stages[kind] if stage.role == "lintlang")]

    def has_real_check(self, kind: str) -> bool:
        return any(stage.sufficient for stage in self.checks(kind))


def invalid_profile(problem: str) -> GateError:
    return GateError(f"invalid profile: {problem} (in {PROFILE_PATH})")


class Table:
    """One TOML table. It remembers the keys that were asked for, to report the others."""

    def __init__(self, where: str, values: Any) -> None:
        if not isinstance(values, dict):
            raise invalid_profile(f"{where} must be a table")
        self.values: dict[str, Any] = values
        self._prefix = f"{where}." if where else ""
        self._asked: set[str] = set()
        self._children: list[Table] = []

    def get(self, key: str, default: Any, expected: str, *types: type) -> Any:
        self._asked.add(key)
        value = self.values.get(key, default)
        if type(value) not in types:
            raise self.wrong(key, expected)
        return value

    def wrong(self, key: str, expected: str) -> GateError:
        hint = "" if key in self.values else _suggestion(key, self.values, "; is {!r} misspelt?")
        return invalid_profile(f"{self._prefix}{key} must be {expected}{hint}")

    def text(self, key: str, default: str) -> str:
        return str(self.get(key, default, "a string", str))

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self.get(key, default, "true or false, without quotes", bool))

    def seconds(self, key: str, default: float) -> float:
        value = self.get(key, default, "a number above 0", int, float, str)
        try:
            if 0 < float(value) < float("inf"):
                return float(value)
        except (ValueError, OverflowError):
            pass
        raise self.wrong(key, "a number above 0")

    def words(
        self, key: str, default: tuple[str, ...] = (), *, required: bool = False
    ) -> tuple[str, ...]:
        expected = f"a {'non-empty ' if required else ''}list of strings"
        if key.endswith("argv"):
            expected += ', such as ["ruff", "check"]; shell strings are not run'
        value = self.get(key, default, expected, list, tuple)
        if (required and not value) or any(type(w) is not str or "\0" in w for w in value):
            raise self.wrong(key, expected)
        if key.endswith("argv") and value and value[0] in ("", FILES):
            raise self.wrong(key, "a list that starts with a program")
        return tuple(value)

    def globs(
        self, key: str, default: tuple[str, ...] = (), *, required: bool = False
    ) -> tuple[str, ...]:
        patterns = self.words(key, default, required=required)
        if any(pattern.count("**/") > MOST_DOUBLE_STARS for pattern in patterns):
            raise self.wrong(key, f"patterns with at most {MOST_DOUBLE_STARS} '**/' each")
        return tuple(pattern.removeprefix("./") for pattern in patterns)

    def table(self, key: str) -> "Table":
        self._children.append(Table(key, self.get(key, {}, f"a table, written [{key}]", dict)))
        return self._children[-1]

    def tables(self, key: str) -> list["Table"]:
        items = self.get(key, [], f"a list of tables, each written [[{key}]]", list)
        tables = [Table(f"{key}[{number}]", item) for number, item in enumerate(items, 1)]
        self._children += tables
        return tables

    def unknown_keys(self) -> list[str]:
        """Warnings for keys that nothing read. A stage that would never run is an error."""
        warnings = []
        for key in sorted(self.values.keys() - self._asked):
            value = self.values[key]
            first = value[0] if isinstance(value, list) and value else value
            like_stage = _suggestion(key, STAGE_KINDS, "; did you mean [[{}]]?")
            if isinstance(first, dict) and (like_stage or (first is not value and "argv" in first)):
                hint = like_stage or "; stages are [[fast]], [[full]] or [[repair]]"
                raise invalid_profile(f"unknown stage table [[{self._prefix}{key}]]{hint}")
            hint = _suggestion(key, self._asked, "; did you mean {!r}?")
            warnings.append(f"unknown profile key {self._prefix + key!r} is ignored{hint}")
        return warnings + [line for child in self._children for line in child.unknown_keys()]


def _suggestion(word: str, choices: Iterable[str], template: str) -> str:
    import difflib

    word, choices = word.lower(), sorted(choices)
    close = difflib.get_close_matches(word, choices, n=1, cutoff=0.7)
    close += [choice for choice in choices if len(word) > 3 and word in choice]
    return template.format(close[0]) if close else ""


def parse_toml(data: bytes) -> dict[str, Any]:
    """TOML as editors save it: with a byte-order mark, or as PowerShell's UTF-16."""
    try:
        return tomllib.loads(data.decode(json.detect_encoding(data)))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise invalid_profile(f"line {line} is not UTF-8; save the file as UTF-8") from None
    except ValueError as error:
        raise invalid_profile(str(error)) from None
    except RecursionError:
        raise invalid_profile("values are nested too deeply") from None


def load_profile(root: str, default_exclusions: tuple[str, ...] = DEFAULT_EXCLUSIONS) -> Profile:
    try:
        with open(os.path.join(root, PROFILE_PATH), "rb") as stream:
            data = stream.read(LARGEST_PROFILE + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise GateError("run hermes-gate init", "NOT_CONFIGURED") from None
    except OSError as error:
        raise invalid_profile(f"it cannot be read: {error.strerror}") from None
    if len(data) > LARGEST_PROFILE:
        raise invalid_profile("it is larger than 1 MiB")
    return build_profile(parse_toml(data), default_exclusions)


def build_profile(
    document: dict[str, Any], default_exclusions: tuple[str, ...] = DEFAULT_EXCLUSIONS
) -> Profile:
    top = Table("", document)
    version = top.get("version", 1, "a number", int, float, str)
    gate, review = top.table("gate"), top.table("review")
    stages = {
        kind: [_stage(table, kind, number) for number, table in enumerate(top.tables(kind), 1)]
        for kind in STAGE_KINDS
    }
    stages["fast"] += _lintlang(top.table("lintlang"))
    if (jobs := gate.get("jobs", 1, "a whole number above 0", int)) < 1:
        raise gate.wrong("jobs", "a whole number above 0")
    profile = Profile(
        fast_budget=gate.seconds("fast_budget_seconds", 8.0),
        full_required=gate.flag("full_required_local"),
        review_required=review.flag("required", True),
        adapter_status=gate.text("adapter_status", "NOT_CONFIGURED"),
        exclusions=gate.globs("exclusions", default_exclusions, required=bool(default_exclusions)),
        dependency_dirs=gate.words("dependency_dirs", ("node_modules", ".venv", "venv")),
        path=gate.words("path"),
        jobs=jobs,
        stages=stages,
        adapter=_adapter(top.table("adapter")),
        review=_review(review),
        warnings=top.unknown_keys(),
    )
    if version not in (1, "1"):
        profile.warnings.append(f"profile version {version!r} is read as version 1")
    profile.warnings.extend(
        f"stage {stage.name!r}: {FILES} expands only as a whole argument"
        for stage in (*stages["fast"], *stages["full"], *stages["repair"])
        if any(FILES in word and word != FILES for word in stage.argv)
    )
    return profile


def _stage(table: Table, kind: str, number: int) -> Stage:
    argv = table.words("argv", required=True)
    return Stage(
        name=table.text("name", f"repair-{number}" if kind == "repair" else argv[0]),
        argv=argv,
        timeout=table.seconds("timeout_seconds", 8.0),
        globs=table.globs("globs", EVERY_PATH, required=True),
        env=table.globs("env"),
        tools=table.words("tools"),
        inputs=table.words("inputs"),
        config=table.globs("config"),
        reads_diff=table.flag("reads_diff", argv[0] == "git" or not DIFF_CHECKS.isdisjoint(argv)),
        exclude=table.globs("exclude"),
        fixes=table.flag("fixes"),
        sufficient=table.flag("sufficient", True),
    )


def _lintlang(table: Table) -> list[Stage]:
    argv = table.words("argv", ("lintlang", "scan", "--format", "json", FILES))
    timeout, globs = table.seconds("timeout_seconds", 4.0), table.globs("trigger_globs")
    table.text("blocking_threshold", "MEDIUM")
    if not table.flag("enabled"):
        return []
    if not argv:
        raise table.wrong("argv", "a non-empty list of strings")
    return [Stage("lintlang", argv, timeout, globs, role="lintlang")]


def _adapter(table: Table) -> Stage | None:
    name, argv = table.text("name", "native"), table.words("argv")
    minimum, timeout = table.text("minimum_version", ""), table.seconds("timeout_seconds", 600.0)
    if not table.flag("enabled"):
        return None
    if name not in ADAPTER_FLOORS:
        raise table.wrong("name", "'pygate' or 'quick-gate'")
    if not argv:
        raise table.wrong("argv", "a non-empty list of strings")
    tools = ("ruff", "pyright", "pytest") if name == "pygate" else ("node", "npm")
    return Stage(name, argv, timeout, tools=tools, role="adapter", options=(minimum,))


def _review(table: Table) -> Review:
    default = Review()
    if table.text("provider", "coderabbit") != "coderabbit":
        raise table.wrong(
            "provider", "'coderabbit', the output contract; review.argv is the program"
        )
    return Review(
        argv=table.words("argv", default.argv, required=True),
        timeout=table.seconds("timeout_seconds", default.timeout),
        severities=table.words("material_severities", default.severities),
        categories=table.words("material_categories", default.categories),
        fallback_argv=table.words("fallback_argv"),
        fallback_model=table.text("fallback_model", default.fallback_model),
    )


def search_path(profile: Profile, *checkouts: str) -> str:
    """`PATH` with `gate.path` in front, each folder from the first checkout that has it."""
    found = (
        next(filter(os.path.isdir, (os.path.join(root, folder) for root in checkouts)), None)
        for folder in profile.path
    )
    return os.pathsep.join([*filter(None, found), os.environ.get("PATH", os.defpath)])
