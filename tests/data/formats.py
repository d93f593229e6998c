"""The same jets in every format, each with its own order, padding, precision, phi range and unit."""

import gzip

import awkward as ak
import h5py
import numpy as np
import pandas as pd
import uproot

from tests.helpers import write_parquet

PION = 0.14
BY_HAND = {"pt": "trk_pt", "eta": "trk_eta", "phi": "trk_phi", "mass": "trk_m", "unit": "MeV"}
BY_HAND |= {"label": "flavour", "signal": "1-3", "background": 21}


def padded(jets, slots=160):
    """Pions in a random order, with the padding among them. Every column is zero where it pads."""
    random = np.random.default_rng(1)
    rows = np.stack([random.permutation(jet) for jet in jets.to_padded(slots).astype(np.float64)])
    pt, y, phi = np.moveaxis(rows, -1, 0)
    mass = PION * (pt > 0)
    pz, energy = np.hypot(pt, mass) * np.sinh(y), np.hypot(pt, mass) * np.cosh(y)
    columns = {
        "pt": pt,
        "y": y,
        "phi": np.angle(np.exp(1j * phi)),
        "px": pt * np.cos(phi),
        "py": pt * np.sin(phi),
    }
    return columns | {"pz": pz, "energy": energy, "mass": mass, "eta": np.arcsinh(pz / np.maximum(pt, 1e-30))}


def ragged(jets, dtype=np.float32):
    columns = padded(jets)
    return {k: ak.unflatten(v[columns["pt"] > 0].astype(dtype), jets.counts) for k, v in columns.items()}


def four_vectors(jets):
    columns = ragged(jets)
    return {f"part_{name}": columns[name] for name in ("px", "py", "pz", "energy")}


def write_root(path, columns, kind="mktree"):
    with uproot.recreate(path) as file:
        if kind == "mktree":
            file.mktree("tree", {k: ak.Array(v).type.content for k, v in columns.items()}).extend(columns)
        else:
            file.mkrntuple("tree", ak.Array(columns))
    return path


def own(folder, jets):
    return write_parquet(folder / "jets.PARQUET", jets)


def energyflow(folder, jets, keys=("X", "y"), order="C"):
    columns = padded(jets)
    rows = np.stack([columns["pt"], columns["y"], columns["phi"], 211 * (columns["pt"] > 0)], -1)
    arrays = np.asarray(rows, order=order), jets.label.astype(float)[:, None]
    np.savez_compressed(folder / "jets.npz", **dict(zip(keys, arrays, strict=True)))
    return folder / "jets.npz"


def top_npz(folder, jets):
    return energyflow(folder, jets, ("data", "labels"), "F")


def jetclass(folder, jets, kind="mktree"):
    labels = {"label_Tbqq": jets.label.astype(np.int32), "label_QCD": 1 - jets.label.astype(np.float32)}
    return write_root(folder / "jets.root", four_vectors(jets) | labels, kind)


def jetclass_rntuple(folder, jets):
    return jetclass(folder, jets, "mkrntuple")


def jetclass2(folder, jets):
    ak.to_parquet(
        ak.Array(four_vectors(jets) | {"jet_label": np.where(jets.label, 20, 170)}), folder / "jets.parquet"
    )
    return folder / "jets.parquet", {"signal": "15-160", "background": "161-187"}


def weaver(folder, jets):
    ak.to_parquet(ak.Array(four_vectors(jets) | {"label": jets.label.astype(float)}), folder / "jets.parquet")
    return folder / "jets.parquet"


def top_reference(folder, jets, **options):
    columns, names = padded(jets, 200), {"E": "energy", "PX": "px", "PY": "py", "PZ": "pz"}
    frame = {f"{k}_{i}": columns[v][:, i].astype(np.float32) for i in range(200) for k, v in names.items()}
    frame |= {"truthE": jets.label.astype(np.float32), "ttv": np.zeros(len(jets), int)}
    frame = pd.DataFrame(frame | {"is_signal_new": jets.label.astype(int)})
    frame.to_hdf(
        folder / "jets.h5", key="table", **options or {"format": "table", "complib": "blosc", "complevel": 5}
    )
    return folder / "jets.h5"


def pandas_fixed(folder, jets):
    return top_reference(folder, jets, format="fixed")


def atlas(folder, jets, name="jets.h5", **more):
    columns = padded(jets, 200)
    with h5py.File(folder / name, "w") as file:
        for stored, key, unit in (
            ("pt", "pt", 1000),
            ("eta", "eta", 1),
            ("phi", "phi", 1),
            ("E", "energy", 1000),
        ):
            file[f"fjet_clus_{stored}"] = (unit * columns[key]).astype(np.float32)
        file.update({"labels": jets.label, "EventInfo_mcEventNumber": jets.event} | more)
    return folder / name


def atlas_gzipped(folder, jets):
    (folder / "jets.h5.gz").write_bytes(gzip.compress(atlas(folder, jets).read_bytes()))
    return folder / "jets.h5.gz"


def ntuple_columns(jets):
    columns = ragged(jets, np.float64)
    tracks = {"trk_pt": 1000 * columns["pt"], "trk_eta": columns["eta"], "trk_phi": columns["phi"]}
    return tracks | {"trk_m": 1000 * columns["mass"], "Flavour": np.where(jets.label, 2, 21)}


def ntuple(folder, jets):
    return write_root(folder / "jets.root", ntuple_columns(jets)), BY_HAND


def one_row_per_event(folder, jets):
    per_event = [2, 0, 1] + [1] * (len(jets) - 3)
    columns = {name: ak.unflatten(column, per_event) for name, column in ntuple_columns(jets).items()}
    return write_root(folder / "jets.root", columns, "mkrntuple"), BY_HAND


def records(folder, jets):
    table = ak.Array(
        {"particles": ak.zip(ragged(jets)), "kind": np.where(jets.label, "Quark", "gluon").tolist()}
    )
    ak.to_parquet(table, folder / "jets.parquet")
    return folder / "jets.parquet", {k: f"particles.{k}" for k in ("pt", "y", "phi")} | {
        "label": "kind",
        "signal": "quark",
    }


WRITERS = [
    own,
    energyflow,
    top_npz,
    jetclass,
    jetclass_rntuple,
    jetclass2,
    weaver,
    top_reference,
    pandas_fixed,
]
WRITERS += [atlas, atlas_gzipped, ntuple, one_row_per_event, records]


def written(writer, folder, jets):
    """The file, and the options that it needs."""
    result = writer(folder, jets)
    return result if isinstance(result, tuple) else (result, {})
