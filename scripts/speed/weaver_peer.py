"""weaver-core's Particle Transformer with jettag's weights and jets."""

import re

import torch
from peers import weaver_transformer

from jettag.data.batch import Padded
from jettag.models.part import SIZES
from jettag.models.part.features import particle_features

_IN_A_BLOCK = {
    "norms.0": "pre_attn_norm",
    "norms.1": "post_attn_norm",
    "norms.2": "pre_fc_norm",
    "norms.3": "post_fc_norm",
    "project": "attn.in_proj",
    "merge": "attn.out_proj",
    "widen": "fc1",
    "narrow": "fc2",
    "head_scale": "c_attn",
    "residual_scale": "w_resid",
}
_RENAMES = {
    r"^input_norm": "embed.input_bn",
    r"^embedding_norms\.(\d)": lambda found: f"embed.embed.{3 * int(found[1])}",
    r"^embedding\.(\d)": lambda found: f"embed.embed.{3 * int(found[1]) + 1}",
    r"^pairs\.norms\.(\d)": lambda found: f"pair_embed.embed.{max(3 * int(found[1]) - 1, 0)}",
    r"^pairs\.layers\.(\d)": lambda found: f"pair_embed.embed.{3 * int(found[1]) + 1}",
    r"^class_blocks": "cls_blocks",
    r"^token": "cls_token",
    r"^output_norm": "norm",
    r"^output": "fc.0",
    **{rf"(?<=blocks\.\d\.){ours}": theirs for ours, theirs in _IN_A_BLOCK.items()},
}


def twin_of(tagger, model):
    size = SIZES[model.size]
    twin = weaver_transformer()(
        input_dim=7,
        num_classes=2,
        embed_dims=(size.width, 4 * size.width, size.width),
        pair_embed_dims=(size.pair_width,) * 3,
        num_heads=model.heads,
        num_layers=size.blocks,
        num_cls_layers=size.class_blocks,
    )
    shapes, weights = twin.state_dict(), {}
    for name, values in tagger.state_dict().items():
        for pattern, replacement in _RENAMES.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = values.reshape(shapes[name].shape)
    twin.load_state_dict(weights)
    return twin


def inputs_of(tagger, jets, dtype=torch.float32):
    """Features, four-vectors and mask, each as (jets, channels, slots)."""
    batch = tagger.prepare(Padded.of(torch.from_numpy(jets.to_padded()).to(dtype)))
    pt, y, phi = batch["pt"], batch["dy"], batch["dphi"]
    vectors = torch.stack([pt * phi.cos(), pt * phi.sin(), pt * y.sinh(), pt * y.cosh()], 1)
    mask = batch.mask[:, None]
    return (particle_features(batch).mT * mask).contiguous(), vectors, mask


@torch.no_grad()
def logits_of(twin, inputs, batch_size):
    twin.eval()
    classes = torch.cat([twin(*batch) for batch in zip(*(x.split(batch_size) for x in inputs), strict=True)])
    return (classes[:, 1] - classes[:, 0]).cpu()


def train_epoch(network, optimizer, inputs, labels, batch_size):
    network.train()
    for rows in torch.randperm(len(labels), device=labels.device).split(batch_size):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(*(x[rows] for x in inputs)), labels[rows]).backward()
        optimizer.step()
