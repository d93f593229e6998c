"""Values with errors, and the influences that errors and covariances come from."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jettag.errors import JettagError

Array = NDArray[Any]


class Estimate(NamedTuple):
    """A value with its standard error."""

    value: float
    error: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ± {self.error:{spec}}"

    def interval(self, level: float) -> tuple[float, float]:
        """The central interval with this probability, such as 0.95."""
        reach = self.error * NormalDist().inv_cdf((1 + level) / 2)
        return self.value - reach, self.value + reach


UNDEFINED = Estimate(math.nan, math.nan)


class Events:
    """Jets grouped by event number. Make it once to share it between taggers."""

    def __init__(self, numbers: ArrayLike) -> None:
        self.numbers, self.of_jet = np.unique(numbers, return_inverse=True)

    @classmethod
    def of(cls, events: "ArrayLike | Events | None", jets: int) -> "Events | None":
        made = events if events is None or isinstance(events, Events) else cls(events)
        if made is not None and made.of_jet.shape != (jets,):
            raise JettagError("labels, scores, weights and events must be flat arrays of one length")
        return made

    def sums(self, per_jet: Array) -> Array:
        return np.bincount(self.of_jet, per_jet, len(self.numbers))

    def shared_with(self, other: "Events") -> tuple[Array, Array]:
        """The places of the common events, in this list and in the other."""
        place = np.searchsorted(other.numbers, self.numbers)
        here = np.flatnonzero(other.numbers.take(place, mode="clip") == self.numbers)
        return here, place[here]


class Measured(NamedTuple):
    """A value, and how far each independent unit (a jet, or an event) pulls on it."""

    value: float
    influence: Array

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, math.sqrt(np.einsum("i,i", self.influence, self.influence, dtype=float)))


def covariance(first: Sequence[Measured], second: Sequence[Measured] | None = None) -> Array:
    """Between values that were measured on the same units."""
    left = np.stack([measured.influence for measured in first])
    right = left if second is None else np.stack([measured.influence for measured in second])
    product: Array = (left @ right.T).astype(np.float64)
    return product
