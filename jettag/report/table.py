"""A comparison as a short table, for the terminal and for LaTeX."""

import math

from rich import box
from rich.table import Table
from rich.text import Text

from jettag.report.comparison import Comparison
from jettag.stats import Estimate

CAPTION = (
    "Test jets, with sample errors. The frontier is chosen on validation jets; P is the chance to lie on it."
)
_LATEX = {c: f"\\{c}" for c in "#$%&_{}"} | {"±": r"$\pm$", "[": "{[}", "*": "{*}"}
_LATEX |= {
    c: f"\\text{name}{{}}"
    for c, name in zip(
        "\\~^<>|", ("backslash", "asciitilde", "asciicircum", "less", "greater", "bar"), strict=True
    )
}


def cells(comparison: Comparison, with_frontier: bool = True) -> list[dict[str, str]]:
    view, shifted, rows = comparison.view, comparison.shifted, []
    moved, gap_words = view.moved, view.gap_words
    if shifted and len(held := {*shifted.test.label.tolist()}) == 1:  # no AUC, so show what it does have
        name = "signal" if 1 in held else "background"
        moved, gap_words = f"{name}_efficiency", f"{name} efficiency shift"
    for result in comparison.results:
        nominal, other = result.parts("test")
        row = {"tagger": comparison.names[result]}
        row[f"{view.merit_words} {comparison.nominal.name}"] = _text(nominal[view.merit], view.merit_format)
        if shifted and other:
            figure = "AUC" if moved == "auc" else moved.rpartition("_")[2]
            if moved == "kappa":
                row[f"kappa {comparison.nominal.name}"] = _text(nominal[moved], ".4f")
            row[f"{figure} {shifted.name} "] = _text(other[moved], ".4f")
            row[f"{gap_words}, %"] = _text(result.gap(moved), ".2f")
        if any(len(repeats) > 1 for repeats in comparison.repeats.values()):
            auc, gap = comparison.seed_spread(result)
            row["seed spread: AUC, gap"] = "" if math.isnan(auc) else f"{auc:.4f}, {gap:.2f}"
        if any(other.run.config.saw_shifted != "none" for other in comparison.results):
            row["saw shifted"] = result.run.config.saw_shifted
        status = result.run.manifest.status
        if with_frontier:
            probability = comparison.frontier_probability.get(result)
            row["frontier"] = "yes" * (result in comparison.chosen) if result.learned else status
            row["P"] = "" if probability is None else f"{probability:.2f}"
        else:
            row["status"] = status
        rows.append(row)
    return rows


def _text(estimate: Estimate, spec: str) -> str:
    return "" if math.isnan(estimate.value) else f"{estimate:{spec}}"


def terminal_table(comparison: Comparison, with_frontier: bool) -> Table:
    caption = CAPTION if with_frontier else CAPTION.split(" The")[0]
    return rich_table(comparison.title, cells(comparison, with_frontier), caption)


def rich_table(title: str, rows: list[dict[str, str]], caption: str) -> Table:
    """Only the first column gives way on a narrow terminal."""
    table = Table(
        title=Text(title), caption=caption, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )
    first, *others = rows[0]
    table.add_column(Text(first), overflow="fold", min_width=12)
    for heading in others:
        table.add_column(Text(heading), justify="right", min_width=max(len(row[heading]) for row in rows))
    for row in rows:
        table.add_row(*map(Text, row.values()))
    return table


def latex_table(title: str, rows: list[dict[str, str]], caption: str) -> str:
    """Needs the booktabs and longtable packages."""
    escapes = str.maketrans(_LATEX)
    head, *body = (
        " & ".join(cell.translate(escapes) for cell in line) + r" \\"
        for line in [rows[0], *(r.values() for r in rows)]
    )
    return "\n".join(
        [
            rf"\begin{{longtable}}{{l{'r' * (len(rows[0]) - 1)}}}",
            rf"\caption{{{title.translate(escapes)}. {caption.translate(escapes)}}} \\",
            r"\toprule",
            head,
            r"\midrule",
            r"\endhead",
            *body,
            r"\bottomrule",
            "\\end{longtable}\n",
        ]
    )
