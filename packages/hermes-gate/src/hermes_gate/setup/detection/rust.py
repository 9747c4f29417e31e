"""Rust: Cargo's own commands, and Clippy where the project runs it."""

import posixpath
from collections.abc import Iterator

from hermes_gate.setup.detection.project import Check, Findings, Project, below, named, stage

SOURCES = ("**/*.rs", "**/Cargo.toml", "Cargo.lock")


def find(project: Project) -> Findings:
    checks = [c for folder in project.folders_with("Cargo.toml") for c in _checks(project, folder)]
    # GitHub's runners have rustup, which follows the project's rust-toolchain file.
    install = "(rustup show active-toolchain || rustup toolchain install)"
    steps = [{"run": f"{install} && rustup component add rustfmt clippy"}]
    return Findings(checks, steps * bool(checks))


def _checks(project: Project, folder: str) -> Iterator[Check]:
    manifest, language = posixpath.join(folder, "Cargo.toml"), named("Rust", folder)
    place = ("--manifest-path", manifest) if folder else ()
    every = ("--workspace",) * ("workspace" in project.toml(manifest))
    locked = ("--locked",) * bool(project.first(posixpath.join(folder, "Cargo.lock")))
    options, globs = (*place, *every, *locked), below(folder, SOURCES)

    def cargo(name: str, source: str, command: str, *words: str) -> Check:
        declared = stage(named(name, folder), "cargo", command, *options, *words, globs=globs)
        return Check(declared, source, language)

    asked = project.first("rustfmt.toml", ".rustfmt.toml") or project.runs("rustfmt|cargo.* fmt")
    words = ("cargo", "fmt", *place, "--all")
    formats = stage(named("cargo-fmt", folder), *words, globs=globs[:1], fixes=True)
    yield Check(formats, asked or manifest, language, tool="fmt", guards=False, guessed=not asked)
    if source := project.runs("clippy") or project.first("clippy.toml", ".clippy.toml"):
        strict = ("--", "-D", "warnings") * bool(project.runs("(-D ?|--deny[ =])warnings"))
        yield cargo("cargo-clippy", source, "clippy", *strict)._replace(tool="clippy")
    with_tests = cargo("cargo-check-all", manifest, "check", "--all-targets")
    yield with_tests._replace(full=False, guessed=True)
    yield cargo("cargo-check", manifest, "check")._replace(fallback=True, stays=True)
    yield cargo("cargo-test", manifest, "test")._replace(fast=False)
