"""Loading, training, scoring and statistics at the paper's size and at ten times that, on tiled jets.

Needs Linux, 25 GB of free disk in --folder, and 24 GB of memory for EnergyFlow's loader.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import peers

import jettag
from jettag.data.datasets import BUNDLED
from jettag.data.writer import write_jets
from jettag.runs.folder import Run
from jettag.runs.scores import read_jet_table, write_scores

PER_FILE = 100_000

# Its own loader runs; only the download and checksum of each file are replaced by the local path.
ENERGYFLOW = """
import sys, time, numpy as np
from energyflow.datasets import qg_jets
qg_jets._get_filepath = lambda name, *rest, **options: f"{sys.argv[1]}/{name}"
start = time.perf_counter()
X, y = qg_jets.load(int(sys.argv[2]))
for jet in X:
    real = jet[:, 0] > 0
    jet[real, 1:3] -= np.average(jet[real, 1:3], weights=jet[real, 0], axis=0)
    jet[real, 0] /= jet[:, 0].sum()
print(f"{time.perf_counter() - start:.1f} s")
"""
JETTAG = """
import sys, time
from jettag.data.datasets import load_dataset
from jettag.models.base import Tagger
from jettag.training.feed import prepared
import torch
start = time.perf_counter()
jets = load_dataset({"samples": {"pythia": sys.argv[1]}}).nominal.jets
loaded = time.perf_counter()
for block in prepared(Tagger(), jets, torch.device("cpu")):
    pass
print(f"{loaded - start:.2f} s, and {time.perf_counter() - start:.1f} s with preprocessing")
"""


def measure(title, *command):
    """Print its last line, its time, and its peaks of resident and of private memory."""
    start, peaks = time.perf_counter(), {"VmHWM": 0, "RssAnon": 0}
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([*map(str, command)], stdout=output, stderr=output)
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if (key := line.split(":")[0]) in peaks:
                    peaks[key] = max(peaks[key], int(line.split()[1]) * 1024 / 1e9)
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        output.seek(0)
        printed = output.read()
    if process.returncode:
        sys.exit(f"{title} ended with status {process.returncode}\n{printed}")
    memory = f"{peaks['VmHWM']:.1f} GB resident, {peaks['RssAnon']:.1f} GB private"
    print(f"{title}: {seconds:.1f} s in all, {memory}; {printed.splitlines()[-1]}", flush=True)
    return seconds


def tile(jets, index):
    """A file's worth of jets, with event numbers of its own."""
    rows = index * PER_FILE + np.arange(PER_FILE)
    return replace(jets[rows % len(jets)], event=rows)


def loading(jets, folder, files):
    part = tile(jets, 0)
    padded = part.to_padded(columns=["pt", "y", "phi", "pid"]).astype(np.float64)
    np.savez_compressed(first := folder / "QG_jets.npz", X=padded, y=part.label.astype(float))
    for index in range(1, files):
        shutil.copy(first, folder / f"QG_jets_{index}.npz")
    measure("EnergyFlow's load", peers.energyflow_python(), "-c", ENERGYFLOW, folder, files * PER_FILE)
    for title in ("first load", "second load", "third load"):
        measure(title, sys.executable, "-c", JETTAG, folder / "*.npz")


def training(jets, folder, files):
    command = [sys.executable, "-m", "jettag"]
    for count in (10, files):
        file, out = folder / str(count) / "pythia.parquet", folder / str(count) / ".out"
        write_jets(file, (tile(jets, index) for index in range(count)), {})
        size = f"{count * PER_FILE:,} jets"
        measure(
            f"train on {size}",
            *command,
            "train",
            f"data.path={file.parent}",
            "recipe.max_epochs=1",
            f"out={out}",
        )
        (run,) = out.glob("runs/*")
        epoch = float((run / "history.csv").read_text().split(",")[-1])
        print(f"  its epoch: {Run(run).config.trained_on[0].jets / epoch:,.0f} jets/s")
        seconds = measure(
            f"score {size}", *command, "score", f"run={run}", f"input={file}", f"output={out}/scores.parquet"
        )
        print(f"  {count * PER_FILE / seconds:,.0f} jets/s")
        if count == 10:
            tagger, held, start = jettag.load_tagger(run), jettag.read_jets(file), time.perf_counter()
            tagger.score(held)
            print(f"  from memory: {len(held) / (time.perf_counter() - start):,.0f} jets/s")


def statistics(jets, folder, taggers=200, test_jets=250_000):
    random, samples = np.random.default_rng(0), {}
    for name, count in (("pythia", 8 * test_jets), ("herwig", 2 * test_jets)):
        tiled = jets[random.integers(len(jets), size=count)]
        particles = {**tiled.particles, "pt": tiled.particles["pt"] * np.float32(1 + 1e-3 * len(samples))}
        samples[name] = replace(
            tiled, particles=particles, event=np.arange(count), weight=random.exponential(size=count)
        )
    first = jettag.train("multiplicity", data={"samples": samples}, out=folder)
    tables = {name: read_jet_table(first.scores_file(name)) for name in samples}
    for index in range(1, taggers):
        run = Run(
            shutil.copytree(
                first.path, Path(f"{first.path}{index}"), ignore=shutil.ignore_patterns("*.parquet")
            )
        )
        for name, table in tables.items():
            logits = (
                random.uniform(2, 20) * random.standard_normal(len(table), np.float32) - samples[name].counts
            )
            write_scores(run.scores_file(name), table, logits.astype(np.float32))
    title = f"frontier of {taggers} taggers on {test_jets:,} weighted test jets per sample"
    measure(title, sys.executable, "-m", "jettag", "frontier", f"out={folder}", "max_gap=3")


def main():
    parts = {"loading": (loading, 20), "training": (training, 200), "statistics": (statistics, 200)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jets", nargs="?", type=Path, default=BUNDLED / "qg" / "pythia.parquet")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--folder", type=Path, help="for the temporary files")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of files and taggers")
    arguments = parser.parse_args()
    for name in arguments.only:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            os.environ["JETTAG_CACHE"] = f"{folder}/cache"
            part, size = parts[name]
            part(jettag.read_jets(arguments.jets), Path(folder), round(size * arguments.scale))


if __name__ == "__main__":
    main()
