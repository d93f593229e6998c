"""What the DNN, PFN and EFN see of each particle."""

import torch
from torch import Tensor, nn

from jettag.data.batch import Batch, Packed

_SOFTENING = 0.01  # keeps ln(distance) smooth on the axis, which collinear safety needs
_SMALLEST_Z = 1e-8


class ParticleInputs(nn.Module):
    """Plain: z, dy, dphi. Rich: also ln z and ln(distance), all standardised. `angles_only` leaves out z."""

    shift: Tensor
    scale: Tensor

    def __init__(self, rich: bool, angles_only: bool = False) -> None:
        super().__init__()
        self.rich, self.angles_only = rich, angles_only
        self.size = 2 + rich + (0 if angles_only else 1 + rich)
        self.register_buffer("shift", torch.zeros(self.size))
        self.register_buffer("scale", torch.ones(self.size))

    def _features(self, batch: Batch) -> list[Tensor]:
        z, dy, dphi = batch["z"], batch["dy"], batch["dphi"]
        features = [dy, dphi] if self.angles_only else [z, dy, dphi]
        if self.rich:
            features.append(((dy.square() + dphi.square()).sqrt() + _SOFTENING).log())
            if not self.angles_only:
                features.append(z.clamp_min(_SMALLEST_Z).log())
        return features

    def forward(self, batch: Batch) -> Tensor:
        features = self._features(batch)
        if self.rich:
            features = [(x - a) * b for x, a, b in zip(features, self.shift, self.scale, strict=True)]
        return torch.stack(features, -1)

    def calibrate(self, prepared: Packed) -> None:
        if self.rich:
            spread, mean = torch.std_mean(torch.stack(self._features(prepared)), 1, correction=0)
            self.shift.copy_(mean)
            self.scale.copy_(torch.where(spread > 1e-6, 1 / spread, 1))
