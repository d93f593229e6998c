"""The rows of results.csv, differences.csv and by_pt.csv. A figure that does not exist is None."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise
from typing import Any

from jettag.report.comparison import Comparison
from jettag.stats import Estimate

Row = dict[str, Any]


def flat(columns: Mapping[str, Any]) -> Row:
    row: Row = {}
    for name, value in columns.items():
        row |= (
            {name: value.value, f"{name}_error": value.error}
            if isinstance(value, Estimate)
            else {name: value}
        )
    return {
        name: None if isinstance(value, float) and math.isnan(value) else value for name, value in row.items()
    }


def result_rows(comparison: Comparison) -> Iterator[Row]:
    shifted = comparison.shifted
    for result in comparison.results:
        config, manifest = result.run.config, result.run.manifest
        auc_spread, gap_spread = comparison.seed_spread(result)
        yield flat(
            {
                "run": result.run.path.name,
                "tagger": comparison.names[result],
                "family": config.model["name"],
                "shifted": shifted and shifted.name,
                "parameters": manifest.parameters,
                "status": manifest.status,
                "saw_shifted": config.saw_shifted,
                "axes": comparison.view.axes,
                "on_frontier": result in comparison.chosen,
                "p_on_frontier": comparison.frontier_probability.get(result),
                **result.columns(comparison.view),
                "seeds": len(comparison.repeats[result]),
                "auc_nominal_seed_spread": auc_spread,
                "gap_percent_seed_spread": gap_spread,
                "validation_auc_nominal": result.nominal.validation["auc"],
                "validation_gap_percent": result.gap("auc", "validation"),
                "threshold": result.nominal.cut.threshold,
                "recipe": config.recipe and config.recipe["name"],
                "seed": config.seed,
                "data": (shifted or comparison.nominal).data,
                "trained_on": " ".join(seen.sample for seen in config.trained_on),
                "training_jets": sum(seen.jets or 0 for seen in config.trained_on) or None,
                "nominal_digest": comparison.nominal.scored.digest,
                "shifted_digest": shifted and shifted.scored.digest,
            }
        )


def difference_rows(comparison: Comparison) -> Iterator[Row]:
    """Each pair of contenders once: `run` minus `other`, with the paired error."""
    if not comparison.contenders or not comparison.shifted:
        return
    tradeoff, view = comparison.tradeoff, comparison.view
    sizes = {"auc": "gap_percent", "kappa": "kappa_bias_size"}
    figures = {
        view.merit: tradeoff.merit_differences(),
        sizes.get(view.axes, f"{view.shift_of}_shift_size"): tradeoff.gap_differences(),
    }
    names = [result.run.path.name for result in comparison.contenders]
    for lower, higher in combinations(range(len(names)), 2):
        row: Row = {"run": names[higher], "other": names[lower], "shifted": comparison.shifted.name}
        for name, (differences, errors) in figures.items():
            value, error = float(differences[higher, lower]), float(errors[higher, lower])
            row |= {f"{name}_difference": value, f"{name}_difference_error": error}
            row[f"{name}_sigmas"] = value / error if error else None
        yield row


def pt_rows(comparison: Comparison) -> Iterator[Row]:
    for result in comparison.results:
        for index, (low, high) in enumerate(pairwise(comparison.nominal.pt_edges)):
            place = {"run": result.run.path.name, "shifted": comparison.shifted and comparison.shifted.name}
            yield flat(place | {"pt_from": low, "pt_to": high} | result.columns(comparison.view, index))
