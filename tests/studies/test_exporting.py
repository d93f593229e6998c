import numpy as np
import pytest
from numpy.testing import assert_allclose

import jettag

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("model", "recipe"),
    [
        ("dnn", "tuned"),
        ("pfn", "tuned"),
        ("pfn", "paper"),
        ("efn", "tuned"),
        ("part", "tuned"),
        ("angularity", "tuned"),
    ],
)
def test_onnxruntime_agrees_at_other_sizes(tmp_path, data, herwig, random, model, recipe):
    import onnxruntime

    run = jettag.train(
        model, data=data | {"max_jets": 600}, recipe={"name": recipe, "max_epochs": 2}, out=tmp_path
    )
    session = onnxruntime.InferenceSession(jettag.export(run, tmp_path / "model.onnx"))
    long = np.dstack([random.exponential(3, (2, 230)), *random.normal(0, 0.2, (2, 2, 230))])
    shuffled = np.stack([random.permutation(jet) for jet in herwig[:37].to_padded(150)])
    for particles in (
        herwig[:200].to_padded(),
        herwig[3].to_padded(),
        shuffled,
        long,
        [[[9, 1, 2]], [[0, 0, 0]]],
    ):
        particles = np.float32(particles)
        (logits,) = session.run(["logit"], {"particles": particles})
        assert_allclose(logits, jettag.load_tagger(run).score(jettag.Jets.from_padded(particles)), atol=1e-4)
