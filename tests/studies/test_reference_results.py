import pytest

import jettag
from jettag import stats
from jettag.models import choose_model
from tests.helpers import SHARED, needs_shared, scores

FEATURES = [("angularity", "beta", beta) for beta in (0.5, 1, 2)] + [
    ("multiplicity", "min_pt", c) for c in (0, 5, 20)
]
AUCS = {
    "qg/pythia": [0.7391, 0.7475, 0.7462, 0.8501, 0.8075, 0.5864],
    "qg/herwig": [0.7329, 0.7405, 0.7379, 0.8212, 0.7833, 0.6118],
    "qg/vincia": [0.7048, 0.7140, 0.7159, 0.8529, 0.8103, 0.5855],
    "top/pythia": [0.9015, 0.9032, 0.8940, 0.6592, 0.6665, 0.5259],
    "top/herwig": [0.8976, 0.8998, 0.8920, 0.6740, 0.6974, 0.5448],
}


@needs_shared
@pytest.mark.parametrize("sample", AUCS)
def test_expert_features_on_the_full_samples(sample):
    jets = jettag.read_jets(SHARED / "jets" / f"{sample}.parquet")
    taggers = [choose_model({"name": name, key: value}).build(False) for name, key, value in FEATURES]
    found = [stats.auc(jets.label, scores(tagger, jets)).value for tagger in taggers]
    assert [max(auc, 1 - auc) for auc in found] == pytest.approx(AUCS[sample], abs=0.001)
