"""From what the user typed to a policy that can be built again in any process."""

from __future__ import annotations

import contextlib
import copy
import functools
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import attrs
from attrs import frozen

from hermes_evidence._kit import documents, user_code
from hermes_evidence._kit.errors import ConfigurationError, suggest
from hermes_evidence._kit.plugins import installed, source_digest
from hermes_evidence._kit.user_code import Code, CodeIdentity, InMemoryCode, PinnedCode, Started
from hermes_evidence._kit.user_code.places import is_hermes
from hermes_sim.policies.external.command import Command, load_command
from hermes_sim.policies.external.controller import Controller, External
from hermes_sim.policies.external.fmu import load_fmu
from hermes_sim.policies.interface import Policy
from hermes_sim.trace.setup import PolicyIdentity

PolicyLike = str | type[Any]
ConfigLike = str | os.PathLike[str] | Mapping[str, Any] | None

_EXTERNAL = {"exec": load_command, "fmu": load_fmu}


@frozen
class PolicySpec:
    """It can be pickled, unless its code is in memory. A bare class is one of Hermes's own.

    `native_simulator` is the one whose inner state an installed policy reads.
    """

    identity: PolicyIdentity
    code: Code | External | type[Any]
    native_simulator: str | None = None

    @contextlib.contextmanager
    def started(self, seed: int) -> Iterator[tuple[Callable[[], Policy], Started]]:
        """What makes the policy of one run, with nothing left from any other."""
        code = self.code
        if isinstance(code, PinnedCode | InMemoryCode):
            with user_code.started([code], seed, timed=True) as start:
                yield start.classes[0], start
        else:
            yield (
                functools.partial(Controller, code) if isinstance(code, External) else code,
                Started(),
            )

    @property
    def private_words(self) -> list[str]:
        """A program's arguments as they were typed. They decide a resume, and are never sealed."""
        arguments = self.code.arguments if isinstance(self.code, Command) else ()
        return [argument.value for argument in arguments]

    def for_workers(self) -> PolicySpec | None:
        """None for a class that no other process can load as it is here."""
        if not isinstance(self.code, InMemoryCode):
            return self
        twin = user_code.twin_on_disk(self.code)
        return attrs.evolve(self, code=twin) if twin else None

    def config(self, factory: object) -> Any:
        """A fresh copy for one run."""
        cls, plain = _config_class(factory), self.identity.config
        return copy.deepcopy(plain) if cls is None else documents.structure(plain, cls)


class _Declared(NamedTuple):
    config: dict[str, Any]
    version: int
    native_simulator: str | None


def _config_class(factory: object) -> type[Any] | None:
    cls = getattr(factory, "Config", None)
    return cls if isinstance(cls, type) and attrs.has(cls) else None


def load_policy(policy: PolicyLike, config: ConfigLike = None) -> PolicySpec:
    """`policy` is a class, or text: an installed policy's name, `file.py:Class`, `module:Class`,
    `exec:COMMAND` or `fmu:FILE`.
    """
    document = config_document(config, "policy")
    if not isinstance(policy, str):
        return _from_class(policy, document)
    scheme, colon, target = policy.partition(":")
    if not colon:
        return _from_entry_point(policy, document)
    if scheme.lower() in _EXTERNAL:
        external = _EXTERNAL[scheme.lower()](target, document)
        identity = _identity(external.name, external.identity, external.settings.stored())
        return PolicySpec(identity, external)
    code, declared = _pin(policy, document)
    return PolicySpec(_identity(code.name, code.identity, declared.config), code)


def _identity(name: str, code: CodeIdentity, config: dict[str, Any]) -> PolicyIdentity:
    return PolicyIdentity(name=name, config=config, **attrs.asdict(code))


def _pin(reference: str, document: documents.Document) -> tuple[PinnedCode, _Declared]:
    sent = attrs.evolve(document, lines=functools.partial(dict, document.lines()))
    inspect = functools.partial(_inspect, reference, sent)
    return user_code.pin(reference, inspect, document.data)


def _from_class(cls: type[Any], document: documents.Document) -> PolicySpec:
    module = getattr(cls, "__module__", "")
    name = f"{module}:{getattr(cls, '__qualname__', cls)}"
    config = _inspect(name, document, cls).config
    if is_hermes(module):
        digest = source_digest(sys.modules.get(module))
        return PolicySpec(PolicyIdentity(name=name, sha256=digest, config=config), cls)
    held = user_code.hold(cls)
    return PolicySpec(_identity(name, held.identity, config), held)


def _from_entry_point(given: str, document: documents.Document) -> PolicySpec:
    points, name = installed("policies"), given.lower()
    if name not in points:
        fix = f"{suggest(name, points)}; or write file.py:Class, exec:COMMAND or fmu:FILE"
        raise ConfigurationError(f"cannot use the policy {given}", "it is not installed", fix=fix)
    point = points[name]
    if is_hermes(point.module):
        code = point.load()
        declared, files = _inspect(name, document, code), CodeIdentity()
    else:
        code, declared = _pin(f"{point.module}:{point.attr}", document)
        files = code.identity
    identity = attrs.evolve(_identity(name, files, declared.config), version=declared.version)
    return PolicySpec(identity, code, declared.native_simulator)


def _inspect(name: str, document: documents.Document, cls: Any) -> _Declared:
    if not isinstance(cls, type) or not all(hasattr(cls, m) for m in ("reset", "act")):
        why = "it is not a class with reset(context) and act(observation)"
        fix = "add what is missing" if isinstance(cls, type) else "pass a class, not an instance"
        raise ConfigurationError(f"cannot use the policy {name}", why, fix=fix)
    config = documents.to_plain(documents.structure(document, _config_class(cls) or dict[str, Any]))
    return _Declared(config, getattr(cls, "version", 1), getattr(cls, "native_simulator", None))


def config_document(config: ConfigLike, owner: str) -> documents.Document:
    if config is None or isinstance(config, Mapping):
        return documents.Document(dict(config or {}), f"the {owner}'s configuration")
    return documents.read_document(config)
