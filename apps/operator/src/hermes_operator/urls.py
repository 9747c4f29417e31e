"""Where a credential may travel, and how a caller's text gets into a URL."""

from __future__ import annotations

import ipaddress
import string
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlsplit

from hermes_operator.model.refusals import Refusal


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def on_loopback(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname)


def url_problem(url: str, *, private: bool = False) -> str | None:
    """Why this is no HTTP address, or, if `private`, none that a token may be sent to."""
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError as error:
        return f"it is not a URL: {error}"
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return "it must start with http:// or https:// and name a host"
    if private and parts.scheme == "http" and not on_loopback(url):
        return "tokens travel over plain HTTP only on loopback; use https://"
    return None


def placeholders(template: str) -> list[str]:
    return [name for _, name, _, _ in string.Formatter().parse(template) if name is not None]


def fill(template: str, values: Mapping[str, Any]) -> str:
    """Each value stays within one path segment."""
    quoted = {name: quote(str(values[name]), safe="") for name in placeholders(template)}
    for name, segment in quoted.items():
        if segment in ("", ".", ".."):
            raise Refusal("invalid_input", f"$.{name}: {segment!r} cannot be part of a path")
    return template.format_map(quoted)
