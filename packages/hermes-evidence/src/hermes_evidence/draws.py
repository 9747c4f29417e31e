"""Keyed random draws: each stream depends on its seed and key alone, never on call order."""

from __future__ import annotations

import hashlib
import struct
from collections.abc import Sequence
from typing import TypeVar

from hermes_evidence import portable
from hermes_evidence._kit.encoding import encode

__all__ = ["Draws"]

T = TypeVar("T")

_WORDS = struct.Struct("<4Q")


class Draws:
    """A stream of SHA-256 blocks in counter mode, the same on every machine.

    Args:
        seed: The run's seed.
        *key: What the stream is for, such as `"noise", 3`. Each key gives another stream.
    """

    __slots__ = ("_block", "_key", "_words")

    def __init__(self, seed: int, *key: str | int) -> None:
        self._key = encode([seed, *key])
        self._block = 0
        self._words: list[int] = []

    def _word(self) -> int:
        if not self._words:
            self._words += _WORDS.unpack(
                hashlib.sha256(b"%b%d" % (self._key, self._block)).digest()
            )
            self._block += 1
        return self._words.pop()

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """In [low, high)."""
        return low + (high - low) * ((self._word() >> 11) / 9007199254740992)

    def integer(self, count: int) -> int:
        """One of 0 to count - 1."""
        return ((self._word() << 64 | self._word()) * count) >> 128

    def normal(self, mean: float = 0.0, deviation: float = 1.0) -> float:
        """From the normal distribution with this mean and standard deviation."""
        radius = portable.sqrt(2.0 * self.exponential(1.0))
        return mean + deviation * radius * portable.cos(self.uniform(0.0, 2 * portable.pi))

    def exponential(self, mean: float) -> float:
        """From the exponential distribution with this mean."""
        return 0.0 - mean * portable.log(1.0 - self.uniform())

    def choice(self, items: Sequence[T], weights: Sequence[float] | None = None) -> T:
        """One of `items`: each equally likely, or in proportion to `weights`."""
        if weights is None:
            return items[self.integer(len(items))]
        remaining = self.uniform(0.0, portable.total(weights))
        for item, weight in zip(items, weights, strict=True):
            if (remaining := remaining - weight) < 0.0:
                return item
        return items[max(index for index, weight in enumerate(weights) if weight > 0)]

    def sample(self, population: int, count: int) -> list[int]:
        """`count` different numbers below `population`, in order (Floyd's algorithm)."""
        chosen: set[int] = set()
        for top in range(max(population - count, 0), population):
            pick = self.integer(top + 1)
            chosen.add(top if pick in chosen else pick)
        return sorted(chosen)
