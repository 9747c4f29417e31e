"""Authlib's RFC 7662 endpoint over tokens held in memory. For trials and the campaign only."""

from __future__ import annotations

import contextlib
import secrets
import time
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl

from attrs import define
from authlib.oauth2.rfc6749 import AuthorizationServer, ClientMixin, OAuth2Request, TokenMixin
from authlib.oauth2.rfc6749.requests import BasicOAuth2Payload
from authlib.oauth2.rfc7662 import IntrospectionEndpoint

from hermes_operator.loopback import Reply, Request, json_reply, serving
from hermes_operator.settings import Introspection

_CLIENT_ID = "operator"
_NAME = "urn:hermes:trial-issuer"
_AUDIENCE = "urn:hermes:operator"


@define
class _Token(TokenMixin):
    claims: dict[str, Any]
    revoked: bool = False

    def is_expired(self) -> bool:
        return bool(self.claims["exp"] <= time.time())

    def is_revoked(self) -> bool:
        return self.revoked


@define
class _Daemon(ClientMixin):
    secret: str

    def check_client_secret(self, client_secret: str) -> bool:
        return secrets.compare_digest(self.secret.encode(), client_secret.encode())

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method == "client_secret_basic"


class _Form(OAuth2Request[Any, Any]):
    def __init__(self, request: Request) -> None:
        headers = {"Authorization": request.authorization}
        super().__init__(request.method, f"http://localhost{request.path}", headers=headers)
        self.payload = BasicOAuth2Payload(dict(parse_qsl(request.body.decode(errors="replace"))))

    @property
    def form(self) -> dict[str, str]:
        return dict(self.payload.data)


class _Endpoint(IntrospectionEndpoint[_Daemon, Any, _Token]):
    def __init__(self, tokens: dict[str, _Token]) -> None:
        super().__init__()
        self._tokens = tokens

    def query_token(self, token_string: str, token_type_hint: str) -> _Token | None:
        return self._tokens.get(token_string) if token_type_hint == "access_token" else None

    def check_permission(self, token: _Token, client: _Daemon, request: object) -> bool:
        return True

    def introspect_token(self, token: _Token) -> dict[str, Any]:
        return dict(token.claims)


class Issuer(AuthorizationServer[_Daemon, Any, Reply]):
    """Tokens are issued and revoked by calling it, and never over HTTP."""

    def __init__(self) -> None:
        super().__init__()
        self.origin = ""
        self._daemon = _Daemon(secrets.token_urlsafe())
        self._tokens: dict[str, _Token] = {}
        self.register_endpoint(_Endpoint(self._tokens))

    @property
    def settings(self) -> Introspection:
        return Introspection(
            url=f"{self.origin}/introspect",
            client_id=_CLIENT_ID,
            client_secret=self._daemon.secret,
            issuer=_NAME,
            audience=_AUDIENCE,
        )

    @property
    def secrets(self) -> list[str]:
        return [self._daemon.secret, *self._tokens]

    def issue(
        self,
        subject: str,
        tenant: str,
        scopes: Iterable[str],
        *,
        lifetime_s: float = 86_400,
        token: str | None = None,
        **claims: Any,
    ) -> str:
        token = token or secrets.token_urlsafe()
        own = {"iss": _NAME, "aud": _AUDIENCE, "exp": int(time.time() + lifetime_s)}
        who = {"sub": subject, "tenant": tenant, "scope": " ".join(scopes)}
        self._tokens[token] = _Token(own | who | claims)
        return token

    def revoke(self, token: str) -> None:
        self._tokens[token].revoked = True

    def answer(self, request: Request) -> Reply:
        reply = self.create_endpoint_response("introspection", request)
        assert reply is not None
        return reply

    def query_client(self, client_id: str) -> _Daemon | None:
        return self._daemon if client_id == _CLIENT_ID else None

    def create_oauth2_request(self, request: Request) -> _Form:
        return _Form(request)

    def handle_response(self, status: int | None, body: Any, headers: object) -> Reply:
        return json_reply(body, status or 200)


@contextlib.contextmanager
def running_issuer() -> Iterator[Issuer]:
    issuer = Issuer()
    with serving(issuer.answer) as issuer.origin:
        yield issuer
