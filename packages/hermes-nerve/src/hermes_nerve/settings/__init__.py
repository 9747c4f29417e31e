"""Nerve's settings. A misspelt one is an error, because it would otherwise quietly do nothing."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, TypeVar
from urllib.parse import urlsplit

from ..errors import NerveError
from ..text import suggestion
from .remote_host import RemoteHost

_Section = TypeVar("_Section")


def _within(default: float, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


def _one_of(default: str, *others: str) -> Any:
    return field(default=default, metadata={"choices": (default, *others)})


@dataclass(frozen=True)
class HostModel:
    timeout_seconds: float = _within(30.0, 0.01, 600)
    max_state_chars: int = _within(24_000, 500, 1_000_000)


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    model: str
    api_key_env: str
    timeout_seconds: float = _within(10.0, 0.01, 600)
    retries: int = _within(2, 0, 5)
    max_state_chars: int = _within(24_000, 500, 1_000_000)
    expected_model: str = ""
    allow_remote: bool = False

    @property
    def is_loopback(self) -> bool:
        name = urlsplit(self.base_url).hostname or ""
        try:
            return ipaddress.ip_address(name).is_loopback
        except ValueError:
            return name == "localhost"


@dataclass(frozen=True)
class Shadow:
    authority: str = _one_of("jev", "laya", "openjev", "host")
    second_opinion: str = _one_of("laya", "openjev", "jev", "host")


@dataclass(frozen=True)
class Settings:
    trajectory_mode: str = _one_of("advisory", "shadow", "enforced")
    backend: str = _one_of("none", "jev", "laya", "openjev", "shadow", "host")
    hook_deadline_seconds: float = _within(20.0, 0.01, 25)
    pass_env: tuple[str, ...] = ()
    login_shell: bool = True
    repeated_failures: int = _within(3, 2, 100)
    budget_scale: float = _within(1.0, 0.01, 100)
    extension_fraction: float = _within(0.25, 0, 1)
    supervisor_fraction: float = _within(0.03, 0, 1)
    cooldown_tokens: int = _within(8000, 0, 10_000_000)
    directive_confidence: float = _within(0.86, 0.5, 1)
    pass_probability: float = _within(0.9, 0.51, 1)
    jev: Endpoint = Endpoint("https://api.typesafe.ai", "jev-latest", "TYPESAFE_API_KEY")
    # Laya cuts the state at 1,024 tokens.
    laya: Endpoint = Endpoint(
        "http://127.0.0.1:8765",
        "convaiinnovations/laya-typed-decisions",
        "LAYA_API_KEY",
        timeout_seconds=5.0,
        max_state_chars=3000,
    )
    openjev: Endpoint = Endpoint("http://127.0.0.1:3000", "openjev", "OPENJEV_API_KEY")
    host: HostModel = HostModel()
    shadow: Shadow = Shadow()
    remote_default_host: str = ""
    remote_hosts: Mapping[str, RemoteHost] = field(default_factory=dict)

    @classmethod
    def from_mapping(cls, given: object) -> Settings:
        settings = _overlay(cls(), {} if given is None else given, "settings")
        backends = settings.backends
        if len(set(backends)) < len(backends):
            raise NerveError("Nerve settings.shadow: name two different backends.")
        for name in set(backends) - {"host"}:
            _check_address(name, getattr(settings, name))
        if settings.remote_default_host not in ("", *settings.remote_hosts):
            raise NerveError("Nerve settings.remote_default_host is not one of remote_hosts.")
        return settings

    @property
    def backends(self) -> tuple[str, ...]:
        """The backend that decides, then the one that is only logged."""
        if self.backend == "shadow":
            return self.shadow.authority, self.shadow.second_opinion
        return () if self.backend == "none" else (self.backend,)


def _overlay(defaults: _Section, given: object, where: str) -> _Section:
    if not isinstance(given, Mapping):
        raise NerveError(f"Nerve {where} must be a mapping of names to values.")
    section: Any = defaults
    known = {item.name: item for item in fields(section)}
    changes: dict[str, Any] = {}
    for name, value in given.items():
        if name not in known:
            raise NerveError(f"Nerve {where} has no {name!r}. {suggestion(name, known)}")
        default = getattr(section, name)
        if name == "remote_hosts" and value is not None:
            changes[name] = _remote_hosts(value, f"{where}.{name}")
        elif is_dataclass(default) and value is not None:
            changes[name] = _overlay(default, value, f"{where}.{name}")
        elif value is not None:
            changes[name] = _value(value, default, known[name].metadata, f"{where}.{name}")
    updated: _Section = replace(section, **changes)
    return updated


def _remote_hosts(given: object, where: str) -> dict[str, RemoteHost]:
    if not isinstance(given, Mapping):
        raise NerveError(f"Nerve {where} must be a mapping of aliases to hosts.")
    hosts = {}
    for alias, section in given.items():
        hosts[str(alias)] = _overlay(RemoteHost(), section, f"{where}.{alias}")
        hosts[str(alias)].check(f"Nerve {where}.{alias}")
    return hosts


def _value(value: Any, default: object, rules: Mapping[str, Any], where: str) -> Any:
    if "range" in rules:
        low, high = rules["range"]
        whole = isinstance(default, int)
        if type(value) in ((int,) if whole else (int, float)) and low <= value <= high:
            return value
        raise NerveError(f"Nerve {where} must be a {'whole ' * whole}number from {low} to {high}.")
    if "choices" in rules:
        if str(value).lower() in rules["choices"]:
            return str(value).lower()
        raise NerveError(
            f"Nerve {where} cannot be {value!r}. {suggestion(value, rules['choices'])}"
        )
    if isinstance(default, tuple):
        names = value.replace(",", " ").split() if isinstance(value, str) else value
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return tuple(names)
        raise NerveError(f"Nerve {where} must be a list of names.")
    if type(value) is not type(default):
        wanted = "true or false" if isinstance(default, bool) else "text"
        raise NerveError(f"Nerve {where} must be {wanted}.")
    return value


def _check_address(name: str, endpoint: Endpoint) -> None:
    where = f"Nerve settings.{name}"
    try:
        url = urlsplit(endpoint.base_url)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or url.username or url.query or url.fragment:
        raise NerveError(f"{where}.base_url must be an http(s) address with no login or query.")
    if not (endpoint.api_key_env.isidentifier() and endpoint.api_key_env.isupper()):
        raise NerveError(f"{where}.api_key_env must be the NAME of a variable, not the key.")
    if endpoint.is_loopback:
        return
    if url.scheme != "https":
        raise NerveError(f"{where}.base_url is on another machine: use https or an SSH tunnel.")
    if name != "jev" and not endpoint.allow_remote:
        raise NerveError(f"{where}.base_url is on another machine: set allow_remote to use it.")
