"""What a table's columns mean: the known layouts, and a user's own mapping."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from jettag.data.clustering import Clustering
from jettag.data.momenta import MOMENTUM, complete_set
from jettag.errors import JettagError
from jettag.settings import Settings


def _names(value: object) -> object:
    return value if isinstance(value, list | tuple) else re.split(r"\s*,\s*", str(value))


Names = Annotated[list[str], BeforeValidator(_names)]

OPTIONAL = ("pid", "charge", "label", "weight", "training_weight", "event")


class Reading(Settings):
    """How to read jets. A column is a name, `name[i]` along its last axis, or a product or ratio of those."""

    pt: str | None = None
    y: str | None = None
    eta: str | None = None
    phi: str | None = None
    px: str | None = None
    py: str | None = None
    pz: str | None = None
    energy: str | None = None
    mass: str | None = None
    pid: str | None = None
    charge: str | None = None
    extras: Names = []  # noqa: RUF012
    label: str | None = None
    signal: Names = []  # noqa: RUF012
    background: Names = []  # noqa: RUF012
    weight: str | None = None
    training_weight: str | None = None
    event: str | None = None
    unit: Annotated[Literal["gev", "mev"], BeforeValidator(lambda unit: str(unit).lower())] | None = None
    tree: str | None = None
    jets: Clustering = Clustering()

    def changed(self, other: "Reading") -> "Reading":
        """With what `other` sets explicitly, None included."""
        mine, theirs = (reading.model_dump(exclude_unset=True) for reading in (self, other))
        return Reading(**mine | theirs | {"jets": mine.get("jets", {}) | theirs.get("jets", {})})


_FOUR_VECTORS = {"px": "part_px", "py": "part_py", "pz": "part_pz", "energy": "part_energy"}
_ATLAS = {"pt": "fjet_clus_pt", "eta": "fjet_clus_eta", "phi": "fjet_clus_phi", "energy": "fjet_clus_E"}
_USUAL = {"pid": "part_pid", "charge": "part_charge", "label": "label", "weight": "weight", "event": "event"}
_USUAL |= {"training_weight": "training_weights"}

# In order of trial: the column that marks a layout, beside its momenta, and its columns.
LAYOUTS: dict[str, tuple[str, dict[str, Any]]] = {
    "jettag": ("part_y", {"pt": "part_pt", "y": "part_y", "phi": "part_phi"}),
    "EnergyFlow": ("X", {"pt": "X[0]", "y": "X[1]", "phi": "X[2]", "pid": "X[3]", "label": "y"}),
    "top/QCD npz": (
        "data",
        {"pt": "data[0]", "y": "data[1]", "phi": "data[2]", "pid": "data[3]", "label": "labels"},
    ),
    "JetClass": ("label_QCD", _FOUR_VECTORS),
    "JetClass-II": ("jet_label", _FOUR_VECTORS | {"label": "jet_label"}),
    "weaver": ("part_px", _FOUR_VECTORS),
    "top reference": ("PX", {"px": "PX", "py": "PY", "pz": "PZ", "energy": "E", "label": "is_signal_new"}),
    "ATLAS": (
        "fjet_clus_pt",
        _ATLAS | {"label": "labels", "event": "EventInfo_mcEventNumber", "unit": "mev"},
    ),
}


def terms(expression: str, present: list[str]) -> list[tuple[str, str, int | None]]:
    """The (operator, column, index) of each factor. Letter case matters only where it tells columns apart."""
    whole = _term(expression, present)
    if whole is not None:
        return [("*", *whole)]
    pieces = ["*", *re.split(r"\s*([*/])\s*", expression)]
    found = [_term(piece, present) for piece in pieces[1::2]]
    if None in found:
        raise JettagError(f"has no column {pieces[1::2][found.index(None)]}; it has {', '.join(present)}")
    return [(operator, *term) for operator, term in zip(pieces[::2], found, strict=True) if term]


def _term(text: str, present: list[str]) -> tuple[str, int | None] | None:
    indexed = None if text in present else re.fullmatch(r"(.+)\[(\d+)\]", text)
    name = indexed[1] if indexed else text
    matches = [name] if name in present else [column for column in present if column.lower() == name.lower()]
    return (matches[0], int(indexed[2]) if indexed else None) if len(matches) == 1 else None


def recognise(present: list[str], asked: Reading) -> tuple[str, Reading]:
    """The layout of a table with these columns, with the user's choices on top."""

    def has(column: str) -> bool:
        return _term(column, present) is not None

    name, columns = "mapped by hand", dict[str, Any]()
    for known, (mark, layout) in LAYOUTS.items():
        if has(mark) and all(has(layout[key]) for key in MOMENTUM if key in layout):
            name, columns = known, layout
            break
    if any(getattr(asked, key) for key in MOMENTUM):
        columns = {key: column for key, column in columns.items() if key not in MOMENTUM}
    usual = _USUAL | ({"training_weight": "weights"} if name == "ATLAS" and has("weights") else {})
    columns = {key: value for key, value in (usual | columns).items() if key not in OPTIONAL or has(value)}
    if name == "JetClass" and not (asked.signal or asked.label):
        columns |= {"signal": "label_Tbqq", "background": "label_QCD"}
    if asked.weight and asked.training_weight:
        raise JettagError("give read.weight or read.training_weight, not both; a product is written a*b")
    if asked.training_weight:
        columns.pop("weight", None)
    reading = Reading(**columns).changed(asked)

    if not complete_set([key for key in MOMENTUM if getattr(reading, key)]):
        raise JettagError(
            "no known layout fits; name the columns with read.pt, read.y or read.eta, and read.phi, "
            f"or with read.px, .py, .pz and .energy (data.read.* for a data set). It has {', '.join(present)}"
        )
    return name, reading
