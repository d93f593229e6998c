"""Whether a method beats a curve of other taggers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jettag.stats.estimate import Array, Estimate
from jettag.stats.pareto import pareto_front
from jettag.stats.tradeoff import DRAWS, Tradeoff


class Verdict(NamedTuple):
    line: float
    """The curve's gap at the method's AUC."""
    margin: Estimate
    """That minus the method's gap. The error is paired, and covers jets and seeds."""
    probability: float
    """That the margin is positive."""


def gap_on_curve(auc: float, aucs: Array, gaps: Array) -> float:
    """The lowest crossing of the straight lines through the points in turn.

    Above their AUCs it stays level. Below, it falls to no gap at an AUC of 0.5, as weakness alone earns that.
    """
    if auc < aucs.min():
        return float(np.interp(auc, [min(0.5, auc), aucs.min()], [0, gaps[aucs.argmin()]]))
    auc = min(auc, aucs.max())
    before, after = aucs[:-1] - auc, aucs[1:] - auc
    crosses = before * after < 0
    between = gaps[:-1][crosses] + np.diff(gaps)[crosses] * before[crosses] / (before - after)[crosses]
    return float(np.concatenate([between, gaps[aucs == auc]]).min())


def gap_on_frontier(auc: float, aucs: Array, gaps: Array) -> float:
    """The same, through the undominated points."""
    front = np.flatnonzero(pareto_front(aucs, gaps))
    front = front[np.argsort(aucs[front])]
    return gap_on_curve(auc, aucs[front], gaps[front])


def beats(
    tradeoff: Tradeoff,
    seeds: Sequence[tuple[int, Sequence[int]]],
    line: Callable[[float, Array, Array], float],
    factor: float = 1,
) -> Verdict:
    """Per seed: the method's index, and those of its curve. It must beat `factor` times the curve's gap."""

    def lines_and_gaps(merit: Array, gap: Array) -> Array:
        return np.array(
            [(line(merit[own], merit[[*curve]], gap[[*curve]]), gap[own]) for own, curve in seeds]
        )

    measured = lines_and_gaps(tradeoff.merit, tradeoff.gap)
    margins = measured @ (factor, -1)
    drawn = np.array(
        [lines_and_gaps(*draw).mean(0) @ (factor, -1) for draw in zip(*tradeoff.draws, strict=True)]
    )
    over_seeds = margins.std(ddof=1) / len(seeds) ** 0.5 if len(seeds) > 1 else 0
    # Student's t, since few seeds say little about their own spread.
    noise = over_seeds * np.random.default_rng(1).standard_t(max(len(seeds) - 1, 1), DRAWS)
    margin = Estimate(float(margins.mean()), float(np.hypot(drawn.std(), over_seeds)))
    return Verdict(float(measured[:, 0].mean()), margin, float((drawn + noise > 0).mean()))


def mixed_logits(first: Array, second: Array, share: float) -> Array:
    """The logits of share * p(first) + (1 - share) * p(second), kept in logs so that nothing saturates."""
    if share in (0, 1):
        return first if share else second
    sides = [
        np.logaddexp(
            np.log(share) - np.logaddexp(0, -sign * first.astype(float)),
            np.log1p(-share) - np.logaddexp(0, -sign * second.astype(float)),
        )
        for sign in (1, -1)
    ]
    logits: Array = sides[0] - sides[1]
    return logits
