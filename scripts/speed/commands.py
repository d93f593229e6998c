"""Each command on 1,000 and on 1M tiled jets per sample, with one epoch per network. Use an idle machine."""

import argparse
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from size import measure

import jettag
from jettag.data.writer import write_jets

TRAINING = ["data.path=jets", "recipe.max_epochs=1", "recipe.batch_size=100"]


def command(name, *keys):
    measure(f"  {name} {' '.join(keys)[:40]}", sys.executable, "-m", "jettag", name, *keys)


def time_all(count):
    for sample in ("pythia", "herwig"):
        jets, rows = jettag.read_jets(jettag.BUNDLED / "qg" / f"{sample}.parquet"), np.arange(count)
        write_jets(Path(f"jets/{sample}.parquet"), [replace(jets[rows % len(jets)], event=rows)], {})
    training = TRAINING if count < 10_000 else TRAINING[:2]
    Path("student.yaml").write_text("- {name: dnn, layers: 2, width: 16}")
    command("inspect", "input=jets/pythia.parquet")
    command("convert", "input=jets/pythia.parquet", "output=converted.parquet")
    command("train", *training)
    (run,) = Path("outputs/runs").iterdir()
    command("score", "input=jets/herwig.parquet", f"run={run}")
    command("export", "output=model.onnx", f"run={run}")
    command("benchmark", "scan=experts", *training)
    tables = [(file.stem, pq.read_table(file, columns=["jet_id", "logit"])) for file in run.glob("scores/*")]
    pq.write_table(
        pa.concat_tables(t.append_column("sample", [[s] * len(t)]) for s, t in tables), "own.parquet"
    )
    command("add", "name=own", "scores=own.parquet")
    command("frontier")
    command("kappa", "input=jets/herwig.parquet", f"run={run}")
    command("kappa", "retrainings=1", f"run={run}", *training)
    command("distill", "students=student.yaml", "seeds=1", f"teacher={run}", *training)
    command("difficulty", "data.path=jets")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("counts", nargs="*", type=int, default=[1000, 1_000_000])
for count in parser.parse_args().counts:
    with tempfile.TemporaryDirectory() as folder:
        print(f"{count:,} jets")
        os.chdir(folder)
        os.environ["JETTAG_CACHE"] = f"{folder}/cache"
        time_all(count)
