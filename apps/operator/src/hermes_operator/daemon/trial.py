"""Tokens in files, so that the daemon can be tried without an authorization server."""

from __future__ import annotations

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

import attrs

from hermes_evidence import ConfigurationError, OperationalError
from hermes_operator.issuer import running_issuer
from hermes_operator.model.records import AGENT_SCOPES, Scope
from hermes_operator.settings import Settings
from hermes_operator.urls import is_loopback

TENANT = "trial"
_LIFETIME_S = 30 * 86_400


@contextlib.contextmanager
def on_trial(settings: Settings, folder: Path) -> Iterator[Settings]:
    """The settings, with an issuer of their own. Token files that exist stay valid."""
    what = "cannot use --trial-tokens"
    if settings.introspection:
        raise ConfigurationError(what, "the file has `introspection`", fix="use one of the two")
    if not is_loopback(settings.host):
        raise ConfigurationError(what, "`host` is not loopback", fix="set `introspection`")
    own_scopes = [each.scope for each in settings.capabilities.values() if each.scope]
    asks = [scope for scope in Scope if scope is not Scope.APPROVE]
    holders: dict[str, tuple[str, list[str]]] = {
        "requester": ("trial:requester", [*asks, *own_scopes]),
        "approver": ("trial:approver", [Scope.READ, Scope.WRITE, Scope.APPROVE]),
    }
    for name, endpoint in settings.endpoints.items():
        if endpoint.tenant != TENANT:
            why = f"the endpoint {name} belongs to {endpoint.tenant}"
            raise ConfigurationError(what, why, fix=f"write `tenant: {TENANT}`")
        holders[f"agent-{name}"] = (endpoint.principal, [*AGENT_SCOPES, *own_scopes])
    with running_issuer() as issuer:
        for name, (subject, scopes) in holders.items():
            token = _token_in(folder / name)
            issuer.issue(subject, TENANT, scopes, token=token, lifetime_s=_LIFETIME_S)
        yield attrs.evolve(settings, introspection=issuer.settings)


def _token_in(path: Path) -> str:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+") as file:
            if not (token := file.read().strip()):
                print(token := secrets.token_urlsafe(), file=file)
    except OSError as error:
        raise OperationalError(f"cannot write {path}", error.strerror or str(error)) from None
    return token
