"""Ask the authorization server about every token, every time (RFC 7662)."""

from __future__ import annotations

import hashlib
import logging
import math
import time
from typing import Any
from urllib.parse import quote

import httpx2

from hermes_operator.model.records import Principal
from hermes_operator.model.refusals import Refusal
from hermes_operator.settings import Introspection, expand
from hermes_operator.urls import on_loopback

log = logging.getLogger(__name__)
_REMEMBERED = 10_000
_MAX_TOKEN_CHARACTERS = 16_384
# Servers differ in where they say what a token is for.
_KIND_CLAIMS = ("token_type", "token_use", "token_usage", "typ")
_ACCESS_KINDS = {"bearer", "access", "access_token", "jwt", "at+jwt", "application/at+jwt"}


class Introspector:
    def __init__(self, settings: Introspection) -> None:
        self._settings = settings
        # RFC 6749, section 2.3.1: both parts are URL-encoded first.
        secret = quote(expand(settings.client_secret), safe="")
        self._http = httpx2.AsyncClient(
            auth=(quote(settings.client_id, safe=""), secret),
            timeout=settings.timeout_s,
            trust_env=not on_loopback(settings.url),
        )
        # The server says only "inactive". Knowing when a token was to expire tells us why; this
        # never lets a token in.
        self._expiries: dict[bytes, float] = {}

    async def close(self) -> None:
        await self._http.aclose()

    async def authenticate(self, authorization: str | None) -> Principal:
        scheme, _, token = (authorization or "").partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise Refusal("token_missing", "send a bearer token")
        claims = await self._introspect(token) if len(token) <= _MAX_TOKEN_CHARACTERS else {}
        key = hashlib.sha256(token.encode()).digest()
        if claims.get("active") is not True:
            if key not in self._expiries:
                raise Refusal("token_inactive", "the token is unknown, expired or revoked")
            if self._expiries[key] <= time.time():
                raise Refusal("token_expired", "the token has expired")
            raise Refusal("token_revoked", "the token was withdrawn before its expiry")
        principal = principal_of(claims, self._settings, time.time())
        self._expiries[key] = principal.expires_at
        if len(self._expiries) > _REMEMBERED:
            del self._expiries[next(iter(self._expiries))]
        return principal

    async def _introspect(self, token: str) -> dict[str, Any]:
        url, form = self._settings.url, {"token": token, "token_type_hint": "access_token"}
        try:
            try:
                response = await self._http.post(url, data=form)
            except (httpx2.RemoteProtocolError, httpx2.ReadError):  # It closed an idle connection.
                response = await self._http.post(url, data=form)
            claims = response.raise_for_status().json()
            if not (isinstance(claims, dict) and isinstance(claims.get("active"), bool)):
                raise ValueError("the answer does not say whether the token is active")
        except (httpx2.HTTPError, ValueError) as error:
            log.warning("introspection failed: %r", error)
            raise Refusal("introspection_failed", "the token could not be checked") from None
        return claims


def principal_of(claims: dict[str, Any], settings: Introspection, now: float) -> Principal:
    _require_bearer_access_token(claims)
    # RFC 7662 makes `iss` optional, and the server that answered is the configured one.
    if claims.get("iss") not in (None, settings.issuer):
        raise Refusal("wrong_issuer", "the token is from another issuer")
    audience = claims.get("aud")
    if settings.audience not in (audience if isinstance(audience, list) else [audience]):
        raise Refusal("wrong_audience", "the token is meant for another service")
    expires_at, not_before = claims.get("exp"), claims.get("nbf", 0)
    if not (_is_time(expires_at) and _is_time(not_before)):
        raise Refusal("token_incomplete", "the token has no usable 'exp' or 'nbf'")
    if claims["exp"] <= now:
        raise Refusal("token_expired", "the token has expired")
    if not_before > now + 60:  # A token that was just issued, by a clock that runs ahead.
        raise Refusal("token_inactive", "the token is not valid yet")
    scope = claims.get("scope")
    return Principal(
        subject=_name(claims, "sub", None),
        tenant=_name(claims, settings.tenant_claim, settings.default_tenant),
        issuer=settings.issuer,
        scopes=tuple(scope.split()) if isinstance(scope, str) else (),
        expires_at=float(claims["exp"]),
    )


def _require_bearer_access_token(claims: dict[str, Any]) -> None:
    """A server may answer for any kind of token, whatever the hint (RFC 7662, section 2.1)."""
    kinds = {str(claims[c]).lower().rpartition(":")[2] for c in _KIND_CLAIMS if claims.get(c)}
    if claims.get("cnf") or kinds & {"dpop", "pop"}:
        raise Refusal("token_bound", "the token is bound to a key, so it is not valid as a bearer")
    if not kinds <= _ACCESS_KINDS:
        raise Refusal("wrong_token_type", "the token is not an access token")


def _is_time(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


def _name(claims: dict[str, Any], claim: str, default: str | None) -> str:
    value = claims.get(claim, default)
    if not (isinstance(value, str) and 0 < len(value) <= 255 and value.isprintable()):
        raise Refusal("token_incomplete", f"the token has no usable '{claim}'")
    return value
