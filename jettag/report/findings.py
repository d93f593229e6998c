"""What the comparisons say, in plain sentences."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from jettag.report.comparison import Comparison
from jettag.report.performance import CLASSES
from jettag.report.results import Result
from jettag.stats.spectra import spectrum_distance

_REVERSAL_SIGMAS = 3
_PT_P_VALUE, _PT_DISTANCE = 1e-3, 0.02


def findings(comparison: Comparison) -> list[str]:
    """The main finding comes first."""
    view, shifted = comparison.view, comparison.shifted
    if shifted is None:
        return ["These runs have scored no shifted sample, so they have no gap."]
    if not comparison.chosen:
        return [f"No tagger that has learned has a finite {view.gap_words} on {shifted.name}."]
    sentences = [_within_limit(comparison, view.max_gap)] if view.max_gap else []
    # Along a frontier, merit and gap rise together.
    by_merit = sorted(comparison.chosen, key=lambda result: comparison.point(result, "validation")[0].value)
    gaps = [comparison.point(result)[1].value for result in (by_merit[0], by_merit[-1])]
    steadiest = f"; the most resilient is {_quote(comparison, by_merit[0])}" if gaps[0] < gaps[1] else ""
    strongest = _quote(comparison, by_merit[-1])
    sentences.append(f"The strongest tagger, chosen on validation jets, is {strongest}{steadiest}.")
    if comparison.hypervolume:
        sentences.append(
            f"The frontier holds {len(by_merit)} of {len(comparison.results)} taggers. Its hypervolume above "
            f"AUC 0.5 and below a gap of {view.largest_gap:g} % is {comparison.hypervolume:.2f}."
        )
    if failed := sum(not result.learned for result in comparison.results):
        sentences.append(f"{failed} diverged or failed to learn, and stay off the frontier.")
    return sentences + list(_pt_differences(comparison))


def _quote(comparison: Comparison, result: Result) -> str:
    view, (merit, gap) = comparison.view, comparison.point(result)
    assert comparison.shifted
    return (
        f"{comparison.names[result]}, with {view.merit_words} {merit:{view.merit_format}} on "
        f"{comparison.nominal.name} and {view.gap_words} {gap:.2f} % to {comparison.shifted.name} "
        f"(runs/{result.run.path.name})"
    )


def _within_limit(comparison: Comparison, max_gap: float) -> str:
    limit = f"{comparison.view.gap_words} under {max_gap:g} %"
    if (best := comparison.best_within(max_gap)) is None:
        nearest = min(comparison.chosen, key=lambda result: comparison.point(result, "validation")[1].value)
        return (
            f"No tagger keeps its {limit} on the validation jets, which choose. The nearest there, at "
            f"{comparison.point(nearest, 'validation')[1]:.2f} %, is {_quote(comparison, nearest)}."
        )
    within, leading = comparison.tradeoff_of(comparison.admitted).limit_probabilities(
        comparison.admitted.index(best), max_gap
    )
    return (
        f"The best tagger with its {limit} on validation jets is {_quote(comparison, best)}. "
        f"On test jets it is under the limit with probability {within:.2f}, "
        f"and also the best such tagger with probability {leading:.2f}."
    )


def _pt_differences(comparison: Comparison) -> Iterator[str]:
    assert comparison.shifted
    spectra = {
        f"{sample.name} {name}": (sample.test.pt[members], sample.test.weight[members])
        for sample in (comparison.nominal, comparison.shifted)
        for name, label in CLASSES.items()
        if (members := sample.test.label == label).any()
    }
    differing = []
    for first, second in combinations(spectra, 2):
        if first.rsplit(" ", 1)[0] == second.rsplit(" ", 1)[0] or first.split()[-1] == second.split()[-1]:
            distance, p_value = spectrum_distance(*spectra[first], *spectra[second])
            if p_value < _PT_P_VALUE and distance > _PT_DISTANCE:
                differing.append(f"{first} and {second} ({distance:.2f})")
    if differing:
        yield (
            f"The jet pT spectra differ (Kolmogorov distance) between {', '.join(differing)}; "
            "data.match_pt=true reweights them."
        )


def disagreements(comparisons: list[Comparison]) -> list[str]:
    """Pairs of shifted samples that significantly reverse the order of two taggers' gaps."""
    sentences = []
    for first, second in combinations(comparisons, 2):
        runs = [[result.run for result in comparison.contenders] for comparison in (first, second)]
        common = [run for run in runs[0] if run in runs[1]]
        if len(common) < 2 or not first.shifted or not second.shifted:
            continue
        places = [[own.index(run) for run in common] for own in runs]
        sigmas = []
        for comparison, place in zip((first, second), places, strict=True):
            difference, error = (x[np.ix_(place, place)] for x in comparison.tradeoff.gap_differences())
            sigmas.append(difference / np.where(error > 0, error, np.inf))
        reversal = np.minimum(-sigmas[0], sigmas[1])
        if reversal.max() > _REVERSAL_SIGMAS:
            a, b = np.unravel_index(reversal.argmax(), reversal.shape)
            one, other = (first.names[first.contenders[places[0][index]]] for index in (a, b))
            sentences.append(
                f"{first.shifted.name} and {second.shifted.name} rank the taggers differently: {one} is more "
                f"resilient than {other} on {first.shifted.name} ({-sigmas[0][a, b]:.1f} sigma), "
                f"and less so on {second.shifted.name} ({sigmas[1][a, b]:.1f} sigma)."
            )
    return sentences
