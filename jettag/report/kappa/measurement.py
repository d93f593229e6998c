"""kappa in a user's own jets, by each generator's templates."""

from dataclasses import dataclass
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from jettag.report.sections import Section
from jettag.report.sheets import Row
from jettag.report.style import COLOURS, with_legend
from jettag.stats import Estimate, Templates
from jettag.stats.templates import TemplateFit

_DESCRIBES = 0.01  # the smallest p-value of a mixture that describes the data


@dataclass(frozen=True)
class Measurement:
    """Both mappings have the nominal sample first."""

    source: str
    jets: int
    templates: dict[str, Templates]
    fits: dict[str, TemplateFit]

    @property
    def nominal(self) -> TemplateFit:
        return next(iter(self.fits.values()))

    @property
    def modelling_error(self) -> float | None:
        """The furthest that another generator's templates move kappa."""
        return max((abs(fit.value - self.nominal.value) for fit in [*self.fits.values()][1:]), default=None)

    def rows(self) -> list[Row]:
        return [
            {
                "templates": name,
                "kappa": fit.value,
                "kappa_error": fit.error,
                "data_error": fit.data_error,
                "template_error": fit.template_error,
                "modelling_error": self.modelling_error if fit is self.nominal else None,
                "at_boundary": fit.at_boundary,
                "low_95": fit.interval[0],
                "high_95": fit.interval[1],
                "p_value": fit.p_value,
                "describes_data": None if fit.p_value is None else fit.p_value >= _DESCRIBES,
                "jets": self.jets,
                "input": self.source,
            }
            for name, fit in self.fits.items()
        ]

    def section(self) -> Section:
        fit, name, spread = self.nominal, next(iter(self.fits)), self.modelling_error
        modelling = "" if spread is None else f" ± {spread:.3f} (generators)"
        sentences = [
            f"With {name}'s templates, kappa = {Estimate(fit.value, fit.error):.3f} (statistical){modelling} "
            f"in the {self.jets:,} jets of {self.source}.",
            self._goodness(),
        ]
        if fit.at_boundary and (fit.p_value is None or fit.p_value >= _DESCRIBES):
            low, high = fit.interval
            sentences.append(
                f"The fit is at its boundary, so quote the 95 % interval: {low:.3f} to {high:.3f}."
            )
        if spread is None:
            sentences.append("This run has scored no other generator, so there is no modelling error.")
        table = [
            {
                "templates": name,
                "kappa": f"{Estimate(fit.value, fit.error):.3f}",
                "from the data": f"{fit.data_error:.3f}",
                "from the templates": f"{fit.template_error:.3f}",
                "95 % interval": "{:.3f} to {:.3f}".format(*fit.interval),
                "p-value": "" if fit.p_value is None else f"{fit.p_value:.2g}",
            }
            for name, fit in self.fits.items()
        ]
        caption = "The templates are each generator's labelled jets that the tagger did not train on."
        return Section(title="Your measurement of kappa", sentences=sentences, table=table, caption=caption)

    def _goodness(self) -> str:
        tested = {name: fit.p_value for name, fit in self.fits.items() if fit.p_value is not None}
        good = {name: self.fits[name] for name, p_value in tested.items() if p_value >= _DESCRIBES}
        if not tested:
            return "Under three bins are filled, so the fit's goodness cannot be tested."
        if not good:
            return (
                f"No mixture of any generator's signal and background describes these jets (p = "
                f"{max(tested.values()):.2g} at best), so do not trust this kappa."
            )
        if (nominal := next(iter(self.fits))) in good:
            others = ", ".join(name for name in tested if name not in good)
            caveat = f" No mixture of {others} does, so the modelling error may be too large." * bool(others)
            return f"That mixture describes these jets (p = {tested[nominal]:.2g}).{caveat}"
        others = "; ".join(
            f"{name}, with kappa = {Estimate(f.value, f.error):.3f}" for name, f in good.items()
        )
        return f"No mixture of {nominal}'s templates describes these jets. These do: {others}."

    def figure(self) -> Figure:
        figure = Figure(figsize=(7.2, 6.4), layout="constrained")
        above, below = figure.subplots(2, sharex=True, height_ratios=[2, 1])
        counts = self.nominal.counts
        bins, noise = np.arange(len(counts)), abs(counts) ** 0.5
        above.errorbar(bins, counts, noise, fmt="ko", label="data")
        for (name, fit), colour in zip(self.fits.items(), cycle(COLOURS)):
            mix, templates = counts.sum() * np.array([1 - fit.value, fit.value]), self.templates[name]
            model = mix @ templates.shares
            above.stairs(
                model, [*(bins - 0.5), bins[-1] + 0.5], color=colour, label=f"{name}, {fit.value:.3f}"
            )
            scale, error = (
                np.where(model > 0, model, np.nan),
                np.sqrt(noise**2 + mix**2 @ templates.variances),
            )
            below.errorbar(bins, counts / scale, error / scale, fmt="o", color=colour, ms=4)
        below.axhline(1, color="black", linestyle=":", linewidth=1)
        above.set(ylabel="Jets")
        below.set(xlabel="Bin of the tagger's output", ylabel="Data / fit")
        return with_legend(figure)
