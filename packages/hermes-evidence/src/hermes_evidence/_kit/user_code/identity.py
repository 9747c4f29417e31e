"""What tells one version of the user's code from another."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import frozen

from hermes_evidence._kit.errors import IncompatibleEvidenceError


@frozen(kw_only=True)
class CodeIdentity:
    """`sha256` is of the file that was named, and `imports` of each other file that it loads.

    `imports` is None in evidence that recorded only the first. `packages` are the versions of the
    installed packages that it imports. `in_memory_sha256` is of a class that was given as an
    object, with the values that it refers to.
    """

    sha256: str | None = None
    imports: dict[str, str] | None = None
    packages: dict[str, str] | None = None
    in_memory_sha256: str | None = None

    def require_complete(self, name: str, difference: str) -> None:
        """Another result speaks against a bundle only if the same code is known to have run."""
        if self.in_memory_sha256:
            gap = "was a class in memory, which may have differed from its file"
        elif self.imports is None and self.sha256:
            gap = "was recorded without the files and packages that it loaded"
        else:
            return
        raise IncompatibleEvidenceError(
            "cannot reproduce the bundle",
            f"{difference}; but {name} {gap}, so this may be other code",
            fix="run it anew, and keep the new bundle",
        )

    def differences(self, now: CodeIdentity) -> Iterator[str]:
        """How the files and packages of `now` differ from those that this one recorded."""
        if self.sha256 != now.sha256:
            yield f"its sha256 was {self.sha256}, and is {now.sha256}"
        if self.imports is None:
            return
        files, versions = now.imports or {}, now.packages or {}
        for name in {**self.imports, **files}:
            if name not in files or name not in self.imports:
                yield f"{name} is {'new' if name in files else 'missing'}"
            elif files[name] != self.imports[name]:
                yield f"{name} has changed"
        for name in {**(self.packages or {}), **versions}:
            then, today = ((side or {}).get(name, "absent") for side in (self.packages, versions))
            if then != today:
                yield f"{name} was {then}, and is {today}"
