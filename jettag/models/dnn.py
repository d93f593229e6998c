"""A dense network on the particles in falling pT."""

from typing import Annotated, Self, cast

from pydantic import Field
from torch import Tensor

from jettag.data.batch import Batch, Packed
from jettag.data.jets import Array
from jettag.data.preprocessing import AnyBatch, centre, leading
from jettag.models.base import Model, Tagger
from jettag.models.deep_sets import Width
from jettag.models.inputs import ParticleInputs
from jettag.models.layers import ReluStack, classifier

QUARK_GLUON_SLOTS, TOP_SLOTS = 148, 200


class SlotNetwork(Tagger):
    def __init__(self, layers: int, width: int, slots: int, rich_inputs: bool) -> None:
        super().__init__()
        self.max_particles = self.slots = slots
        self.inputs = ParticleInputs(rich_inputs)
        self.dense = classifier(slots * self.inputs.size, *[width] * layers, undecided=rich_inputs)

    def prepare(self, raw: AnyBatch) -> AnyBatch:
        return leading(centre(raw).without("y", "phi"), self.slots).without("pt")

    def set_dropout(self, rate: float) -> None:
        cast(ReluStack, self.dense[0]).drop = rate

    def calibrate(self, prepared: Packed) -> None:
        self.inputs.calibrate(prepared)

    def forward(self, batch: Batch) -> Tensor:
        return self.static(SlotNetwork._classify)(self, batch.slotted(self.inputs(batch), self.slots))

    def _classify(self, slotted: Tensor) -> Tensor:
        logits: Tensor = self.dense(slotted.flatten(1))
        return logits


class DNN(Model):
    """`layers` hidden layers of `width`. Without `slots`: 148, or 200 if a training jet is longer."""

    layers: Annotated[int, Field(ge=1, le=100)]
    width: Width
    slots: Width | None = None

    @property
    def label(self) -> str:
        return f"DNN {self.layers}x{self.width}"

    def build(self, rich_inputs: bool) -> Tagger:
        return SlotNetwork(self.layers, self.width, self.slots or QUARK_GLUON_SLOTS, rich_inputs)

    def suited_to(self, counts: Array) -> Self:
        fits = counts.max() <= QUARK_GLUON_SLOTS
        return self.model_copy(update={"slots": self.slots or (QUARK_GLUON_SLOTS if fits else TOP_SLOTS)})
