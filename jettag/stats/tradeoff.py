"""Several taggers on the plane of merit against gap, with their correlated errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from jettag.stats.estimate import Array, Estimate, Events, Measured, covariance
from jettag.stats.pareto import hypervolume, pareto_front
from jettag.stats.resilience import gap

DRAWS = 2000


@dataclass(frozen=True)
class Tradeoff:
    """Per tagger: a merit, and the nominal and shifted values between which its gap is taken.

    Probabilities come from drawing all of these together from their normal distribution. They
    say how often a repeat of the test jets would give that outcome, if the truth were as measured.
    """

    values: Array
    """(3, taggers)"""
    covariance: Array
    """Of the flattened values."""

    @classmethod
    def of(
        cls,
        merit: Sequence[Measured],
        nominal: Sequence[Measured],
        shifted: Sequence[Measured],
        shared: tuple[Events, Events] | None = None,
    ) -> Self:
        """`merit` is of the nominal jets. `shared` gives both samples' events, if some are common."""
        own = nominal if merit is nominal else [*merit, *nominal]
        across = np.zeros((len(own), len(shifted)))
        if shared:
            sides = zip((own, shifted), shared[0].shared_with(shared[1]), strict=True)
            across = covariance(
                *([Measured(m.value, m.influence[rows]) for m in side] for side, rows in sides)
            )
        joint = np.block([[covariance(own), across], [across.T, covariance(shifted)]])
        index = np.r_[: len(merit), len(own) - len(nominal) : len(joint)]
        values = np.array([[measured.value for measured in side] for side in (merit, nominal, shifted)])
        return cls(values, joint[np.ix_(index, index)])

    def only(self, taggers: Sequence[int]) -> "Tradeoff":
        index = (np.arange(3)[:, None] * len(self.merit) + taggers).ravel()
        return Tradeoff(self.values[:, taggers], self.covariance[np.ix_(index, index)])

    def point(self, tagger: int) -> tuple[Estimate, Estimate]:
        one = self.only([tagger])
        merit, nominal, shifted = map(
            Estimate, one.values[:, 0].tolist(), np.sqrt(one.covariance.diagonal()).tolist()
        )
        return merit, gap(nominal, shifted, one.covariance[1, 2])

    @property
    def merit(self) -> Array:
        return self.values[0]  # type: ignore[no-any-return]

    @property
    def gap(self) -> Array:
        return _gaps(self.values)

    @cached_property
    def draws(self) -> tuple[Array, Array]:
        """Merits and gaps, each as (draws, taggers)."""
        variances, directions = np.linalg.eigh(self.covariance)
        noise = np.random.default_rng(0).normal(size=(DRAWS, len(variances))) * np.sqrt(variances.clip(0))
        drawn = (self.values.ravel() + noise @ directions.T).reshape(DRAWS, 3, -1)
        # Identical taggers must stay exact duplicates, which rounding in the draws would undo.
        _, first, which = np.unique(self.values, axis=1, return_index=True, return_inverse=True)
        drawn = drawn[:, :, first[which.ravel()]].swapaxes(0, 1)
        return drawn[0], _gaps(drawn)

    def frontier_probability(self) -> Array:
        share: Array = np.mean([pareto_front(*draw) for draw in zip(*self.draws, strict=True)], axis=0)
        return share

    def hypervolume(self, largest_gap: float) -> Estimate:
        drawn = [hypervolume(*draw, largest_gap) for draw in zip(*self.draws, strict=True)]
        return Estimate(hypervolume(self.merit, self.gap, largest_gap), float(np.std(drawn)))

    def limit_probabilities(self, tagger: int, max_gap: float) -> tuple[float, float]:
        """That its gap is under the limit, and that it also has the highest merit of all that are."""
        merit, gap = self.draws
        allowed = np.where(gap < max_gap, merit, -np.inf)
        within = gap[:, tagger] < max_gap
        return float(within.mean()), float((within & (allowed[:, tagger] == allowed.max(1))).mean())

    def merit_differences(self) -> tuple[Array, Array]:
        """Row minus column, and the errors of those paired differences."""
        return _differences(self.merit, self.covariance[: len(self.merit), : len(self.merit)])

    def gap_differences(self) -> tuple[Array, Array]:
        _, nominal, shifted = self.values
        scale = np.where(shifted > nominal, -100, 100) / nominal
        slopes = np.hstack([np.diag(0 * scale), np.diag(scale * shifted / nominal), np.diag(-scale)])
        return _differences(self.gap, slopes @ self.covariance @ slopes.T)


def _gaps(values: Array) -> Array:
    gaps: Array = 100 * abs(1 - values[2] / values[1])
    return gaps


def _differences(values: Array, covariance: Array) -> tuple[Array, Array]:
    variances = covariance.diagonal()
    return values[:, None] - values, np.sqrt((variances[:, None] + variances - 2 * covariance).clip(0))
