"""From what the user typed to a policy that can be built again in any process."""

from __future__ import annotations

import copy
import functools
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs
from attrs import field, frozen

from hermes_evidence import documents
from hermes_evidence.errors import ConfigurationError, suggest
from hermes_evidence.plugins import installed, load_user_code, source_digest
from hermes_sim.policies.external.command import load_command
from hermes_sim.policies.external.controller import Controller, External
from hermes_sim.policies.external.fmu import load_fmu
from hermes_sim.policies.interface import Policy
from hermes_sim.runs.context import PolicyIdentity

PolicyLike = str | type[Any]
ConfigLike = str | os.PathLike[str] | Mapping[str, Any] | None

_EXTERNAL = {"exec": load_command, "fmu": load_fmu}


@frozen
class PolicySpec:
    """It can be pickled. `source` is a policy file's bytes, so that workers need no shared disk."""

    identity: PolicyIdentity
    reference: PolicyLike | External
    source: bytes | None = field(default=None, repr=False)

    @property
    def factory(self) -> Callable[[], Policy]:
        reference = self.reference
        if isinstance(reference, External):
            return functools.partial(Controller, reference)
        cls: Callable[[], Policy] = (
            _resolve(reference, self.source)[0] if isinstance(reference, str) else reference
        )
        return cls

    @property
    def native_simulator(self) -> str | None:
        """The simulator whose inner state an installed policy reads instead of the observation."""
        return getattr(self.factory, "native_simulator", None) if self.identity.version else None

    @property
    def portable(self) -> bool:
        """Whether another process can load it. A class defined in a notebook or function is not."""
        cls = self.reference
        return isinstance(cls, str | External) or (
            cls.__module__ != "__main__" and "<" not in cls.__qualname__
        )

    def config(self) -> Any:
        """A fresh copy for one run."""
        cls, plain = _config_class(self.factory), self.identity.config
        return copy.deepcopy(plain) if cls is None else documents.structure(plain, cls)


def _config_class(factory: object) -> type[Any] | None:
    cls = getattr(factory, "Config", None)
    return cls if isinstance(cls, type) and attrs.has(cls) else None


def load_policy(policy: PolicyLike, config: ConfigLike = None) -> PolicySpec:
    """`policy` is a class, or text: an installed policy's name, `file.py:Class`, `module:Class`,
    `exec:COMMAND` or `fmu:FILE`.
    """
    source = None
    if isinstance(policy, str):
        scheme, colon, target = policy.partition(":")
        if colon and scheme.lower() in _EXTERNAL:
            external = _EXTERNAL[scheme.lower()](target, _document(config))
            stored = external.settings.stored()
            identity = PolicyIdentity(name=external.name, sha256=external.sha256, config=stored)
            return PolicySpec(identity, external)
        file = policy.rpartition(":")[0]
        if file.lower().endswith(".py"):
            source = documents.read_file(file)
            policy = f"{Path(file).absolute()}:{policy.rpartition(':')[2]}"
        factory, identity = _resolve(policy, source)
    else:
        module = sys.modules.get(getattr(policy, "__module__", ""))
        name = f"{getattr(module, '__name__', '')}:{getattr(policy, '__qualname__', policy)}"
        factory, identity = policy, PolicyIdentity(name=name, sha256=source_digest(module))
    if not isinstance(factory, type) or not all(hasattr(factory, m) for m in ("reset", "act")):
        why = "it is not a class with reset(context) and act(observation)"
        raise ConfigurationError(
            f"cannot use the policy {identity.name}", why, fix="add what is missing"
        )
    return PolicySpec(attrs.evolve(identity, config=_read_config(factory, config)), policy, source)


def _resolve(reference: str, source: bytes | None) -> tuple[Any, PolicyIdentity]:
    if ":" in reference:
        code = _load_file(reference, source) if source is not None else load_user_code(reference)
        return code.target, PolicyIdentity(name=code.name, sha256=code.sha256)
    points, name = installed("policies"), reference.lower()
    if name not in points:
        fix = f"{suggest(name, points)}; or write file.py:Class, exec:COMMAND or fmu:FILE"
        raise ConfigurationError(
            f"cannot use the policy {reference}", "it is not installed", fix=fix
        )
    cls = points[name].load()
    return cls, PolicyIdentity(name=name, version=getattr(cls, "version", 1))


_load_file = functools.lru_cache(maxsize=16)(load_user_code)


def _document(config: ConfigLike) -> documents.Document:
    if config is None or isinstance(config, Mapping):
        return documents.Document(dict(config or {}), "the policy's configuration")
    return documents.read_document(config)


def _read_config(factory: Any, config: ConfigLike) -> dict[str, Any]:
    document = _document(config)
    if cls := _config_class(factory):
        plain: dict[str, Any] = documents.to_plain(documents.structure(document, cls))
        return plain
    return documents.structure(document, dict[str, Any])
