"""Expert features: angularities and multiplicities."""

from abc import abstractmethod
from collections.abc import Collection, Iterable
from functools import cache
from typing import ClassVar

import torch
from pydantic import NonNegativeFloat, PositiveFloat
from torch import Tensor

from jettag import stats
from jettag.data.batch import Batch, Packed
from jettag.data.jets import Array
from jettag.data.preprocessing import AnyBatch
from jettag.errors import JettagError
from jettag.models.base import Model, Tagger


class Feature(Tagger):
    """A sum over particles. It has no direction of its own: training only fixes its sign."""

    sign: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("sign", torch.ones(()))

    @abstractmethod
    def terms(self, batch: Batch) -> Tensor: ...

    def solve(self, blocks: Iterable[Packed], label: Array, weight: Array) -> None:
        if stats.auc(label, torch.cat([self(block) for block in blocks]).cpu().numpy(), weight).value < 0.5:
            self.sign.neg_()

    def forward(self, batch: Batch) -> Tensor:
        return self.sign * batch.sum(self.terms(batch))


class AngularityFeature(Feature):
    def __init__(self, beta: float) -> None:
        super().__init__()
        self.beta = beta

    def terms(self, batch: Batch) -> Tensor:
        terms: Tensor = batch["z"] * (batch["dy"].square() + batch["dphi"].square()) ** (self.beta / 2)
        return terms


class MultiplicityFeature(Feature):
    def __init__(self, min_pt: float, charged: bool) -> None:
        super().__init__()
        self.min_pt = min_pt
        self.extras = ("charge", "pid") if charged else ()

    def prepare(self, raw: AnyBatch) -> AnyBatch:
        return raw

    def terms(self, batch: Batch) -> Tensor:
        counted = batch["pt"] > self.min_pt
        if self.extras:
            _require_charges(batch.columns)
            counted &= batch["charge"] != 0 if "charge" in batch.columns else _charged(batch["pid"])
        return counted.float()


def _require_charges(columns: Collection[str]) -> None:
    if "charge" not in columns and "pid" not in columns:
        raise JettagError("a charged multiplicity needs charges or PDG ids, and these jets have neither")


def _charged(pid: Tensor) -> Tensor:
    kinds, which = pid.unique(return_inverse=True)
    return torch.tensor([_is_charged(kind) for kind in kinds.tolist()], device=pid.device).bool()[which]


@cache
def _is_charged(pid: int) -> bool:
    from particle.pdgid import three_charge

    if (charge := three_charge(pid)) is None:
        raise JettagError(f"a charged multiplicity needs PDG ids, and {pid} is not one")
    return charge != 0


class Angularity(Model):
    """The sum of z (distance to the axis)^beta."""

    trainable: ClassVar[bool] = False

    beta: PositiveFloat

    @property
    def label(self) -> str:
        return f"angularity beta={self.beta:g}"

    def build(self, rich_inputs: bool) -> Tagger:
        return AngularityFeature(self.beta)


class Multiplicity(Model):
    """The number of particles, or of charged ones, with pT above `min_pt` GeV."""

    trainable: ClassVar[bool] = False

    min_pt: NonNegativeFloat = 0
    charged: bool = False

    @property
    def label(self) -> str:
        return "multiplicity" + " charged" * self.charged + (f" pT>{self.min_pt:g}" if self.min_pt else "")

    def build(self, rich_inputs: bool) -> Tagger:
        return MultiplicityFeature(self.min_pt, self.charged)

    def check_columns(self, columns: Collection[str]) -> None:
        if self.charged:
            _require_charges(columns)
