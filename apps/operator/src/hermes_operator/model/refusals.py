"""Every no has a name, which programs can rely on, and a sentence for people."""

from __future__ import annotations

from hermes_evidence import OperationalError

_HTTP_STATUS = {
    "token_missing": 401,
    "token_inactive": 401,
    "token_expired": 401,
    "token_revoked": 401,
    "token_incomplete": 401,
    "token_bound": 401,
    "wrong_token_type": 401,
    "wrong_issuer": 401,
    "wrong_audience": 401,
    "invalid_input": 400,
    "too_large": 413,
    "unknown_tool": 404,
    "unknown_capability": 404,
    "unknown_endpoint": 404,
    "action_not_found": 404,
    "approval_not_found": 404,
    "idempotency_conflict": 409,
    "approval_already_decided": 409,
    "approval_closed": 409,
    "policy_mismatch": 409,
    "policy_changed": 409,
    "introspection_failed": 503,
    "store_unavailable": 503,
}


class Refusal(OperationalError):
    """The daemon's no. A Python capability raises one to fail with a reason that callers see.

    Args:
        code: A name that programs can rely on.
        message: A sentence for people.
    """

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    @property
    def http_status(self) -> int:
        return _HTTP_STATUS.get(self.code, 403)

    def to_dict(self) -> dict[str, dict[str, str]]:
        return {"refused": {"code": self.code, "message": self.message}}


class OutcomeUnknown(Refusal):
    """The work may have taken effect, so it is neither called failed nor tried again."""


class Cancelled(Refusal):
    def __init__(self, message: str = "it was cancelled on request") -> None:
        super().__init__("cancelled", message)
