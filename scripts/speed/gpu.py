"""On a GPU: check each family against the CPU, then time it beside padded PyTorch and weaver-core.

`--device cpu --jets-per-epoch 3000` runs the same code without one.
"""

import argparse
import copy
from pathlib import Path

import numpy as np
import timing
import torch
import weaver_peer
from timing import seconds, side_by_side

import jettag
from jettag.data.batch import CPU, Padded
from jettag.data.datasets import BUNDLED
from jettag.data.splits import TRAIN, VALIDATION
from jettag.models import choose_model
from jettag.training.devices import choose_device
from jettag.training.scoring import score_jets

NETWORKS = [  # with a batch size, and the share of the jets that they are timed on
    ({"name": "dnn"}, 500, 1),
    ({"name": "efn", "latent": 128, "width": 100}, 500, 1),
    ({"name": "pfn", "latent": 128, "width": 250}, 500, 1),
    ({"name": "part", "size": "small"}, 512, 0.05),
    ({"name": "part", "size": "reference"}, 512, 0.02),
]
SETTINGS = {
    "float32": {},
    "bf16": {"precision": "bf16"},
    "compiled": {"compile": True},
    "compiled bf16": {"compile": True, "precision": "bf16"},
}


def check_agreement(jets, device):
    for model in ("angularity", {"name": "multiplicity", "charged": True}, "dnn", "efn", "pfn", "part"):
        settings = choose_model(model)
        if settings.trainable:
            tagger = timing.fit(model, {"max_epochs": 1}, jets, device)[0]
        else:
            tagger = settings.build(rich_inputs=False)
        there, here = score_jets(tagger, jets, device), score_jets(tagger, jets, CPU)
        np.testing.assert_allclose(there, here, rtol=1e-3, atol=1e-3)
        print(f"{settings.label}: {device} and the CPU agree to {abs(there - here).max():.0e}")


class PaddedNetwork(torch.nn.Module):
    """The same layers on rectangles, with two classes out as weaver-core's models have."""

    def __init__(self, tagger, names):
        super().__init__()
        self.tagger, self.names = tagger, names

    def forward(self, mask, *columns):
        logits = self.tagger(Padded(dict(zip(self.names, columns, strict=True)), mask))
        return torch.stack([torch.zeros_like(logits), logits], 1)


def peer_of(tagger, model, jets):
    if model.name == "part":
        return "weaver-core", weaver_peer.twin_of(tagger, model), weaver_peer.inputs_of(tagger, jets)
    batch = tagger.prepare(Padded.of(torch.from_numpy(jets.to_padded())))
    network = PaddedNetwork(copy.deepcopy(tagger), list(batch.columns))
    return "padded PyTorch", network, [batch.mask, *batch.columns.values()]


def time_network(options, batch_size, jets, device, settings, rounds):
    model, sample = choose_model(options), timing.nominal(jets)
    tagger = model.build(rich_inputs=False)
    peer, network, inputs = peer_of(tagger, model, jets)
    network, inputs = network.to(device), [x.to(device) for x in inputs]
    training, validation = ([x[sample.rows(split)] for x in inputs] for split in (TRAIN, VALIDATION))
    labels = torch.from_numpy(jets.label[sample.rows(TRAIN)]).long().to(device)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)

    for name in settings:
        recipe = {"batch_size": batch_size, **SETTINGS[name]}

        def their_epoch(bf16="precision" in recipe):
            with torch.autocast(device.type, torch.bfloat16, enabled=bf16, cache_enabled=False):
                weaver_peer.train_epoch(network, optimizer, training, labels, batch_size)
            weaver_peer.logits_of(network, validation, batch_size)  # which waits for the device

        their_epoch()
        side_by_side(
            f"train {model.label}, {name}",
            peer,
            len(labels),
            lambda: seconds(their_epoch),
            lambda recipe=recipe: timing.epoch_seconds(options, recipe, jets, device),
            rounds,
            lambda rate: f"{1.5e6 / rate:.1f} s per 1.5M jets",
        )
    side_by_side(
        f"score {model.label}",
        peer,
        len(jets),
        lambda: seconds(lambda: weaver_peer.logits_of(network, inputs, 4 * batch_size)),
        lambda: seconds(lambda: score_jets(tagger, jets, device)),
        rounds,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jets", nargs="?", type=Path, default=BUNDLED / "qg" / "pythia.parquet")
    parser.add_argument("--device", type=choose_device, default="cuda")
    parser.add_argument("--jets-per-epoch", type=int, default=300_000, help="the jets are tiled to this many")
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    jets, device = jettag.read_jets(arguments.jets), arguments.device
    check_agreement(jets[:1000], device)
    print(f"\n{timing.HEADER}")
    for options, batch_size, share in NETWORKS:
        tiled = jets[np.arange(max(int(share * arguments.jets_per_epoch / 0.75), 100)) % len(jets)]
        time_network(options, batch_size, tiled, device, arguments.settings, arguments.rounds)


if __name__ == "__main__":
    main()
