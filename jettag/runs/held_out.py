"""The validation and test jets of a scores file, prepared once for all the runs that scored them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jettag import stats
from jettag.data.jets import Array
from jettag.runs.folder import Status
from jettag.stats import Estimate

LEARNED_SIGMAS = 3
"""How many errors above 0.5 a validation AUC must lie."""
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Some rows of a scores file."""

    rows: Array
    label: Array
    weight: Array
    event: Array
    pt: Array
    mass: Array

    @classmethod
    def of(cls, jets: pa.Table, *splits: str) -> "HeldOut":
        chosen = pc.is_in(jets["split"], pa.array(splits))
        columns = (
            jets[name].filter(chosen).to_numpy()
            for name in ("label", "weight", "event", "jet_pt", "jet_mass")
        )
        return cls(np.flatnonzero(chosen.to_numpy()), *columns)

    def where(self, chosen: Array) -> "HeldOut":
        columns = (self.rows, self.label, self.weight, self.event, self.pt, self.mass)
        return HeldOut(*(column[chosen] for column in columns))

    @cached_property
    def events(self) -> stats.Events:
        return stats.Events(self.event)

    @cached_property
    def _unequal_weights(self) -> Array | None:
        return self.weight if len(self.weight) and np.ptp(self.weight) else None

    @cached_property
    def is_measurable(self) -> bool:
        """Whether it has jets, and each class among them a positive weight."""
        totals = np.bincount(self.label, self.weight)
        return bool(len(totals) and (totals[np.unique(self.label)] > 0).all())

    def roc(self, logits: Array) -> stats.Roc:
        """From the logits of the whole file."""
        return stats.Roc(self.label, logits[self.rows], self._unequal_weights, self.events)


def judge(jets: pa.Table, logits: Array) -> tuple[Status, Estimate]:
    """Whether a tagger has learned anything, by its AUC on the nominal validation jets."""
    auc = HeldOut.of(jets, "validation").roc(logits).auc().estimate
    return "ok" if auc.value - 0.5 > LEARNED_SIGMAS * max(auc.error, _ROUNDING) else "failed to learn", auc
