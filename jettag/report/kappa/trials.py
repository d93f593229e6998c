"""Pseudo-experiments over the retrainings of one tagger, and what they say."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jettag import stats
from jettag.data.jets import Array
from jettag.errors import blame
from jettag.report.kappa.reading import Pool, Pools, Reading, Setup, Training
from jettag.report.sheets import Row, flat
from jettag.stats import Estimate, Measured
from jettag.stats.corrections import REWEIGHTING, Method


class Case(NamedTuple):
    calibration: Method
    pseudo_data: str
    fraction: float


class _Trial(NamedTuple):
    """One case with one training. The influences are per event."""

    values: Array
    errors: Array
    from_pool: Array
    from_reference: Array


@dataclass(frozen=True)
class Outcome:
    """One case. `values` and `errors` are (retrainings, experiments), on shared pseudo-data."""

    case: Case
    values: Array
    errors: Array
    pool_error: float
    calibration_error: float

    @classmethod
    def of(cls, case: Case, trials: list[_Trial]) -> "Outcome":
        values, errors, *influences = map(np.array, zip(*trials, strict=True))
        # The retrainings share their jets, so these errors do not shrink with their number.
        from_pool, from_reference = (Measured(0, pulls.mean(0)).estimate.error for pulls in influences)
        return cls(case, values, errors, from_pool, from_reference)

    @property
    def spread(self) -> float:
        """The standard deviation over retrainings."""
        return float(self.values.mean(1).std(ddof=1)) if len(self.values) > 1 else math.nan

    @property
    def experiments_error(self) -> float:
        return float(self.values.mean(0).std(ddof=1) / self.values.shape[1] ** 0.5)

    @property
    def at_boundary(self) -> float:
        return float(np.isin(self.values, (0, 1)).mean())

    @property
    def kappa(self) -> Estimate:
        """Fits that stop at 0 or 1 would push a mean inward, so then it is the median."""
        retraining = float(np.nan_to_num(self.spread)) / len(self.values) ** 0.5
        error = math.hypot(self.pool_error, self.calibration_error, self.experiments_error, retraining)
        return Estimate(float(np.median(self.values) if self.at_boundary else self.values.mean()), error)

    @property
    def bias(self) -> Estimate:
        return Estimate(self.kappa.value - self.case.fraction, self.kappa.error)

    @property
    def within_two_errors(self) -> bool:
        return abs(self.bias.value) <= 2 * self.bias.error

    @property
    def pulls(self) -> Array:
        return (self.values - self.case.fraction) / self.errors


@dataclass(frozen=True)
class Tagger:
    name: str
    first: Reading
    """The first training, which the figures and the bins show."""
    outcomes: dict[Case, Outcome]
    misses: dict[Method, float]
    """Per reweighting, the root of its mean `held_out_miss`."""

    @classmethod
    def of(cls, name: str, trainings: list[Training], pools: Pools, setup: Setup) -> "Tagger":
        trials, misses, seen = defaultdict(list), defaultdict(list), set()
        for training in reversed(trainings):
            with blame(training.tagger.path):
                reading = Reading(training, pools, setup)
                for pool in pools.every:
                    for case in cases(pool, pools, setup):
                        # A tagger that was not retrained counts again only where its new reweighters do.
                        if case.calibration in REWEIGHTING or training.tagger not in seen:
                            trials[case].append(_trial(reading, pool, case))
                for method in setup.reweightings:
                    with blame("half of the validation jets are too few to judge a reweighting"):
                        misses[method].append(reading.held_out_miss(method))
            seen.add(training.tagger)
        outcomes = {case: Outcome.of(case, own) for case, own in trials.items()}
        return cls(name, reading, outcomes, {m: float(np.mean(own)) ** 0.5 for m, own in misses.items()})

    def rows(self) -> list[Row]:
        reading, pools, rows = self.first, self.first.pools, []
        for pool in pools.every:
            for case in cases(pool, pools, reading.setup):
                outcome, templates = self.outcomes[case], reading.ratios[case.calibration].templates
                calibrated_on = pools.references[-1 if case.calibration != "none" else 0]
                log_ratio = reading.log_ratio(case.calibration, pool)
                row = {
                    "tagger": self.name,
                    "pseudo_data": case.pseudo_data,
                    "calibration": case.calibration,
                    "calibrated_on": calibrated_on.sample.name,
                    "kappa_true": case.fraction,
                    "kappa_mean": outcome.kappa.value,
                    "kappa_error": outcome.kappa.error,
                    "within_two_errors": outcome.within_two_errors,
                    "equivalence": stats.equivalence(outcome.bias, reading.setup.tolerance),
                    "pool_error": outcome.pool_error,
                    "calibration_error": outcome.calibration_error,
                    "experiments_error": outcome.experiments_error,
                    "retraining_spread": outcome.spread,
                    "retrainings": len(outcome.values),
                    "jets": reading.setup.jets,
                    "fit_error": float(np.median(outcome.errors)),
                    "pull_mean": float(outcome.pulls.mean()),
                    "pull_width": float(outcome.pulls.std(1, ddof=1).mean()),
                    "at_boundary": outcome.at_boundary,
                    "validation_miss": self.misses.get(case.calibration),
                    "kappa_by_reweighters_alone": reading.by_reweighters_alone(pool, case.fraction)
                    if case.calibration == "templates"
                    else None,
                    "closure_residual": stats.closure_residual(pool.test.label, log_ratio, pool.test.weight),
                    "effective_jets": float(templates.effective_jets.min()) if templates else None,
                    "run": reading.run.path.name,
                    "saw_shifted": reading.run.config.saw_shifted,
                }
                rows.append(flat(row))
        return rows


def cases(pool: Pool, pools: Pools, setup: Setup) -> list[Case]:
    """The nominal sample needs no correction."""
    methods = [method for method in setup.calibrations if method == "none" or pool is not pools.nominal]
    return [Case(method, pool.sample.name, fraction) for fraction in setup.fractions for method in methods]


def _trial(reading: Reading, pool: Pool, case: Case) -> _Trial:
    test, setup, (method, _, fraction) = pool.test, reading.setup, case
    values, errors = stats.pseudo_experiments(
        test.label,
        reading.log_ratio(method, pool),
        fraction,
        jets=setup.jets,
        experiments=setup.experiments,
        weights=test.weight,
        seed=setup.seed,
    )
    fit, from_pool = reading.expected(method, pool, fraction)
    from_reference = reading.ratios[method].influence(fit.slopes, reading.outputs(pool))
    return _Trial(
        values,
        errors,
        test.events.sums(from_pool).astype(np.float32),
        reading.pools.reference_events.sums(from_reference).astype(np.float32),
    )
