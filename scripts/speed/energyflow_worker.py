"""Runs in EnergyFlow's environment. Reads one JSON request per line and answers with one."""

import json
import sys
import time
from functools import partial

import numpy as np
import tensorflow as tf
from energyflow.archs import DNN, EFN, PFN

THREADS, JETS_FILE = int(sys.argv[1]), sys.argv[2]
tf.config.threading.set_intra_op_parallelism_threads(THREADS)
jets = dict(np.load(JETS_FILE))
held = {}


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def best_of_three(work):
    return min(seconds(work) for _ in range(3))


def inputs(name, rows):
    x = jets["prepared"][rows]
    if name == "dnn":
        return np.pad(x, [(0, 0), (0, held["slots"] - x.shape[1]), (0, 0)]).reshape(len(x), -1)
    return [x[..., 0].copy(), x[..., 1:].copy()] if name == "efn" else x


def network(model, **options):
    width, options = model["width"], {"summary": False, "metrics": [], **options}
    if model["name"] == "dnn":
        return DNN(input_dim=3 * model["slots"], dense_sizes=[width] * model["layers"], **options)
    family, features = (EFN, 2) if model["name"] == "efn" else (PFN, 3)
    return family(
        input_dim=features, Phi_sizes=(width, width, model["latent"]), F_sizes=(width,) * 3, **options
    )


def labelled(name, split, count):
    rows = np.flatnonzero(jets["split"][:count] == split)
    return inputs(name, rows), np.eye(2, dtype=np.float32)[jets["label"][rows]]


def choose(model, count):
    """Keep the faster of XLA on and off, and the fastest batch size for scoring."""
    name, held["slots"] = model["name"], model.get("slots")
    held.update(
        train=labelled(name, 0, count), validation=labelled(name, 1, count), all=inputs(name, slice(count))
    )
    trial, fits, predictions = labelled(name, 0, count // 4), [], []
    for xla in (False, True):
        net = network(model, compile_opts={"jit_compile": xla})
        fits.append((best_of_three(partial(net.fit, *trial, batch_size=500, verbose=0)), xla, net))
        for size in (500, 2000) if xla else (100, 500, 2000):
            predictions.append((best_of_three(partial(net.predict, trial[0], size, verbose=0)), size, net))
    _, held["xla"], held["trainer"] = min(fits, key=lambda fit: fit[0])
    _, held["size"], held["scorer"] = min(predictions, key=lambda prediction: prediction[0])
    train(), score()
    return f"XLA {'on' if held['xla'] else 'off'}, scoring in batches of {held['size']}"


def train():
    options = {"validation_data": held["validation"], "batch_size": 500, "verbose": 0}
    return seconds(lambda: held["trainer"].fit(*held["train"], **options))


def score():
    return seconds(lambda: held["scorer"].predict(held["all"], held["size"], verbose=0))


def train_until_it_stops(model, seed):
    """The paper's recipe. Returns the time, the epochs, and the validation scores of the best weights."""
    tf.keras.utils.set_random_seed(seed)
    net = network(model, patience=10, compile_opts={"jit_compile": held["xla"]})
    training, validation = labelled("pfn", 0, None), labelled("pfn", 1, None)
    start = time.perf_counter()
    history = net.fit(*training, validation_data=validation, batch_size=500, epochs=500, verbose=0)
    return (
        time.perf_counter() - start,
        len(history.epoch),
        net.predict(validation[0], 500, verbose=0)[:, 1].tolist(),
    )


def expert_features(count):
    """Centre, normalise and measure one jet at a time. Returns the time and the mean of each feature."""
    raw, features = jets["raw"], np.empty((count, 2))
    start = time.perf_counter()
    for row in range(count):
        jet = raw[row % len(raw)]
        jet = jet[jet[:, 0] > 0]
        jet[:, 1:] -= np.average(jet[:, 1:], weights=jet[:, 0], axis=0)
        features[row] = jet[:, 0] @ np.hypot(jet[:, 1], jet[:, 2]) / jet[:, 0].sum(), len(jet)
    return time.perf_counter() - start, features.mean(0).tolist()


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(globals()[name](*arguments)), file=answers, flush=True)
