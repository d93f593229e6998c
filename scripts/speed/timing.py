"""Alternating measurements, and jettag's side of them."""

import statistics
import tempfile
import time
from pathlib import Path

from jettag.data.batch import CPU
from jettag.data.samples import Sample
from jettag.data.splits import TEST_SHARES
from jettag.models import choose_model
from jettag.training.fit import Course, fit_network
from jettag.training.lessons import Source
from jettag.training.recipe import choose_recipe

HEADER = "| Work | Peer | Peer, jets/s | jettag, jets/s | Ratio | Notes |\n|---|---|---|---|---|---|"


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def nominal(jets):
    return Sample("pythia", jets, TEST_SHARES["nominal"])


def fit(model, recipe, jets, device=CPU, seed=0):
    """Run the real trainer. Returns the tagger, and each epoch with the time at which it ended."""
    ends, start = [], time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        tagger, history = fit_network(
            Course(choose_model(model), choose_recipe(recipe), seed, [Source(nominal(jets))]),
            device,
            Path(folder) / "checkpoint",
            lambda epoch: ends.append(time.perf_counter() - start),
        )
    return tagger, list(zip(history, ends, strict=True))


def epoch_seconds(model, recipe, jets, device=CPU):
    """The second epoch: shuffling, batching, steps, validation and the checkpoint."""
    (_, first), (_, second) = fit(model, {"name": "paper", "max_epochs": 2, **recipe}, jets, device)[1]
    return second - first


def side_by_side(work, peer, jets, theirs, ours, rounds, notes=lambda rate: ""):
    """Print a row of the table: the mean ratio over alternating rounds, with its standard error."""
    times = [(theirs(), ours()) for _ in range(rounds)]
    ratios = [their_time / our_time for their_time, our_time in times]
    their_rate, our_rate = (jets / statistics.mean(side) for side in zip(*times, strict=True))
    ratio = f"{statistics.mean(ratios):.1f} ± {statistics.stdev(ratios) / rounds**0.5:.1f}"
    print(
        f"| {work} | {peer} | {their_rate:,.0f} | {our_rate:,.0f} | {ratio} | {notes(our_rate)} |", flush=True
    )
