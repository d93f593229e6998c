"""One training of a tagger and its reweighters, made ready to read kappa."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat

from jettag import stats
from jettag.data.jets import Array
from jettag.data.samples import Dataset, Sample
from jettag.runs.folder import Run
from jettag.runs.held_out import HeldOut
from jettag.runs.scores import jet_table, logits_on
from jettag.settings import Settings
from jettag.stats.bins import MAX_BINS
from jettag.stats.corrections import REWEIGHTING, Method, Ratio
from jettag.stats.mixture import Expected
from jettag.training.objective import Share


def _once_each(given: Any) -> Any:
    return list(dict.fromkeys(given)) if isinstance(given, list | tuple) else [given]


class Setup(Settings):
    fractions: Annotated[list[Share], BeforeValidator(_once_each), Field(min_length=1, max_length=50)]
    calibrations: Annotated[list[Method], BeforeValidator(_once_each), Field(min_length=1)]
    bins: Annotated[int, Field(ge=2, le=MAX_BINS)]
    jets: Annotated[int, Field(ge=10, le=10_000_000)]
    experiments: Annotated[int, Field(ge=2, le=100_000)]
    tolerance: PositiveFloat
    seed: NonNegativeInt

    @property
    def reweightings(self) -> list[Method]:
        return [method for method in REWEIGHTING if method in self.calibrations]

    @property
    def binned_at(self) -> float:
        """The one fraction for which the bins are chosen."""
        return float(np.clip(np.mean(self.fractions), 0.05, 0.95))


class Pool(NamedTuple):
    """The jets of one sample that no network has trained on."""

    sample: Sample
    validation: HeldOut
    test: HeldOut


@dataclass(frozen=True)
class Pools:
    """Calibrations and templates come from validation jets, and pseudo-data from test jets."""

    nominal: Pool
    shifted: list[Pool]
    calibrated_on: Pool | None

    @classmethod
    def of(cls, dataset: Dataset, samples: list[Sample], calibrates: bool) -> "Pools":
        tables = ((sample, jet_table(sample, dataset.name)) for sample in [dataset.nominal, *samples])
        nominal, *shifted = (Pool(s, HeldOut.of(t, "validation"), HeldOut.of(t, "test")) for s, t in tables)
        return cls(
            nominal, shifted, next((p for p in shifted if calibrates and p.sample is dataset.adapted), None)
        )

    @property
    def every(self) -> list[Pool]:
        return [self.nominal, *self.shifted]

    @property
    def references(self) -> list[Pool]:
        return [self.nominal, *filter(None, [self.calibrated_on])]

    @cached_property
    def reference_events(self) -> stats.Events:
        """Two samples' event numbers mean the same only if one varies the other. Else they follow in turn."""
        keys = []
        for index, pool in enumerate(self.references):
            events = pool.validation.event
            keys.append(
                np.column_stack([np.full_like(events, 0 if pool.sample.shares_events else index), events])
            )
        return stats.Events(np.unique(np.concatenate(keys), axis=0, return_inverse=True)[1].ravel())


class Training(NamedTuple):
    tagger: Run
    reweighters: tuple[Run, ...]
    """Of the background and of the signal, or none."""


class Reading:
    def __init__(self, training: Training, pools: Pools, setup: Setup) -> None:
        self.run, self.pools, self.setup = training.tagger, pools, setup
        self._logits = {
            pool.sample.name: [
                logits_on(run, pool.sample) for run in (training.tagger, *training.reweighters)
            ]
            for pool in pools.every
        }
        columns = [self._columns(pool) for pool in pools.references]
        label, weight, shifted, tagger, *reweighters = map(np.concatenate, zip(*columns, strict=True))
        self.reference = stats.Reference(label, weight, shifted, stats.Outputs(tagger, (*reweighters,)))
        self.edges: Array = self.reference.optimal_edges(setup.binned_at, setup.bins)
        self.ratios: dict[Method, Ratio] = {
            m: self.reference.ratio(m, self.edges) for m in setup.calibrations
        }

    def _columns(self, pool: Pool) -> list[Array]:
        jets = pool.validation
        shifted = np.full(len(jets.rows), pool is not self.pools.nominal)
        return [jets.label, jets.weight, shifted, *(x[jets.rows] for x in self._logits[pool.sample.name])]

    def held_out_miss(self, method: Method) -> float:
        """The mean squared bias on each half of the shifted validation events, calibrated on the other."""
        whole, misses = self.reference, []
        for half in (0, 1):
            fitted_on = self.pools.reference_events.of_jet % 2 == half
            ratio = replace(whole, weight=whole.weight * fitted_on).ratio(method, self.edges)
            log_ratio, weight = ratio.log_ratio(whole.outputs), whole.weight * ~fitted_on * whole.shifted
            for fraction in self.setup.fractions:
                misses.append(
                    stats.expected_fit(whole.label, log_ratio, fraction, weight).fit.value - fraction
                )
        return float(np.square(misses).mean())

    @cached_property
    def reweighters_alone(self) -> Ratio:
        """`templates`, with its weights not also calibrated on the tagger's output."""
        return self.reference.reweighted(self.edges, on_tagger=False)

    def by_reweighters_alone(self, pool: Pool, fraction: float) -> float:
        log_ratio = self.reweighters_alone.log_ratio(self.outputs(pool))
        return stats.expected_fit(pool.test.label, log_ratio, fraction, pool.test.weight).fit.value

    def outputs(self, pool: Pool) -> stats.Outputs:
        """Of its test jets, like the next two."""
        tagger, *reweighters = (logits[pool.test.rows] for logits in self._logits[pool.sample.name])
        return stats.Outputs(tagger, (*reweighters,))

    def log_ratio(self, method: Method, pool: Pool) -> Array:
        return self.ratios[method].log_ratio(self.outputs(pool))

    def expected(self, method: Method, pool: Pool, fraction: float) -> Expected:
        return stats.expected_fit(pool.test.label, self.log_ratio(method, pool), fraction, pool.test.weight)
