"""Rust and Go. Their commands are fronts that stay the same while the compiler behind changes."""

# ruff: noqa: PTH111, PTH118, PTH120 - pathlib is slow.
import os
import re
from collections.abc import Sequence

from hermes_gate.engine.git import Repository, split_names
from hermes_gate.environments.files import folders_above, start_of
from hermes_gate.environments.surroundings import Surroundings

RUST_VARIABLES = ("RUSTFLAGS", "RUSTDOCFLAGS", "RUSTC*", "CARGO_BUILD_*", "CARGO_ENCODED_*", "CC")
GO_SETTINGS = ("GOVERSION", "GOOS", "GOARCH", "GOFLAGS", "GOEXPERIMENT", "CGO_ENABLED", "CC")
GO_VARIABLES = (*GO_SETTINGS, "GOWORK", "CGO_*")


def rust_version(repo: Repository, surroundings: Surroundings, words: Sequence[str]) -> str | None:
    toolchain = [word for word in words[:1] if word.startswith("+")]
    return surroundings.ask(repo, "rustc", *toolchain, "-vV")


def go_version(repo: Repository, surroundings: Surroundings) -> str | None:
    return surroundings.ask(repo, "go", "env", *GO_SETTINGS)


def rust_inputs(repo: Repository, surroundings: Surroundings) -> list[str]:
    home = surroundings.locators.get("CARGO_HOME") or os.path.expanduser("~/.cargo")
    folders = (home, *(os.path.join(folder, ".cargo") for folder in folders_above(repo.root)))
    settings = [f"{folder}/config.toml" for folder in folders]
    return settings + _outside_modules(repo, ("*Cargo.toml",), r"""path\s*=\s*["']([./][^"']*)""")


def go_inputs(repo: Repository) -> list[str]:
    workspaces = [os.path.join(folder, "go.work") for folder in folders_above(repo.root)]
    return workspaces + _outside_modules(repo, ("*go.mod", "go.work"), r"\s((?:\.\.)?/[^/\s]\S*)")


def _outside_modules(repo: Repository, manifests: tuple[str, ...], pattern: str) -> list[str]:
    """Dependencies that are named by a path outside the repository."""
    paths = (
        os.path.join(repo.root, p) for p in split_names(repo.run("ls-files", "-z", *manifests))
    )
    named = (
        os.path.normpath(os.path.join(os.path.dirname(path), target))
        for path in paths
        for target in re.findall(pattern, re.sub(r"(?m)(#|//).*", "", start_of(path)))
    )
    return sorted(
        {path for path in named if os.path.commonpath((path, repo.root)) not in (path, repo.root)}
    )
