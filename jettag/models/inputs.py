"""What the DNN, PFN and EFN see of each particle."""

import torch
from torch import Tensor, nn

from jettag.data.batch import Batch, Packed

_SOFTENING = 0.01  # keeps ln(distance) smooth on the axis, which collinear safety needs
_SMALLEST_Z = 1e-8


class ParticleInputs(nn.Module):
    """Plain: z, dy, dphi. Rich: also r, ln r, ln z, z r and z r^2, where r is the distance to the axis.

    Rich inputs are standardised. `angles_only` leaves out all that holds z.
    """

    shift: Tensor
    scale: Tensor

    def __init__(self, rich: bool, angles_only: bool = False) -> None:
        super().__init__()
        self.rich, self.angles_only = rich, angles_only
        self.size = 2 + 2 * rich + (0 if angles_only else 1 + 3 * rich)
        self.register_buffer("shift", torch.zeros(self.size))
        self.register_buffer("scale", torch.ones(self.size))

    def _features(self, batch: Batch) -> list[Tensor]:
        z, dy, dphi = batch["z"], batch["dy"], batch["dphi"]
        features = [dy, dphi] if self.angles_only else [z, dy, dphi]
        if self.rich:
            r = (dy.square() + dphi.square()).sqrt()
            features += [r, (r + _SOFTENING).log()]
            if not self.angles_only:
                features += [z.clamp_min(_SMALLEST_Z).log(), z * r, z * r.square()]
        return features

    def forward(self, batch: Batch) -> Tensor:
        features = torch.stack(self._features(batch))
        if self.rich:
            per_feature = (self.size, *[1] * (features.dim() - 1))
            features.sub_(self.shift.view(per_feature)).mul_(self.scale.view(per_feature))
        return features.movedim(0, -1).contiguous()

    def calibrate(self, prepared: Packed) -> None:
        if self.rich:
            spread, mean = torch.std_mean(torch.stack(self._features(prepared)), 1, correction=0)
            self.shift.copy_(mean)
            self.scale.copy_(torch.where(spread > 1e-6, 1 / spread, 1))
