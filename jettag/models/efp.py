"""Energy-flow polynomials (arXiv:1712.07124) under a linear classifier."""

from collections.abc import Iterable
from typing import Annotated, ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveFloat
from torch import Tensor, nn

from jettag.data.batch import Packed
from jettag.data.jets import Array
from jettag.errors import JettagError, needs_extra
from jettag.models.base import Model, Tagger


class LinearOnPolynomials(Tagger):
    runs_padded = False

    def __init__(self, degree: int, beta: float) -> None:
        super().__init__()
        with needs_extra("energyflow"):
            from energyflow import EFPSet
        self.polynomials = EFPSet(f"d<={degree}", "d>0", measure="hadr", beta=beta, coords="ptyphim")
        self.linear = nn.Linear(self.polynomials.count(), 1, dtype=torch.float64)

    def features(self, batch: Packed) -> Array:
        particles = torch.stack([batch["z"], batch["dy"], batch["dphi"]], 1).double().cpu().numpy()
        features = np.zeros((len(batch), self.linear.in_features))
        for row, jet in enumerate(np.split(particles, batch.offsets[1:-1])):
            if len(jet):
                features[row] = self.polynomials.compute(jet)
        return features

    def solve(self, blocks: Iterable[Packed], label: Array, weight: Array) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler

        if (weight < 0).any():
            raise JettagError("model=efp cannot be fitted with negative weights")
        features = np.concatenate([self.features(block) for block in blocks])
        scaler = StandardScaler().fit(features)
        fitted = LogisticRegression(C=1e4, solver="newton-cholesky").fit(
            scaler.transform(features), label, weight
        )
        slopes = fitted.coef_ / scaler.scale_
        solution = {"weight": slopes, "bias": fitted.intercept_ - slopes @ scaler.mean_}
        self.linear.load_state_dict({name: torch.from_numpy(values) for name, values in solution.items()})

    def forward(self, batch: Packed) -> Tensor:
        return self.linear.forward(torch.from_numpy(self.features(batch)).to(batch.device))[:, 0].float()


class EFP(Model):
    """All polynomials with up to `degree` edges, with angles to the power `beta`."""

    trainable: ClassVar[bool] = False

    degree: Annotated[int, Field(ge=1, le=7)]
    beta: PositiveFloat

    @property
    def label(self) -> str:
        return f"EFP d<={self.degree} beta={self.beta:g}"

    def build(self, rich_inputs: bool) -> Tagger:
        return LinearOnPolynomials(self.degree, self.beta)
