"""Table 2 of the paper, and what it says."""

from collections.abc import Iterator

from jettag import stats
from jettag.report.kappa.reading import Pool
from jettag.report.kappa.trials import Case, Tagger
from jettag.report.sections import Section
from jettag.stats.corrections import Method


def best_reweighting(taggers: list[Tagger]) -> Method | None:
    """The one that reads held-out validation jets best, over all taggers, trainings and fractions."""
    return min(sorted(taggers[0].misses), key=lambda m: sum(t.misses[m] ** 2 for t in taggers), default=None)


def kappa_section(taggers: list[Tagger]) -> Section:
    pools, setup = taggers[0].first.pools, taggers[0].first.setup
    best, table = best_reweighting(taggers), []
    headline = best or setup.calibrations[-1]
    for tagger in taggers:
        for pool in pools.every:
            for fraction in setup.fractions:
                found = {
                    m: tagger.outcomes.get(Case(m, pool.sample.name, fraction)) for m in setup.calibrations
                }
                if judged := found.get("none" if pool is pools.nominal else headline):
                    row = {
                        "tagger": tagger.name,
                        "pseudo-data": pool.sample.name,
                        "true kappa": f"{fraction:g}",
                    }
                    row |= {m: f"{outcome.kappa:.3f}" if outcome else "" for m, outcome in found.items()}
                    row["within 2 errors"] = "yes" if judged.within_two_errors else "no"
                    row[f"within {setup.tolerance:g}"] = stats.equivalence(judged.bias, setup.tolerance)
                    table.append(row)
    fewest = min(len(outcome.values) for tagger in taggers for outcome in tagger.outcomes.values())
    caption = (
        f"Means of {setup.experiments} pseudo-experiments of {setup.jets:,} test jets. The errors hold "
        f"the finite test and validation samples, {'and' if fewest > 1 else 'but not'} retraining. "
        f"The verdicts are on '{headline}', and for {pools.nominal.sample.name} on 'none'."
    )
    if "templates" in setup.calibrations:
        caption += " 'templates' ends its reweighting on the labelled validation jets that 'direct' uses."
    sentences = list(_sentences(taggers, headline, chosen=best is not None))
    return Section(title="Measuring kappa", sentences=sentences, table=table, caption=caption)


def _sentences(taggers: list[Tagger], headline: Method, chosen: bool) -> Iterator[str]:
    pools, setup = taggers[0].first.pools, taggers[0].first.setup

    def summary(method: Method, pool: Pool) -> str:
        cases = [Case(method, pool.sample.name, fraction) for fraction in setup.fractions]
        found = [(tagger.name, tagger.outcomes[case]) for tagger in taggers for case in cases]
        name, worst = max(found, key=lambda pair: abs(pair[1].bias.value))
        return (
            f"{sum(outcome.within_two_errors for _, outcome in found)} of {len(found)} fits on "
            f"{pool.sample.name} lie within two errors of the truth. The furthest is {name}, which reads "
            f"{worst.case.fraction:g} as {worst.kappa:.3f}."
        )

    if (calibrated_on := pools.calibrated_on) and headline != "none":
        why = ", the best reweighting on validation jets" if chosen else ""
        yield f"Calibrated by '{headline}'{why}, {summary(headline, calibrated_on)}"
        for pool in pools.shifted:
            if pool is not calibrated_on:
                yield f"With that calibration on {calibrated_on.sample.name}, {summary(headline, pool)}"
    if "none" in setup.calibrations:
        yield from (f"Uncalibrated, {summary('none', pool)}" for pool in pools.every)
