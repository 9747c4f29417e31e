"""Robustness layers: a test's standard cells again, with one thing changed."""

from __future__ import annotations

from typing import Literal, get_args

from attrs import field, frozen

from hermes_adas.protocols.criteria import Colour
from hermes_evidence._kit.documents import FieldError, Scalar, limits

_BEST_FIRST: tuple[Colour, ...] = get_args(Colour)


@frozen(kw_only=True)
class Variation:
    """With these parameters `set`, a cell must keep its `colour` or just be `not red`."""

    title: str
    set: dict[str, Scalar]
    keeps: Literal["colour", "not red"] = "colour"

    def accepts(self, plain: Colour | None, varied: Colour | None) -> bool:
        """Nothing is asked of a cell that earns nothing without the layer."""
        if plain is None or plain == "red":
            return True
        if varied is None or varied == "red":
            return False
        return self.keeps == "not red" or _BEST_FIRST.index(varied) <= _BEST_FIRST.index(plain)


@frozen(kw_only=True)
class Layer:
    """One that is `dark` is run only with a sensor that light affects."""

    title: str
    clause: str | None = None
    dark: bool = False
    variations: tuple[Variation, ...]

    def __attrs_post_init__(self) -> None:
        titles = [variation.title for variation in self.variations]
        if not titles or len(set(titles)) < len(titles):
            why = "it needs variations, each with a title of its own"
            raise FieldError(why, "variations", fix="add one, or rename one")


@frozen(kw_only=True)
class Robustness:
    """A test's `points` are shared by its `applicable` layers, of which `layers` can be run.

    They are earned only with at least the share `needs` of the test's standard points.
    """

    points: float = field(validator=limits(ge=0))
    applicable: int = field(validator=limits(ge=1))
    layers: tuple[str, ...] = ()
    needs: float = field(default=0.5, validator=limits(ge=0, le=1))

    def __attrs_post_init__(self) -> None:
        if not len(set(self.layers)) == len(self.layers) <= self.applicable:
            why = "it names a layer twice, or more layers than are applicable"
            raise FieldError(why, "layers", fix="remove one")

    @property
    def each(self) -> float:
        return self.points / self.applicable
