"""How much of a tagger's information on kappa its bins keep, on nominal test jets."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from jettag import stats
from jettag.data.jets import Array
from jettag.report.kappa.figures import grid
from jettag.report.kappa.trials import Tagger
from jettag.report.sections import Section
from jettag.report.sheets import Row, flat
from jettag.report.style import COLOURS, logarithmic_x, with_legend
from jettag.stats import Estimate, Measured
from jettag.stats.mixture import mixture_weights

FINE = 200
_COUNTS = {2, 3, 4, 6, 8, 12, 16, 32}


def retention_rows(tagger: Tagger) -> Iterator[Row]:
    reading, pool = tagger.first, tagger.first.pools.nominal
    reference, fraction, test = reading.reference, reading.setup.binned_at, pool.test
    chosen_on, logits = reference.scores(fraction), reading.outputs(pool).tagger
    weights = mixture_weights(test.label, fraction, test.weight)
    held_out = stats.ClassifierScores(reference.calibration.log_ratio(logits), fraction, weights)

    def achieved(index: Array) -> Measured:
        value, influence = stats.achieved_information(test.label, index, fraction, test.weight)
        return Measured(value, test.events.sums(influence))

    fine = achieved(stats.bin_of(reference.logit_edges(chosen_on, chosen_on.quantile_edges(FINE)), logits))
    schemes = {"optimal": chosen_on.optimal_edges, "quantile": chosen_on.quantile_edges}
    for bins in sorted(_COUNTS | {reading.setup.bins}):
        for scheme, choose in (schemes | {"equal width": chosen_on.equal_width_edges}).items():
            index = stats.bin_of(reference.logit_edges(chosen_on, choose(bins)), logits)
            retention, kept = held_out.retention(index), achieved(index)
            share = kept.value / fine.value if fine.value > 0 else np.nan
            yield flat(
                {
                    "tagger": tagger.name,
                    "scheme": scheme,
                    "bins": bins,
                    "fraction": fraction,
                    "retention": Estimate(retention.value, retention.error),
                    "retention_kind": retention.kind,
                    "information": kept.estimate,
                    "share_of_fine": Measured(
                        share, (kept.influence - share * fine.influence) / (fine.value or 1)
                    ).estimate,
                }
            )


def _text(row: Row, name: str) -> str:
    return "" if row[name] is None else f"{Estimate(row[name], row[f'{name}_error']):.3f}"


def bins_section(rows: list[Row], bins: int) -> Section:
    used = [row for row in rows if row["bins"] == bins]
    sentences = [
        f"{bins} optimal bins of {row['tagger']} keep {_text(row, 'share_of_fine')} of the information of "
        f"{FINE} fine ones."
        for row in used
        if row["scheme"] == "optimal" and row["share_of_fine"]
    ]
    table = [
        {
            "tagger": row["tagger"],
            f"{bins} bins": row["scheme"],
            f"retention ({row['retention_kind']})": _text(row, "retention"),
            "information per jet": _text(row, "information"),
            f"share of {FINE} bins'": _text(row, "share_of_fine"),
        }
        for row in used
    ]
    caption = (
        f"Chosen on validation jets for kappa = {rows[0]['fraction']:g}, and measured on nominal test jets. "
        "The retention trusts the tagger's score; the information is from the labels."
    )
    return Section(title="Bins for kappa", sentences=sentences, table=table, caption=caption)


def retention_figure(rows: list[Row]) -> Figure:
    names = list(dict.fromkeys(row["tagger"] for row in rows))
    figure, panels = grid(
        names, {"retention": "Retention", "share_of_fine": f"Information / {FINE} bins'"}.items()
    )
    for axes, name, (column, title) in panels:
        for scheme, colour in zip(dict.fromkeys(row["scheme"] for row in rows), cycle(COLOURS)):
            own = [row for row in rows if (row["tagger"], row["scheme"]) == (name, scheme)]
            x, y, error = np.array([(r["bins"], r[column], r[f"{column}_error"]) for r in own], float).T
            axes.errorbar(x, y, error, fmt="o-", color=colour, ms=4, label=scheme)
        kind = rows[0]["retention_kind"] if column == "retention" else "from labels"
        axes.set(xlabel="Bins", ylabel=title, title=f"{name}, {kind}")
        logarithmic_x(axes, (row["bins"] for row in rows))
    return with_legend(figure)
