"""Plane curves by arc length, cut into pieces short enough for a few terms of a series."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Final, final

from hermes_evidence._kit.errors import ConfigurationError
from hermes_evidence.portable import atan2, hypot, sincos, sqrt, wrap_angle
from hermes_sim.world.roads.description import Coefficients

# x, y, heading, its cosine and sine, curvature
CurvePoint = tuple[float, float, float, float, float, float]
# s, the offset to the left, heading and curvature, where a curve passes nearest to a point
Foot = tuple[float, float, float, float]

MAX_PIECES: Final = 200_000
_MAX_TURN_RAD: Final = 0.05
_MAX_TWIST_RAD: Final = 0.002
_CUBIC_SPACING_M: Final = 0.5
_RECENT_PIECES: Final = 4


@final
class _Piece:
    """It begins at `s` with the curvature `k`, which changes by `dk` a metre."""

    def __init__(self, s: float, x: float, y: float, heading: float, k: float, dk: float) -> None:
        self.s, self.x, self.y, self.heading, self.k, self.dk = s, x, y, heading, k, dk
        self.sin, self.cos = sincos(heading)
        self.next_s = math.inf


def _along(piece: _Piece, u: float) -> CurvePoint:
    x, y, heading, k, dk = piece.x, piece.y, piece.heading, piece.k, piece.dk
    c, s = piece.cos, piece.sin
    if (not k and not dk) or u < 0.0:
        return x + c * u, y + s * u, heading, c, s, 0.0
    # Simpson's rule over the heading at the start, middle and end.
    mid, end = 0.5 * u * (k + 0.25 * dk * u), u * (k + 0.5 * dk * u)
    m2, e2 = mid * mid, end * end
    cos_end = 1.0 - e2 * (0.5 - e2 * (1 / 24 - e2 / 720))
    sin_end = end * (1.0 - e2 * (1 / 6 - e2 / 120))
    forward = u / 6 * (5.0 - 4.0 * m2 * (0.5 - m2 / 24) + cos_end)
    left = u / 6 * (4.0 * mid * (1.0 - m2 * (1 / 6 - m2 / 120)) + sin_end)
    return (
        x + c * forward - s * left,
        y + s * forward + c * left,
        heading + end,
        c * cos_end - s * sin_end,
        s * cos_end + c * sin_end,
        k + dk * u,
    )


def evaluate(coefficients: Coefficients, u: float) -> float:
    a, b, c, d = coefficients
    return a + u * (b + u * (c + u * d))


@final
class Curve:
    """Add parts in order of s, then `close()`. Past either end it goes straight on."""

    def __init__(self) -> None:
        self.length = 0.0
        self._pieces: list[_Piece] = []
        self._starts: list[float] = []
        self._line: _Piece | None = None
        self._recent: list[_Piece] = []
        self._in_order = True

    @classmethod
    def ray(cls, x: float, y: float, heading: float) -> Curve:
        curve = cls()
        curve.add_clothoid(0.0, x, y, heading, 0.0, 0.0, 0.0)
        return curve.close()

    def _add(self, s: float, x: float, y: float, heading: float, k: float, dk: float) -> None:
        if len(self._pieces) >= MAX_PIECES:
            why = f"it needs more than {MAX_PIECES:,} pieces"
            raise ConfigurationError(
                "cannot build a curve", why, fix="check its length and curvature"
            )
        if self._pieces:
            self._pieces[-1].next_s = s
            self._in_order = self._in_order and s >= self._starts[-1]
        self._pieces.append(_Piece(s, x, y, heading, k, dk))
        self._starts.append(s)

    def add_clothoid(
        self, s: float, x: float, y: float, heading: float, length: float, k0: float, k1: float
    ) -> CurvePoint:
        """A line, arc or spiral. Returns its end."""
        turn, twist = max(abs(k0), abs(k1)) * length, abs(k1 - k0) * length
        count = max(1, math.ceil(turn / _MAX_TURN_RAD), math.ceil(sqrt(twist / _MAX_TWIST_RAD)))
        step, dk = length / count, (k1 - k0) / length if length else 0.0
        for index in range(count):
            self._add(s + index * step, x, y, heading, k0 + dk * index * step, dk)
            point = _along(self._pieces[-1], step)
            x, y, heading, _, _, _ = point
        self.length = s + length
        return point

    def add_cubic(
        self,
        s: float,
        origin: tuple[float, float, float],
        length: float,
        u: Coefficients,
        v: Coefficients,
    ) -> None:
        """A parametric cubic in the frame of `origin`, as arcs scaled to its stated length."""
        x0, y0, heading0 = origin
        sine, cosine = sincos(heading0)
        count = min(max(8, math.ceil(length / _CUBIC_SPACING_M)), MAX_PIECES)
        points = []
        for index in range(count + 1):
            p = index / count
            forward, left = evaluate(u, p), evaluate(v, p)
            du, dv = (c[1] + p * (2 * c[2] + 3 * p * c[3]) for c in (u, v))
            x, y = x0 + cosine * forward - sine * left, y0 + sine * forward + cosine * left
            points.append((x, y, heading0 + atan2(dv, du)))
        chords = [hypot(b[0] - a[0], b[1] - a[1]) for a, b in itertools.pairwise(points)]
        reached = [0.0, *itertools.accumulate(chords)]
        scale = length / reached[-1] if reached[-1] else 0.0
        for (x, y, heading), following, chord, done in zip(
            points, points[1:], chords, reached, strict=False
        ):
            curvature = (
                wrap_angle(following[2] - heading) / (chord * scale) if chord * scale else 0.0
            )
            self._add(s + done * scale, x, y, heading, curvature, 0.0)
        self.length = s + length

    def add_polyline(self, points: Sequence[tuple[float, float]], heading: float) -> list[float]:
        """Straight lines through `points`. Returns the distance at each."""
        distances = [self.length]
        for (x0, y0), (x1, y1) in itertools.pairwise(points):
            if length := hypot(x1 - x0, y1 - y0):
                self.add_clothoid(self.length, x0, y0, atan2(y1 - y0, x1 - x0), length, 0.0, 0.0)
            distances.append(self.length)
        if not self._pieces:
            self.add_clothoid(0.0, points[0][0], points[0][1], heading, 0.0, 0.0, 0.0)
        return distances

    def close(self) -> Curve:
        x, y, heading, _, _, _ = _along(self._pieces[-1], self.length - self._starts[-1])
        first = self._pieces[0]
        if len(self._pieces) == 1 and not first.k and not first.dk:
            self._line = first
        # Just past the end, so that the end itself keeps the last curvature.
        self._add(self.length + 1e-9, x, y, heading, 0.0, 0.0)
        return self

    def _piece_at(self, s: float) -> _Piece:
        """The last that begins at or before `s`, or else the first."""
        # A few actors each stay on one piece for many steps.
        for piece in self._recent:
            if piece.s <= s < piece.next_s:
                return piece
        piece = self._pieces[max(bisect_right(self._starts, s) - 1, 0)]
        if self._in_order:  # Where pieces overlap, the answer would depend on earlier questions.
            self._recent = [piece, *self._recent[: _RECENT_PIECES - 1]]
        return piece

    def at(self, s: float) -> CurvePoint:
        if (line := self._line) is not None:
            x, y = line.x + line.cos * (s - line.s), line.y + line.sin * (s - line.s)
            return x, y, line.heading, line.cos, line.sin, line.k
        piece = self._piece_at(s)
        return _along(piece, s - piece.s)

    def project(self, x: float, y: float, near_s: float = math.nan) -> Foot:
        """By Newton's method, from `near_s` if that is given."""
        if (line := self._line) is not None:
            dx, dy = x - line.x, y - line.y
            s = line.s + dx * line.cos + dy * line.sin
            return s, dy * line.cos - dx * line.sin, line.heading, line.k
        s = self._nearest(x, y) if math.isnan(near_s) else near_s
        for _ in range(12):
            piece = self._piece_at(s)
            px, py, heading, cosine, sine, k = _along(piece, s - piece.s)
            ahead, left = (x - px) * cosine + (y - py) * sine, (y - py) * cosine - (x - px) * sine
            s += ahead / max(1.0 - k * left, 0.2)
            if -1e-6 < ahead < 1e-6:
                break
            straight = not piece.k and not piece.dk
            if straight and (piece is self._pieces[0] or s >= piece.s) and s <= piece.next_s:
                break
        return s, left, heading, k

    def _nearest(self, x: float, y: float) -> float:
        best, best_s = math.inf, 0.0
        for piece in self._pieces[:-1]:
            dx, dy = x - piece.x, y - piece.y
            u = min(max(dx * piece.cos + dy * piece.sin, 0.0), piece.next_s - piece.s)
            dx, dy = dx - piece.cos * u, dy - piece.sin * u
            if dx * dx + dy * dy < best:
                best, best_s = dx * dx + dy * dy, piece.s + u
        return best_s
