"""Gather the small tables and figures of `make reproduce` in OUT/results.

Usage: python scripts/collect_results.py OUT
"""

import csv
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from jettag.files import write_csv
from jettag.report.style import logarithmic_x, save_figure, with_legend

COLUMNS = (
    "tagger",
    "shifted",
    "status",
    "saw_shifted",
    "on_frontier",
    "p_on_frontier",
    "parameters",
    "recipe",
)
COLUMNS += ("training_jets", "auc_", "gap_percent")
COPIED = {
    "qg_frontier.png": "qg/frontier.png",
    "top_frontier.png": "top/frontier.png",
    **{name: f"qg/{name}" for name in ("distill_contours.png", "distill_arrows.png", "kappa_fitted.png")},
    "kappa_bias.png": "qg/kappa_bias.png",
}


def read(file):
    return list(csv.DictReader(file.read_text(encoding="utf-8").splitlines()))


def shortened(cell):
    """A number to five digits."""
    try:
        return int(cell) if cell.isdigit() else float(f"{float(cell):.5g}")
    except ValueError:
        return cell


def size_figure(rows):
    figure, curves = Figure(figsize=(12, 5), layout="constrained"), defaultdict(list)
    for row in sorted(rows, key=lambda row: int(row["training_jets"])):
        if row["shifted"] == rows[0]["shifted"] and row["status"] == "ok":
            curves[row["recipe"]].append(row)
    titles = {
        "auc_nominal": "AUC on nominal test jets",
        "gap_percent": f"AUC gap to {rows[0]['shifted']} [%]",
    }
    for axes, (column, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for recipe, own in curves.items():
            points = np.array(
                [(row["training_jets"], row[column], row[f"{column}_error"]) for row in own], float
            )
            axes.errorbar(*points.T, fmt="o-", label=f"PFN (8, 50), recipe={recipe}")
        axes.set(xlabel="Training jets", ylabel=title)
        logarithmic_x(axes, (int(row["training_jets"]) for row in rows))
    return with_legend(figure)


out = Path(sys.argv[1])
results = out / "results"
tables = {
    name: [
        {k: v for k, v in row.items() if k.startswith(COLUMNS)} for row in read(out / name / "results.csv")
    ]
    for name in ("qg", "top", "sizes")
} | {name: read(out / "qg" / f"{name}.csv") for name in ("distill", "kappa", "kappa_bins")}
for name, rows in tables.items():
    write_csv(results / f"{name}.csv", [{key: shortened(cell) for key, cell in row.items()} for row in rows])
for name, source in COPIED.items():
    shutil.copyfile(out / source, results / name)
save_figure(lambda: size_figure(tables["sizes"]), [results / "sizes.png"])
print("wrote", results)
