"""JavaScript and TypeScript: the project's own scripts, under its own package manager."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from hermes_gate.engine.profile import FILES
from hermes_gate.setup.detection.project import (
    Check,
    Findings,
    Project,
    below,
    named,
    stage,
    table,
)

PLAIN = ("**/*.js", "**/*.mjs", "**/*.cjs")
TYPED = ("**/*.ts", "**/*.tsx", "**/*.mts", "**/*.cts")
SOURCES = (*PLAIN, *TYPED, "**/*.jsx", "**/*.vue", "**/*.svelte", "**/*.astro")
LINTED = (*SOURCES, "**/*.json", "**/*.css", "**/*.scss")
LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "pnpm-workspace.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
# Of each list, the first script that the project has is taken.
FAST_SCRIPTS = (
    ("lint", "test:lint", "lint:js", "lint:check", "eslint"),
    ("typecheck", "type-check", "check-types", "test:types", "lint:types", "check:types"),
)
FULL_SCRIPTS = (("format:check", "prettier:check", "fmt:check"), ("test",), ("build",))
REWRITES = r"--fix\b|--write\b|--apply\b|prettier\b.* -w\b"
NO_TESTS_YET = "no test specified"  # The script that `npm init` writes.
PARSE = 'failed=0; for file do node --check "$file" || failed=1; done; exit $failed'
PRETTIER_SETTINGS = (".prettierrc*", "prettier.config.*")


def find(project: Project) -> Findings:
    packages = [Package(project, folder) for folder in project.folders_with("package.json")]
    if not packages:
        return Findings([], [])
    pinned = project.first(".nvmrc", ".node-version")
    version = {"node-version-file": pinned} if pinned else {"node-version": "lts/*"}
    options = {**version, "package-manager-cache": False}
    return Findings(
        [check for package in packages for check in package.checks()],
        [{"uses": "actions/setup-node@v5", "with": options}, *(p.install_step() for p in packages)],
        tuple(package.path("node_modules/.bin") for package in packages),
    )


def manifest_of(project: Project, path: str) -> dict[str, Any]:
    try:
        return table(json.loads(project.text(path)))
    except (ValueError, RecursionError):
        return {}


class Package:
    def __init__(self, project: Project, folder: str) -> None:
        self._project, self.folder = project, folder
        self.source = self.path("package.json")
        self.manifest = manifest_of(project, self.source)
        self._pin = str(self.manifest.get("packageManager", ""))
        self._lock = next((name for name in LOCK_FILES if project.first(self.path(name))), "")
        pinned = self._pin.partition("@")[0]
        self.manager = (
            pinned if pinned in LOCK_FILES.values() else LOCK_FILES.get(self._lock, "npm")
        )
        is_classic = self._pin.startswith("yarn@1.") or not (self._pin or self._has(".yarnrc.yml"))
        self._is_modern_yarn = self.manager == "yarn" and not is_classic
        self._language = named("JavaScript", folder)

    def path(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    def _has(self, *patterns: str) -> str:
        return next(iter(self._project.matching(*below(self.folder, patterns))), "")

    def depends_on(self, name: str) -> bool:
        return any(name in table(self.manifest, key) for key in ("dependencies", "devDependencies"))

    @property
    def is_installed(self) -> bool:
        needs_any = self.manifest.get("dependencies") or self.manifest.get("devDependencies")
        places = (self._project.root / self.path(name) for name in ("node_modules", ".pnp.cjs"))
        return not needs_any or any(place.exists() for place in places)

    def command(self, tool: str) -> tuple[str, ...]:
        """Others put their tools in `node_modules/.bin`, which `gate.path` names."""
        return ("yarn", tool) if self._is_modern_yarn and not self.folder else (tool,)

    def _manager(self) -> tuple[str, ...]:
        option = {"npm": "--prefix", "pnpm": "--dir"}.get(self.manager, "--cwd")
        return (self.manager, option, self.folder) if self.folder else (self.manager,)

    def checks(self) -> Iterator[Check]:
        yield from self._formatter()
        for names in FAST_SCRIPTS:
            yield from self._script(names, fast=True)
        plain, typed = below(self.folder, PLAIN), below(self.folder, TYPED)
        if self.depends_on("typescript") and (settings := self._has("tsconfig.json")):
            words = [*self.command("tsc"), "--noEmit", "-p", settings]
            declared = stage(named("tsc", self.folder), *words, globs=typed)
            yield Check(declared, settings, self._language, tool="tsc", fallback=True, guessed=True)
        if len(self._project.matching(*plain)) >= len(self._project.matching(*typed)):
            parse = ("sh", "-c", PARSE, "sh", FILES)
            declared = stage(named("node-parse", self.folder), *parse, globs=plain)
            yield Check(declared, self.source, self._language, fallback=True, guessed=True)
        for others in FULL_SCRIPTS:
            yield from self._script(others, fast=False)

    def _formatter(self) -> Iterator[Check]:
        prettier = self._has(*PRETTIER_SETTINGS) or self.source * ("prettier" in self.manifest)
        biome = self._has("biome.json", "biome.jsonc")
        if prettier and self.depends_on("prettier"):
            tool, source, words = "prettier", prettier, ["--write", "--ignore-unknown"]
        elif biome and self.depends_on("@biomejs/biome"):
            tool, source, words = "biome", biome, ["format", "--write", "--no-errors-on-unmatched"]
        else:
            return
        argv, globs = (*self.command(tool), *words, FILES), below(self.folder, SOURCES)
        declared = stage(named(tool, self.folder), *argv, globs=globs, fixes=True)
        yield Check(declared, source, self._language, tool=tool, guards=False, guessed=True)

    def _script(self, names: tuple[str, ...], fast: bool) -> Iterator[Check]:
        for name in names:
            if not (commands := self._commands(name)):
                continue
            for label, argv, text in commands:
                keys: dict[str, Any] = {"globs": below(self.folder, LINTED)}
                keys["fixes"] = fast and bool(re.search(REWRITES, text))
                linter = re.fullmatch(r"(eslint|oxlint|biome|xo)\b[^&|;]*", text)
                declared = stage(named(label, self.folder), *argv, **keys)
                tool = linter[1] if linter else ""
                yield Check(declared, self.source, self._language, fast=fast, tool=tool)
            return

    def _commands(self, script: str) -> list[tuple[str, tuple[str, ...], str]]:
        """Scripts get no file names, since what they do with arguments cannot be known."""
        if text := _script_text(self.manifest, script):
            return [(script, (*self._manager(), "run", script), text)]
        members = {
            str(manifest.get("name")): text
            for manifest in self._members()
            if (text := _script_text(manifest, script))
        }
        if self.manager == "yarn" and not self._is_modern_yarn:
            return [
                (f"{script} {name}", (*self._manager(), "workspace", name, "run", script), text)
                for name, text in members.items()
            ]
        words = {
            "npm": ("run", script, "--workspaces", "--if-present"),
            "pnpm": ("--recursive", "run", script),
            "yarn": ("workspaces", "foreach", "--all", "run", script),
            "bun": ("run", "--filter", "*", script),
        }[self.manager]
        return [(script, (*self._manager(), *words), " && ".join(members.values()))] * bool(members)

    def _members(self) -> list[dict[str, Any]]:
        listed = self.manifest.get("workspaces")
        patterns = listed if isinstance(listed, list) else table(listed).get("packages", [])
        settings = self._project.text(self.path("pnpm-workspace.yaml"))
        patterns = [*patterns, *re.findall(r"""(?m)^\s*- ['"]?([^\s'"#]+)""", settings)]
        globs = (f"{posixpath.normpath(self.path(str(p)))}/package.json" for p in patterns)
        return [manifest_of(self._project, path) for path in self._project.matching(*globs)]

    def install_step(self) -> dict[str, Any]:
        locked = bool(self._lock) and self._lock != "pnpm-workspace.yaml"
        if self.manager == "npm":
            command = "npm ci" if locked else "npm install"
        else:
            frozen = " --immutable" if self._is_modern_yarn else " --frozen-lockfile"
            command = f"{self._bootstrap()} && {self.manager} install{frozen * locked}"
        return {"run": f"cd {shlex.quote(self.folder)} && {command}" if self.folder else command}

    def _bootstrap(self) -> str:
        if self.manager != "bun" and (self._pin or self._is_modern_yarn):
            return "npm install --global --force corepack && corepack enable"
        lock = self._project.text(self.path("pnpm-lock.yaml"))
        old = re.match(r"lockfileVersion: '?([56])", lock)
        version = {"5": "@7", "6": "@8"}[old[1]] if old else ""
        return f"npm install --global {self.manager}{version}"


def _script_text(manifest: dict[str, Any], script: str) -> str:
    text = str(table(manifest, "scripts").get(script, ""))
    return "" if NO_TESTS_YET in text else text
