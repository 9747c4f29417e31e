"""The daemon's configuration file."""

from __future__ import annotations

import os
import re
from typing import Any, Literal
from urllib.parse import urlsplit

from attrs import field, frozen
from jsonschema import Draft202012Validator, SchemaError

from hermes_evidence import ConfigurationError
from hermes_evidence._kit.documents import FieldError, limits
from hermes_evidence._kit.errors import suggest
from hermes_operator.model.operations import OPERATIONS, PREFIX
from hermes_operator.urls import placeholders, url_problem

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}")


def expand(text: str) -> str:
    """Put environment variables in place of `${NAME}`, so that the file holds no secret."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            why = f"the environment variable {match[1]} is not set"
            raise ConfigurationError("cannot read a secret", why, fix=f"export {match[1]}")
        return os.environ[match[1]].strip()

    return re.sub(r"\$\{(\w+)\}", value, text)


def _require_url(url: str, *, private: bool = False) -> None:
    if why := url_problem(url, private=private):
        raise FieldError(why, "url")


def _require_among(names: tuple[str, ...], known: Any, why: str, *path: str) -> None:
    for index, name in enumerate(names):
        if name not in known:
            raise FieldError(why, *path, index, fix=suggest(name, known))


@frozen(kw_only=True)
class Introspection:
    url: str
    client_id: str
    client_secret: str = field(repr=False)
    issuer: str
    audience: str
    tenant_claim: str = "tenant"
    default_tenant: str | None = None
    timeout_s: float = field(default=10.0, validator=limits(gt=0))

    def __attrs_post_init__(self) -> None:
        _require_url(self.url, private=True)


@frozen(kw_only=True)
class CapabilitySettings:
    description: str
    input_schema: dict[str, Any]
    output_schema: dict[str, Any]
    read_only: bool = False
    approval: bool | None = None
    scope: str | None = None
    tenants: tuple[str, ...] | None = None
    timeout_s: float = field(default=30.0, validator=limits(gt=0))

    def __attrs_post_init__(self) -> None:
        for name in ("input_schema", "output_schema"):
            try:
                Draft202012Validator.check_schema(getattr(self, name))
            except SchemaError as error:
                why = f"not a JSON Schema: {error.message[:200]}"
                raise FieldError(why, name, *error.absolute_path) from None


@frozen(kw_only=True)
class SqlSettings(CapabilitySettings):
    type: Literal["sql"] = "sql"
    database: str = field(repr=False)
    statement: str
    max_rows: int = field(default=1000, validator=limits(ge=1))


@frozen(kw_only=True)
class HttpSettings(CapabilitySettings):
    type: Literal["http"] = "http"
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    url: str
    headers: dict[str, str] = field(factory=dict, repr=False)

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        _require_url(self.url)
        if "{" in urlsplit(self.url).netloc:
            raise FieldError("a caller must not choose the host", "url", fix="write it out")
        if "${" in self.url:
            raise FieldError("a URL takes no ${NAME}", "url", fix="put secrets in headers")
        try:
            names = placeholders(self.url)
        except ValueError:
            raise FieldError("a brace has no partner", "url") from None
        for name in names:
            if name not in self.input_schema.get("required", ()):
                fix = "list it under input_schema.required"
                raise FieldError(f"{{{name}}} is not a required input", "url", fix=fix)


@frozen(kw_only=True)
class PythonSettings(CapabilitySettings):
    type: Literal["python"] = "python"
    entry_point: str


@frozen(kw_only=True)
class Delegation:
    """Off until it lists capabilities."""

    capabilities: tuple[str, ...] = ()
    without_approval: tuple[str, ...] = ()

    def __attrs_post_init__(self) -> None:
        why = "it is not among the delegated capabilities"
        _require_among(self.without_approval, self.capabilities, why, "without_approval")


@frozen(kw_only=True)
class Endpoint:
    """One Hermes Agent. `principal` is the subject of the token that its MCP client sends."""

    url: str
    api_key: str = field(repr=False)
    principal: str
    tenant: str
    capabilities: tuple[str, ...] = ()
    delegation: Delegation = field(factory=Delegation)
    without_approval: tuple[str, ...] = ()
    timeout_s: float = field(default=900.0, validator=limits(gt=0))
    cancel_grace_s: float = field(default=15.0, validator=limits(gt=0))
    max_calls: int = field(default=100, validator=limits(ge=1))

    def __attrs_post_init__(self) -> None:
        _require_url(self.url)
        why = "there is no such operation"
        _require_among(self.without_approval, OPERATIONS, why, "without_approval")


@frozen(kw_only=True)
class Settings:
    kind: Literal["hermes.operator"] = "hermes.operator"
    schema_version: Literal[1] = 1
    host: str = "127.0.0.1"
    port: int = field(default=8750, validator=limits(ge=1, le=65535))
    database: str = field(default="sqlite:///operator.db", repr=False)
    nats: str | None = field(default=None, repr=False)
    introspection: Introspection | None = None
    capabilities: dict[str, SqlSettings | HttpSettings | PythonSettings] = field(factory=dict)
    endpoints: dict[str, Endpoint] = field(factory=dict)
    workers: int = field(default=8, validator=limits(ge=1, le=256))
    lease_s: float = field(default=60.0, validator=limits(ge=1))
    poll_s: float = field(default=1.0, validator=limits(ge=0.05))
    approval_ttl_s: float = field(default=86_400.0, validator=limits(gt=0))

    def __attrs_post_init__(self) -> None:
        for group in ("capabilities", "endpoints"):
            for name in getattr(self, group):
                if not _NAME.fullmatch(name) or name.startswith(PREFIX):
                    fix = f"use up to 128 letters, digits and _.:- and do not start with {PREFIX}"
                    raise FieldError("this name is not allowed", group, name, fix=fix)
        owners: dict[str, str] = {}
        for name, endpoint in self.endpoints.items():
            at, why = ("endpoints", name), "there is no such capability"
            _require_among(endpoint.capabilities, self.capabilities, why, *at, "capabilities")
            delegated = endpoint.delegation.capabilities
            _require_among(delegated, self.capabilities, why, *at, "delegation", "capabilities")
            if (owner := owners.setdefault(endpoint.principal, name)) != name:
                why, fix = f"{owner} has the same principal", "give each agent its own"
                raise FieldError(why, *at, "principal", fix=fix)
