"""The four ways to read kappa from a tagger's output, of which three correct for the generator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from jettag.stats.bins import ClassifierScores
from jettag.stats.calibration import Calibration
from jettag.stats.estimate import Array
from jettag.stats.mixture import mixture_weights
from jettag.stats.templates import Templates

Method = Literal["none", "ratio", "templates", "direct"]
REWEIGHTING: tuple[Method, ...] = ("ratio", "templates")


class Outputs(NamedTuple):
    """Some jets' logits. A reweighter tells shifted from nominal jets of one class, background first."""

    tagger: Array
    reweighters: tuple[Array, ...] = ()


class Ratio(NamedTuple):
    """A likelihood ratio that was fitted to reference jets."""

    log_ratio: Callable[[Outputs], Array]
    influence: Callable[[Array, Outputs], Array]
    """That of each reference jet, on a figure with these slopes in the ln r of some jets."""
    templates: Templates | None = None


@dataclass(frozen=True)
class Reference:
    """Labelled jets of the nominal and of one shifted sample, which no network has trained on."""

    label: Array
    weight: Array
    shifted: Array
    """True for the jets of the shifted sample."""
    outputs: Outputs

    @cached_property
    def calibration(self) -> Calibration:
        """Of the tagger, on the nominal jets."""
        return Calibration.fit(self.label, self.outputs.tagger, weights=self.weight * ~self.shifted)

    def scores(self, fraction: float) -> ClassifierScores:
        """Of the nominal jets. The calibration is made to rise, so that bins are intervals of the logit."""
        own = ~self.shifted
        ratio = np.interp(self.outputs.tagger[own], *self._rising)
        return ClassifierScores(ratio, fraction, mixture_weights(self.label[own], fraction, self.weight[own]))

    def logit_edges(self, scores: ClassifierScores, edges: Array) -> Array:
        return np.unique(np.interp(scores.log_ratio_of(edges), *self._rising[::-1]))

    def optimal_edges(self, fraction: float, bins: int) -> Array:
        """In the tagger's logit."""
        return self.logit_edges(scores := self.scores(fraction), scores.optimal_edges(bins))

    @property
    def _rising(self) -> tuple[Array, Array]:
        values = self.calibration.values
        return self.calibration.knots[0], np.maximum.accumulate(values) + 1e-3 * np.arange(len(values))

    def ratio(self, method: Method, edges: Array) -> Ratio:
        if method == "none":
            own = self.calibration
            return Ratio(lambda x: own.log_ratio(x.tagger), lambda slopes, x: own.influence(slopes, x.tagger))
        if method == "direct":
            return _binned(self.templates(edges, self.shifted))
        return self._product() if method == "ratio" else self.reweighted(edges)

    def templates(self, edges: Array, factors: Array) -> Templates:
        return Templates.of(self.label, self.outputs.tagger, edges, self.weight * factors)

    def _between_samples(self, label: int, *scores: Array) -> Calibration:
        return Calibration.fit(self.shifted, *scores, weights=self.weight * (self.label == label))

    def _product(self) -> Ratio:
        """r nominal x w signal / w background."""
        weights = [self._between_samples(*pair) for pair in enumerate(self.outputs.reweighters)]

        def factors(x: Outputs) -> "zip[tuple[int, Calibration, Array]]":
            return zip((1, -1, 1), (self.calibration, *weights), (x.tagger, *x.reweighters), strict=True)

        return Ratio(
            lambda x: np.sum([sign * fit.log_ratio(own) for sign, fit, own in factors(x)], 0),
            lambda slopes, x: np.sum([fit.influence(sign * slopes, own) for sign, fit, own in factors(x)], 0),
        )

    def reweighted(self, edges: Array, on_tagger: bool = True) -> Ratio:
        """The weights are calibrated on the tagger's output too, since that is where they must be right."""
        inputs = [[logits] + [self.outputs.tagger] * on_tagger for logits in self.outputs.reweighters]
        fits = [self._between_samples(label, *own) for label, own in enumerate(inputs)]
        factor = np.exp(np.choose(self.label, [fits[c].log_ratio(*inputs[c]) for c in (0, 1)]))
        binned = _binned(self.templates(edges, factor * ~self.shifted))

        def influence(slopes: Array, x: Outputs) -> Array:
            own = binned.influence(slopes, x)  # which is also the slope in each jet's ln(factor)
            return sum((fits[c].influence(own * (self.label == c), *inputs[c]) for c in (0, 1)), own)

        return binned._replace(influence=influence)


def _binned(templates: Templates) -> Ratio:
    return Ratio(
        lambda x: templates.log_ratio(x.tagger),
        lambda slopes, x: templates.influence(slopes, x.tagger),
        templates,
    )
