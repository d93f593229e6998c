"""The Particle Transformer (arXiv:2202.03772), on kinematics alone."""

from typing import Literal

from pydantic import model_validator

from jettag.models.base import Model, Tagger
from jettag.models.part.network import ParticleTransformer, Size

SIZES = {
    "reference": Size(width=128, blocks=8, class_blocks=2, pair_width=64),
    "small": Size(width=64, blocks=3, class_blocks=1, pair_width=32),
}


class ParT(Model):
    """Without `heads`: 8 at the reference size, 4 at the small one."""

    size: Literal["reference", "small"]
    heads: Literal[2, 4, 8]

    @model_validator(mode="before")
    @classmethod
    def _usual_heads(cls, options: dict[str, object]) -> dict[str, object]:
        usual = 8 if options.get("size") == "reference" else 4
        return {**options, "heads": usual} if options.get("heads") is None else options

    @property
    def label(self) -> str:
        return f"ParT {self.size}, {self.heads} heads"

    def build(self, rich_inputs: bool) -> Tagger:
        return ParticleTransformer(SIZES[self.size], self.heads)
