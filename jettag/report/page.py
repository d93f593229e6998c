"""report.html: one file that needs no network."""

import csv
import math
from typing import Any

import numpy as np
from plotly.offline import get_plotlyjs

from jettag.report.comparison import Comparison
from jettag.report.figure import FAMILY_STYLES, axis_titles
from jettag.report.findings import findings
from jettag.report.performance import CURVE_EFFICIENCIES, Performance
from jettag.report.results import Result
from jettag.report.sections import TEMPLATES, Section
from jettag.report.table import CAPTION, cells
from jettag.stats import pareto_front


def render_page(comparisons: list[Comparison], notes: list[str], sections: list[Section]) -> str:
    runs = [result.run for comparison in comparisons for result in comparison.results]
    samples = {(s.data, s): None for c in comparisons for s in (c.nominal, c.shifted) if s}
    content = {
        "comparisons": [_comparison(comparison) for comparison in comparisons],
        "families": {
            family: [name, colour, symbol] for family, (name, colour, _, symbol) in FAMILY_STYLES.items()
        },
        "efficiencies": CURVE_EFFICIENCIES,
    }
    return TEMPLATES.get_template("report.html").render(
        content=_plain(content),
        notes=notes,
        sections=sections,
        caption=CAPTION,
        samples=samples,
        versions=sorted({", ".join(f"{k} {v}" for k, v in run.config.versions.items()) for run in runs}),
        plotly=get_plotlyjs(),
    )


def _comparison(comparison: Comparison) -> dict[str, Any]:
    points = np.reshape([comparison.point(result) for result in comparison.admitted], (-1, 4))
    return {
        "title": comparison.title,
        "samples": [sample and sample.name for sample in (comparison.nominal, comparison.shifted)],
        "axes": axis_titles(comparison),
        "findings": findings(comparison),
        "corners": points[pareto_front(points[:, 0], points[:, 2])][:, ::2],
        "ptEdges": comparison.nominal.pt_edges,
        "taggers": [
            _tagger(comparison, r, row) for r, row in zip(comparison.results, cells(comparison), strict=True)
        ],
    }


def _tagger(comparison: Comparison, result: Result, row: dict[str, str]) -> dict[str, Any]:
    config, history = result.run.config, result.run.path / "history.csv"
    epochs = (
        list(csv.DictReader(history.read_text(encoding="utf-8").splitlines())) if history.exists() else []
    )
    sculpting = result.nominal.test["sculpting"]
    more = {
        "mass sculpting": "" if math.isnan(sculpting.value) else f"{sculpting:.4f}",
        "parameters": str(result.run.manifest.parameters or ""),
        "trained on": ", ".join(seen.sample for seen in config.trained_on),
    }
    return {
        "name": comparison.names[result],
        "run": result.run.path.name,
        "family": config.model["name"],
        "cells": list((row | more).items()),
        "point": comparison.point(result) if result in comparison.contenders else None,
        "sawShifted": config.saw_shifted,
        "chosen": result in comparison.chosen,
        "scoreEdges": result.nominal.score_edges,
        "samples": [_sample(performance) for performance in (result.nominal, result.shifted) if performance],
        "losses": {
            kind: [float(epoch[f"{kind}_loss"]) for epoch in epochs] for kind in ("training", "validation")
        },
    }


def _sample(performance: Performance) -> dict[str, Any]:
    by_pt = [figures["auc"] for figures in performance.by_pt]
    return {"curve": performance.curve, "scores": performance.score_shares, "byPt": by_pt}


def _plain(value: Any) -> Any:
    """For JSON: lists, six digits, and null for what is not finite."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value
