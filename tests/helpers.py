from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

from jettag.data.batch import CPU, Packed
from jettag.models import choose_model
from jettag.training.scoring import score_jets

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the full samples")

SMALL_PFN = {"name": "pfn", "latent": 8, "width": 16}
BRIEF = {"max_epochs": 2, "batch_size": 100}


def write_parquet(path, jets, **changes):
    """jettag's layout. A change of None leaves that column out."""
    columns = {
        f"part_{name}": pa.LargeListArray.from_arrays(jets.offsets, v) for name, v in jets.particles.items()
    }
    columns |= {"label": jets.label, "weight": jets.weight, "event": jets.event} | changes
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({name: column for name, column in columns.items() if column is not None}), path)
    return path


def untrained(model, rich, jets):
    """A calibrated tagger whose biases, scales and running statistics are all away from their start."""
    torch.manual_seed(0)
    tagger = choose_model(model).build(rich)
    prepared = tagger.prepare(Packed.of(jets[:40].keeping(tagger.extras)))
    tagger.calibrate(prepared)
    with torch.no_grad():
        for parameter in tagger.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
        for _ in range(10):
            tagger(prepared)
    return tagger.eval()


def scores(tagger, jets):
    return score_jets(tagger, jets, CPU)


def logits_in(run, sample="pythia"):
    return np.asarray(pq.read_table(run.scores_file(sample))["logit"])
