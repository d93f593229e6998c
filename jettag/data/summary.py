"""What a sample holds, gathered in one pass."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from jettag.data.batch import Packed
from jettag.data.jets import Array, Jets
from jettag.data.preprocessing import centre, jet_kinematics
from jettag.data.readers.classes import NEITHER, Chunk

CLASS_NAMES = {1: "signal", 0: "background", NEITHER: "unlabelled"}
IMAGE_PIXELS = 41


@dataclass
class ClassSummary:
    """Per-jet `multiplicity`, `jet_pt`, `jet_mass` and `weight`, and the weighted sum of the jets' images."""

    parts: dict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))
    image: Array = field(default_factory=lambda: np.zeros(IMAGE_PIXELS**2))

    def __getitem__(self, name: str) -> Array:
        return np.concatenate(self.parts[name])


@dataclass
class Summary:
    name: str
    jets: int = 0
    empty_jets: int = 0
    files: set[str] = field(default_factory=set)
    layouts: set[str] = field(default_factory=set)
    stored_classes: Counter[str] = field(default_factory=Counter)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    classes: dict[str, ClassSummary] = field(default_factory=lambda: defaultdict(ClassSummary))
    image_radius: float = 0

    def add(self, file: str, chunk: Chunk) -> None:
        jets = chunk.jets
        self.jets += len(jets)
        self.empty_jets += int((jets.counts == 0).sum())
        self.files.add(file)
        self.layouts.add(chunk.layout)
        self.stored_classes.update(chunk.classes)
        per_jet = {"multiplicity": jets.counts, **jet_kinematics(jets), "weight": jets.statistics_weight}
        for name, values in {**per_jet, **{f"particle {k}": v for k, v in jets.particles.items()}}.items():
            if len(values):
                low, high = self.ranges.get(name, (np.inf, -np.inf))
                self.ranges[name] = min(low, values.min()), max(high, values.max())
        label = np.full(len(jets), NEITHER) if jets.label is None else jets.label
        pixel, energy = self._pixels(jets)
        for value in np.unique(label).tolist():
            summary, members = self.classes[CLASS_NAMES[value]], label == value
            for name in ("multiplicity", "jet_pt", "jet_mass", "weight"):
                summary.parts[name].append(per_jet[name][members].astype(np.float32))
            summary.image += np.bincount(pixel, energy * np.repeat(members, jets.counts), IMAGE_PIXELS**2)

    def _pixels(self, jets: Jets) -> tuple[Array, Array]:
        batch = centre(Packed.of(jets.keeping(())))
        place = np.stack([batch["dphi"].numpy(), batch["dy"].numpy()])
        if not self.image_radius and place.size:
            self.image_radius = max(round(float(np.quantile(np.hypot(*place), 0.99)) + 0.05, 1), 0.1)
        cell = np.floor((place / (2 * self.image_radius or 1) + 0.5) * IMAGE_PIXELS).astype(int)
        inside = ((cell >= 0) & (cell < IMAGE_PIXELS)).all(0)
        energy = batch["z"].numpy() * np.repeat(jets.statistics_weight, jets.counts)
        return (cell[0] * IMAGE_PIXELS + cell[1]) * inside, energy * inside
