"""What a frontier is asked to show."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat

from jettag.runs.folder import SawShifted
from jettag.settings import CONF, Settings, read_yaml


class View(Settings):
    axes: Literal["auc", "rejection", "kappa"]
    fraction: Annotated[float, Field(gt=0, lt=1)]
    efficiency: Annotated[float, Field(gt=0, lt=1)]
    shift_of: Literal["signal", "background"]
    saw_shifted: SawShifted
    max_gap: PositiveFloat | None
    largest_gap: PositiveFloat
    pt_bins: (
        Annotated[int, Field(ge=1, le=50)]
        | Annotated[
            list[Annotated[float, Field(ge=0, allow_inf_nan=True)]], Field(min_length=2, max_length=51)
        ]
    )

    @property
    def efficiencies(self) -> list[float]:
        """Those at which rejections are given."""
        return sorted({0.5, 0.3, self.efficiency}, reverse=True)

    @property
    def merit(self) -> str:
        """The name of the figure on the horizontal axis."""
        return rejection_name(self.efficiency) if self.axes == "rejection" else "auc"

    @property
    def moved(self) -> str:
        """The name of the figure whose relative change is on the vertical axis."""
        return f"{self.shift_of}_efficiency" if self.axes == "rejection" else self.axes

    @property
    def merit_words(self) -> str:
        return "AUC" if self.merit == "auc" else f"rejection at {100 * self.efficiency:g} %"

    @property
    def gap_words(self) -> str:
        return {"auc": "AUC gap", "kappa": "kappa bias"}.get(self.axes, f"{self.shift_of} efficiency shift")

    @property
    def merit_format(self) -> str:
        return ".4f" if self.merit == "auc" else ".1f"


def choose_view(changes: Mapping[str, Any]) -> View:
    defaults = read_yaml(CONF / "frontier.yaml")
    return View.parse({key: defaults[key] for key in View.model_fields} | dict(changes))


def rejection_name(efficiency: float) -> str:
    return f"rejection{100 * efficiency:g}"
