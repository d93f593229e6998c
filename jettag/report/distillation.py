"""Students beside their baselines, the contour to their teacher, and the frontier."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jettag import stats
from jettag.data.jets import Array
from jettag.report.comparison import Comparison
from jettag.report.figure import FAMILY_STYLES, FILLS, axis_titles, draw_panel, panels
from jettag.report.results import Result
from jettag.report.sections import Section
from jettag.report.sheets import Row, flat
from jettag.report.style import COLOURS
from jettag.runs.scores import read_logits
from jettag.stats import Estimate
from jettag.stats.lines import Verdict, beats, gap_on_curve, mixed_logits

TEACHER_SHARES = np.linspace(0, 1, 11)
SURE = 0.95


@dataclass(frozen=True)
class Student:
    """One architecture on one shifted sample. Each seed at which both have learned gives a pair."""

    label: str
    comparison: Comparison
    pairs: list[tuple[Result, Result]]
    """Baseline and student."""
    teacher: Callable[[str], Array]
    """The logits of a sample."""

    @cached_property
    def contours(self) -> stats.Tradeoff:
        """For each seed in turn: the contour from the baseline to the teacher, and then the student."""
        nominal, shifted = self.comparison.nominal, self.comparison.shifted
        assert shifted
        sides = []
        for jets in (nominal, shifted):
            teacher, logits = self.teacher(jets.name), []
            for pair in self.pairs:
                baseline, student = (read_logits(result.run.scores_file(jets.name)) for result in pair)
                logits += [*(mixed_logits(teacher, baseline, share) for share in TEACHER_SHARES), student]
            sides.append([jets.test.roc(values).auc() for values in logits])
        return stats.Tradeoff.of(sides[0], sides[0], sides[1], self.comparison.shared_events)

    @cached_property
    def points(self) -> Array:
        """The contour and then the student, as (AUC, gap) means over seeds."""
        points: Array = (
            np.column_stack([self.contours.merit, self.contours.gap]).reshape(len(self.pairs), -1, 2).mean(0)
        )
        return points

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        size, comparison = len(TEACHER_SHARES) + 1, self.comparison
        curves = [range(seed * size, (seed + 1) * size - 1) for seed in range(len(self.pairs))]
        plain = [result for result in comparison.admitted if not result.run.config.objective]
        return {
            "contour": beats(self.contours, [(curve.stop, curve) for curve in curves], gap_on_curve),
            "frontier": comparison.beats([student for _, student in self.pairs], comparison.front_of(plain)),
        }

    def figures(self, place: int) -> tuple[Estimate, Estimate]:
        """The AUC and gap at a place of `points`, with the first seed's sample errors."""
        index = place % (len(TEACHER_SHARES) + 1)
        return tuple(
            Estimate(float(value), estimate.error)
            for value, estimate in zip(self.points[place], self.contours.point(index), strict=True)
        )  # type: ignore[return-value]

    def row(self) -> Row:
        assert self.comparison.shifted
        row = {"student": self.label, "shifted": self.comparison.shifted.name, "seeds": len(self.pairs)}
        if not self.pairs:
            return row
        first = self.pairs[0][1]
        row |= {"run": first.run.path.name, "parameters": first.run.manifest.parameters}
        row["saw_shifted"] = first.run.config.saw_shifted
        for role, place in (("teacher", -2), ("baseline", 0), ("student", -1)):
            row[f"{role}_auc"], row[f"{role}_gap_percent"] = self.figures(place)
        row["student_auc_seed_spread"], row["student_gap_seed_spread"] = self.comparison.seed_spread(first)
        for name, verdict in self.verdicts.items():
            row |= {f"{name}_margin": verdict.margin, f"p_beats_{name}": verdict.probability}
            row[f"beats_{name}"] = verdict.probability >= SURE
        return flat(row)


def distillation_section(teacher: str, students: list[Student]) -> Section:
    sentences, table = [], []
    for comparison in dict.fromkeys(student.comparison for student in students):
        assert comparison.shifted
        own = [student for student in students if student.comparison is comparison]
        wins = [
            sum(s.verdicts[name].probability >= SURE for s in own if s.pairs)
            for name in ("contour", "frontier")
        ]
        sentences.append(
            f"{wins[0]} of {len(own)} students of {teacher} beat their contour, and {wins[1]} the "
            f"frontier, on {comparison.shifted.name}, with a probability of at least {SURE}."
        )
        for student in own:
            if not student.pairs:
                sentences.append(f"{student.label} or its baseline failed to learn at every seed.")
                continue
            row = {"student": student.label, "sample": comparison.shifted.name}
            for role, place in (("baseline", 0), ("student", -1)):
                auc, gap = student.figures(place)
                row |= {f"{role} AUC": f"{auc:.4f}", f"{role} gap, %": f"{gap:.2f}"}
            table.append(row | {f"P(beats {k})": f"{v.probability:.2f}" for k, v in student.verdicts.items()})
    for way in {s.pairs[0][1].run.config.saw_shifted for s in students if s.pairs} - {"none"}:
        sentences.append(
            f"These students saw {way} shifted jets, which their baselines and the frontier did not."
        )
    caption = "Means on test jets, with sample errors. P is paired, over jets and any repeated seeds."
    return Section(title="Distillation", sentences=sentences, table=table, caption=caption)


def _by_comparison(students: list[Student]) -> dict[Comparison, list[Student]]:
    return {s.comparison: [o for o in students if o.comparison is s.comparison and o.pairs] for s in students}


def contour_figure(students: list[Student]) -> Figure:
    def draw(axes: Axes, comparison: Comparison) -> None:
        x_title, y_title = axis_titles(comparison)
        axes.set(xlabel=x_title, ylabel=y_title)
        axes.set_title(comparison.title, size=13)
        for index, student in enumerate(groups[comparison]):
            colour, points = COLOURS[index % (len(COLOURS) - 1)], student.points
            axes.plot(*points[:-1].T, color=colour, linewidth=1.2, label=student.label)
            axes.plot(*points[0], "o", color=colour, mfc="white", ms=8)
            margin = student.verdicts["contour"].margin
            axes.errorbar(
                points[-1, 0], points[-1, 1], yerr=margin.error, fmt="o", color=colour, ms=8, elinewidth=1
            )
            axes.plot(*points[-2], "k*", ms=15, label="Teacher")
        axes.plot([], [], "ko", mfc="white", label="Baseline")
        axes.plot([], [], "ko", label="Student, with its error from the contour")

    groups = _by_comparison(students)
    return panels(list(groups), draw)


def arrow_figure(students: list[Student]) -> Figure:
    def draw(axes: Axes, comparison: Comparison) -> None:
        draw_panel(
            axes, replace(comparison, results=[r for r in comparison.results if not r.run.config.objective])
        )
        for student in groups[comparison]:
            config = student.pairs[0][1].run.config
            colour = FAMILY_STYLES[config.model["name"]][1]
            arrow = {"arrowstyle": "-|>", "color": "black", "linewidth": 1.2, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", student.points[-1], student.points[0], arrowprops=arrow, zorder=5)
            axes.plot(
                *student.points[-1],
                "*",
                color=colour,
                mec="black",
                ms=12,
                fillstyle=FILLS[config.saw_shifted],
                label="Distilled, from the arrow's baseline",
            )
            axes.set_xlim(right=max(axes.get_xlim()[1], student.points[-1, 0] + 0.005))

    groups = _by_comparison(students)
    return panels(list(groups), draw)
