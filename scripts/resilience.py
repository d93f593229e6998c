"""Judge the methods under a folder against the frontier of `recipe=paper` and the expert features.

Usage: python scripts/resilience.py OUT   (docs/resilience.md says how to fill OUT)
"""

import sys
from pathlib import Path

import numpy as np

from jettag.report.comparison import compare
from jettag.report.view import choose_view
from jettag.runs.folder import finished_runs
from jettag.stats import Measured


def mean_auc(results, side):
    """Over seeds, with the influences of that mean."""
    measured = [getattr(result, side).test.measured["auc"] for result in results]
    return Measured(*(np.mean(part, axis=0) for part in zip(*measured, strict=True)))


def is_reference(result):
    config = result.run.config
    return not config.objective and (config.recipe is None or config.recipe["name"] == "paper")


for comparison in compare(finished_runs(Path(sys.argv[1])), choose_view({})):
    line = comparison.front_of([result for result in comparison.admitted if is_reference(result)])
    print(f"\n{comparison.title}; the line joins {', '.join(comparison.names[result] for result in line)}\n")
    print("| Method | Seeds | AUC nominal | AUC shifted | Gap, % | Line, % | Margin | P(1, 0.9, 0.5) |")
    print("|---" * 8 + "|")
    methods = {tuple(comparison.repeats[r]) for r in comparison.contenders if not is_reference(r)}
    for repeats in sorted(map(list, methods), key=lambda repeats: repeats[0].run.config.label):
        verdicts = [comparison.beats(repeats, line, factor) for factor in (1, 0.9, 0.5)]
        gap = np.mean([result.gap() for result in repeats], axis=0)
        aucs = (f"{mean_auc(repeats, side).estimate:.4f}" for side in ("nominal", "shifted"))
        chances = ", ".join(f"{verdict.probability:.2f}" for verdict in verdicts)
        figures = f"{gap[0]:.2f} ± {gap[1]:.2f}", f"{verdicts[0].line:.2f}", f"{verdicts[0].margin:.2f}"
        print("", repeats[0].run.config.label, len(repeats), *aucs, *figures, chances, "", sep=" | ")
