"""From a file's classes to signal and background."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from jettag.data.jets import Array, Jets
from jettag.data.readers.layouts import Reading
from jettag.errors import JettagError

NEITHER = -1
_TRUTHS = {"true": "1", "false": "0"}
_CHOOSE = "choose with read.signal and read.background (data.read.* for a data set)"


@dataclass(frozen=True)
class Chunk:
    """Consecutive jets of a file. Here alone, a label can be NEITHER."""

    jets: Jets
    layout: str
    has_events: bool
    classes: Counter[str] = field(default_factory=Counter)
    unchosen: tuple[str, ...] = ()
    unlabelled_because: str = (
        "has no labels; name their column with read.label, or name files signal* and background*"
    )


def classify(chunk: Chunk, values: dict[str, Array], reading: Reading) -> Chunk:
    """`values` has the column `label`, or one column `is NAME` per class."""
    if "label" in values:
        kinds, which = np.unique(values["label"], return_inverse=True)
        names = [_name(kind) for kind in kinds.tolist()]
        chunk = replace(chunk, classes=Counter(dict(zip(names, np.bincount(which).tolist(), strict=True))))
        if "nan" in names or "" in names:
            at = np.isin(np.array(names)[which], ["nan", ""]).argmax()
            raise JettagError(f"the label of jet {chunk.jets.id[at]} is missing")
        if not reading.signal and (chunk.layout == "JetClass-II" or not {*names} <= {"0", "1"}):
            listed = ", ".join(names[:12]) + ", ..." * (len(names) > 12)
            return replace(
                chunk, unlabelled_because=f"its labels ({listed}) are not the two classes 1 and 0; {_CHOOSE}"
            )
        if reading.signal and not reading.background and {*names} != {"-1", "1"}:
            _refuse_antiparticles(names, reading.signal)
        signal = np.array([_among(name, reading.signal or ["1"]) for name in names], bool)[which]
        background = np.array([_among(name, reading.background) for name in names], bool)[which]
        chosen = [*(reading.signal or ["1"]), *reading.background]
        chunk = replace(chunk, unchosen=tuple(name for name in names if not _among(name, chosen)))
    elif flags := {key[3:]: column != 0 for key, column in values.items() if key.startswith("is ")}:
        chunk = replace(chunk, classes=Counter({name: int(flag.sum()) for name, flag in flags.items()}))
        nobody = np.zeros(len(chunk.jets), bool)
        signal, background = (
            np.any([nobody, *(flags[name] for name in side)], axis=0)
            for side in (reading.signal, reading.background)
        )
    else:
        return chunk
    if (both := signal & background).any():
        raise JettagError(f"jet {chunk.jets.id[both.argmax()]} counts as both signal and background")
    label = np.select([signal, background | (not reading.background)], [1, 0], NEITHER).astype(np.int8)
    return replace(chunk, jets=replace(chunk.jets, label=label))


def _refuse_antiparticles(names: list[str], signal: list[str]) -> None:
    for name in names:
        if name.startswith("-") and _among(name[1:], signal) and not _among(name, signal):
            raise JettagError(
                f"the label {name} would be background, though {name[1:]} is signal; "
                "choose both signs, as in read.signal=-3-3, or give read.background"
            )


def _name(kind: float | str | bytes) -> str:
    if isinstance(kind, str | bytes):
        return _TRUTHS.get(text := (kind.decode() if isinstance(kind, bytes) else kind).strip().lower(), text)
    return str(int(kind) if float(kind).is_integer() else kind)


def _among(name: str, chosen: list[str]) -> bool:
    """A choice is a class, or an inclusive range such as 15-160 or -3-3."""
    ranges = (re.fullmatch(r"(-?\d+)-(-?\d+)", choice) for choice in chosen)
    within = name.removeprefix("-").isdigit() and any(
        found and int(found[1]) <= int(name) <= int(found[2]) for found in ranges
    )
    return within or name in (
        _TRUTHS.get(text := choice.lower().removesuffix(".0"), text) for choice in chosen
    )
