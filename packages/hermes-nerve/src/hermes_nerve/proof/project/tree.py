"""A project's files at one moment, read as text and as settings."""

from __future__ import annotations

import configparser
import json
import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from ...errors import Unprovable


@dataclass(frozen=True)
class Tree:
    paths: Collection[str]
    read: Callable[[str], bytes]

    def first(self, *paths: str) -> str | None:
        return next((path for path in paths if path in self.paths), None)

    def text(self, path: str) -> str:
        """Empty if there is no such file."""
        data = self.read(path) if path in self.paths else b""
        return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")

    def settings(self, path: str, *keys: str) -> Any:
        """What a JSON, TOML or INI file holds under these keys, or None."""
        try:
            value = _parsed(path, self.text(path))
        except (ValueError, RecursionError, configparser.Error) as error:
            raise Unprovable(f"Cannot read {path}: {error}") from None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value


def _parsed(path: str, text: str) -> Any:
    if path.endswith(".json"):
        return json.loads(text or "{}")
    if path.endswith(".toml"):
        return tomllib.loads(text)
    ini = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    ini.read_string(text)
    return {section: dict(ini[section]) for section in ini.sections()}
