"""jettag beside EnergyFlow, weaver-core and scikit-learn on this machine's CPU. Run it on an idle machine."""

import argparse
import copy
import math
import tempfile
from pathlib import Path

import numpy as np
import peers
import timing
import torch
import weaver_peer
from timing import seconds, side_by_side
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

import jettag
from jettag.data.batch import CPU, Packed, Padded
from jettag.data.datasets import BUNDLED
from jettag.data.preprocessing import centre, leading
from jettag.data.splits import TRAIN, VALIDATION
from jettag.models import choose_model, onednn
from jettag.training.scoring import score_jets

SMALL_PFN = {"name": "pfn", "latent": 8, "width": 50}
NETWORKS = [  # with enough jets for some seconds of the peer's time
    (SMALL_PFN, 60_000),
    ({"name": "pfn", "latent": 128, "width": 100}, 24_000),
    ({"name": "pfn", "latent": 128, "width": 250}, 12_000),
    ({"name": "efn", "latent": 128, "width": 100}, 24_000),
    ({"name": "dnn", "layers": 3, "width": 100}, 120_000),
]
PART_BATCH = 128


def matmul_peak():
    """FLOP/s of the faster of PyTorch's two libraries."""
    x = torch.randn(2048, 2048)
    products = [lambda: x @ x, *([lambda: onednn.affine(x, x, None)] if onednn.suits(x) else [])]
    return 2 * 2048**3 / min(seconds(product) for product in products for _ in range(8))


def share_of_peak(tagger, jets, peak, passes):
    """Counts the matrix products of real particles and pairs alone. Training makes three per forward one."""
    tagger, sample = copy.deepcopy(tagger).double().eval().requires_grad_(False), jets[:100]
    with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):  # kernels that it can count
        for row in range(len(sample)):
            batch = tagger.prepare(Packed.of(sample[row].keeping(())))
            tagger(batch.with_columns(**{name: column.double() for name, column in batch.columns.items()}))
    return lambda rate: f"{passes * counter.get_total_flops() / len(sample) * rate / peak:.0%} of peak"


def training_passes(jets):
    split = timing.nominal(jets).split
    return (split == TRAIN).sum(), 3 + (split == VALIDATION).sum() / (split == TRAIN).sum()


def write_for_energyflow(jets, path):
    """Its networks get jets that are centred and sorted already; its loop gets phi made continuous."""
    raw = jets.to_padded()
    batch = leading(centre(Padded.of(torch.from_numpy(raw))), raw.shape[1])
    prepared = batch.slotted(torch.stack([batch["z"], batch["dy"], batch["dphi"]], -1), raw.shape[1])
    raw[..., 2] = (raw[..., 2] - raw[:, :1, 2] + math.pi) % math.tau
    np.savez(path, raw=raw, prepared=prepared, label=jets.label, split=timing.nominal(jets).split)


def network_rows(ask, model, jets, longest, peak, rounds):
    model = choose_model(model).suited_to(np.array([longest]))
    options, peer = model.model_dump(), "Keras" if model.name == "dnn" else "EnergyFlow"
    settings = ask("choose", options, len(jets))
    tagger = timing.fit(options, {"name": "paper", "max_epochs": 1}, jets)[0]
    count, passes = training_passes(jets)
    side_by_side(
        f"train {model.label}",
        f"{peer} ({settings})",
        count,
        lambda: ask("train"),
        lambda: timing.epoch_seconds(options, {}, jets),
        rounds,
        share_of_peak(tagger, jets, peak, passes),
    )
    score_jets(tagger, jets, CPU)
    side_by_side(
        f"score {model.label}",
        peer,
        len(jets),
        lambda: ask("score"),
        lambda: seconds(lambda: score_jets(tagger, jets, CPU)),
        rounds,
        share_of_peak(tagger, jets, peak, 1),
    )


def part_rows(size, jets, peak, rounds):
    options, recipe = {"name": "part", "size": size}, {"batch_size": PART_BATCH}
    tagger = timing.fit(options, {"name": "paper", "max_epochs": 1, **recipe}, jets)[0]
    twin = weaver_peer.twin_of(tagger, choose_model(options))
    # In float32, weaver-core's E^2 - p^2 is rounding noise for close pairs, so the oracle runs in float64.
    exact = weaver_peer.inputs_of(tagger, jets[:256], torch.float64)
    expected = weaver_peer.logits_of(copy.deepcopy(twin).double(), exact, 32).numpy()
    difference = abs(expected - score_jets(tagger, jets[:256], CPU)).max()
    assert difference < 1e-4, f"ParT {size} differs from weaver-core's by {difference}"

    inputs, sample = weaver_peer.inputs_of(tagger, jets), timing.nominal(jets)
    training, validation = ([x[sample.rows(split)] for x in inputs] for split in (TRAIN, VALIDATION))
    labels = torch.from_numpy(jets.label[sample.rows(TRAIN)]).long()
    optimizer = torch.optim.Adam(twin.parameters(), fused=True)
    weaver_peer.logits_of(twin, validation, 8)  # it starts trimming after five batches
    best = min((8, 32, 128), key=lambda batch: seconds(lambda: weaver_peer.logits_of(twin, inputs, batch)))

    def their_epoch():
        weaver_peer.train_epoch(twin, optimizer, training, labels, PART_BATCH)
        weaver_peer.logits_of(twin, validation, best)

    count, passes = training_passes(jets)
    side_by_side(
        f"train ParT {size}",
        "weaver-core",
        count,
        lambda: seconds(their_epoch),
        lambda: timing.epoch_seconds(options, recipe, jets),
        rounds,
        share_of_peak(tagger, jets, peak, passes),
    )
    share = share_of_peak(tagger, jets, peak, 1)
    side_by_side(
        f"score ParT {size}",
        f"weaver-core (batches of {best})",
        len(jets),
        lambda: seconds(lambda: weaver_peer.logits_of(twin, inputs, best)),
        lambda: seconds(lambda: score_jets(tagger, jets, CPU)),
        rounds,
        lambda rate: f"{share(rate)}; logits agree to {difference:.0e}",
    )


def time_to_auc(ask, jets, seeds):
    ask("choose", SMALL_PFN, 6000)
    labels = jets.label[timing.nominal(jets).rows(VALIDATION)]
    for seed in range(seeds):
        theirs, epochs, scores = ask("train_until_it_stops", SMALL_PFN, seed)
        target = jettag.stats.auc(labels, scores)
        history = timing.fit(SMALL_PFN, "tuned", jets, seed=seed)[1]
        ours = next((end for epoch, end in history if epoch.validation_auc >= target.value), math.inf)
        print(
            f"| PFN (8, 50) to validation AUC {target:.4f}, seed {seed} | EnergyFlow ({epochs} epochs) "
            f"| {theirs:.0f} s | {ours:.1f} s | {theirs / ours:.1f} | `recipe=tuned` |",
            flush=True,
        )


def auc_row(rounds, count=10_000_000):
    from sklearn.metrics import roc_auc_score

    random = np.random.default_rng(0)
    labels = random.integers(2, size=count, dtype=np.int8)
    scores = random.normal(labels).astype(np.float32)
    for name, weights in (("", None), ("weighted ", random.exponential(size=count))):
        side_by_side(
            f"{name}AUC with its error",
            "scikit-learn",
            count,
            lambda weights=weights: seconds(lambda: roc_auc_score(labels, scores, sample_weight=weights)),
            lambda weights=weights: seconds(lambda: jettag.stats.auc(labels, scores, weights)),
            rounds,
        )


def expert_row(ask, jets, rounds, count=1_000_000):
    tiled, means = jets[np.arange(count) % len(jets)], []
    features = [choose_model(name).build(False) for name in ("angularity", "multiplicity")]

    def theirs():
        time, means[:] = ask("expert_features", count)
        return time

    def ours():
        values = []
        time = seconds(lambda: values.extend(score_jets(feature, tiled, CPU) for feature in features))
        np.testing.assert_allclose(np.mean(values, 1, dtype=float), means, rtol=1e-4)
        return time

    side_by_side("angularity and multiplicity", "a loop over jets", count, theirs, ours, rounds)


def main():
    parts = ["networks", "part", "convergence", "auc", "experts"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jets", nargs="?", type=Path, default=BUNDLED / "qg" / "pythia.parquet")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seeds", type=int, default=1, help="trainings for the time to an AUC")
    arguments = parser.parse_args()
    jets, rounds, threads = (
        jettag.read_jets(arguments.jets, 200_000),
        arguments.rounds,
        torch.get_num_threads(),
    )
    peak, longest = matmul_peak(), jets.counts.max()
    print(f"{jets}, longest {longest}; {threads} threads; peak {peak / 1e9:.0f} GFLOP/s\n\n{timing.HEADER}")

    with tempfile.TemporaryDirectory() as folder:
        write_for_energyflow(jets, file := Path(folder) / "jets.npz")
        with peers.energyflow(threads, file) as ask:
            if "networks" in arguments.only:
                for model, count in NETWORKS:
                    network_rows(ask, model, jets[:count], longest, peak, rounds)
            if "convergence" in arguments.only:
                time_to_auc(ask, jets, arguments.seeds)
            if "experts" in arguments.only:
                expert_row(ask, jets, rounds)
    if "part" in arguments.only:
        part_rows("small", jets[:1360], peak, rounds)
        part_rows("reference", jets[:680], peak, rounds)
    if "auc" in arguments.only:
        auc_row(rounds)


if __name__ == "__main__":
    main()
