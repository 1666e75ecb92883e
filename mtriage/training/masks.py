"""The mask decoder, and its losses on the groups that the stroke networks propose as they learn."""

from dataclasses import dataclass, replace
from functools import cached_property
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Flags, Indices, Points
from mtriage.pack import grouping, masks
from mtriage.training.graph_networks import WIDTH as EMBEDDING
from mtriage.training.matching import corruptions, fits_of

WIDTH, HEADS, HIDDEN, LAYERS = 96, 4, 160, 3
GROUPS, CORRUPTIONS, PATCHES, REFINED = 26, 8, 3, 11
"""How many candidates of each sort a batch has. A patch is all the ink near a point, as in a wrong box."""
GROUPED_SEGMENTS = 1100
"""Grouping is slow, and the first sheets of a batch give groups enough."""


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH, bias=False))
        self.mix = nn.Linear(WIDTH, WIDTH, bias=False)
        self.update = nn.Sequential(
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, HIDDEN, bias=False),
            nn.ReLU(inplace=True),
            nn.Linear(HIDDEN, WIDTH, bias=False),
        )

    def forward(self, tokens: Tensor, bias: Tensor) -> Tensor:
        heads = self.attend(tokens).view(-1, masks.TOKENS + 1, 3 * HEADS, WIDTH // HEADS).transpose(1, 2)
        queries, keys, values = heads.split(HEADS, dim=1)
        attended = functional.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype))
        tokens = tokens + self.mix(attended.transpose(1, 2).flatten(2))
        output: Tensor = tokens + self.update(tokens)
        return output


class MaskDecoder(nn.Module):
    """A transformer over the segments of a candidate and those near it, with a class token.

    It gives a logit for every label and for clutter, and for each segment the logit that it is the symbol's.
    """

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.nodes = nn.Linear(2 * EMBEDDING, WIDTH, bias=False)
        self.geometry = nn.Linear(masks.TOKEN_FEATURES, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm, self.classes, self.masks = (
            nn.LayerNorm(WIDTH),
            nn.Linear(WIDTH, labels + 1),
            nn.Linear(WIDTH, 1),
        )

    def forward(self, nodes: Tensor, tokens: Tensor, geometry: Tensor) -> tuple[Tensor, Tensor]:
        states = functional.embedding(tokens, self.nodes(nodes)) + 2 * self.geometry(geometry)
        own = geometry[..., 1:2].relu()
        mean = (states * own).sum(dim=1, keepdim=True) / (own.sum(dim=1, keepdim=True) + 1)
        states = torch.cat([mean, states], dim=1)
        present = torch.cat([geometry[:, :1, 0], geometry[..., 0]], dim=1)
        for block in self.blocks:
            states = block(states, 1e3 * (present[:, None, None] - 1))
        states = self.norm(states)
        return self.classes(states[:, 0]), self.masks(states[:, 1:])[..., 0]


@dataclass
class MaskBatch:
    """The segments of several sheets, with what is true of them and what the stroke networks say."""

    points: Points
    prediction: grouping.Prediction
    embeddings: Tensor
    truth: Flags
    """Shape (symbols, segments)."""
    labels: Indices
    unsure: Flags
    """The segments that may be parts of tasks, of which it is not known which."""

    @cached_property
    def weights(self) -> Floats:
        return grouping.ink_weights(self.points)

    def candidates(self, membership: Floats, random: Random) -> Flags:
        said, early = self.prediction, self.prediction.pairs[:, 0] < GROUPED_SEGMENTS
        said = replace(said, pairs=said.pairs[early], links=said.links[early])
        groups = grouping.as_rows(grouping.find_groups(self.points, said, membership), len(self.points))
        middles = self.points[:, 2]
        patches = [np.abs(middles - random.choice(middles)) < random.uniform(6, 20) for _ in range(PATCHES)]
        corrupted = list(corruptions(self.truth, self.points, random))[:CORRUPTIONS]
        return np.array([*random.sample(list(groups), min(len(groups), GROUPS)), *corrupted, *patches])

    def judge(self, decoder: nn.Module, members: Flags) -> tuple[Tensor, Tensor, Flags]:
        """The summed losses of the classes and of the masks, and refined sets that are worth another look."""

        def tensor(values: np.ndarray) -> Tensor:
            return torch.from_numpy(values).to(self.embeddings.device)

        prompts = masks.prompts_for(members, self.points, self.prediction)
        outputs = decoder(self.embeddings, tensor(prompts.tokens), tensor(prompts.geometry))
        classes, logits = (one.float() for one in outputs)
        known = (members & self.unsure) @ self.weights < 0.2 * (members @ self.weights)
        # A last, empty symbol is the match of a candidate that has no other.
        truth, labels = np.pad(self.truth, [(0, 1), (0, 0)]), np.append(self.labels, 0)
        overlaps = grouping.ink_iou(members, truth, self.points)
        fits = fits_of(
            boxes.iou(*(grouping.boxes_of(one, self.points) for one in (members, truth))), overlaps
        )
        rows, best = np.arange(len(members)), overlaps.argmax(axis=1)
        targets = np.zeros(classes.shape, np.float32)
        targets[rows, labels[best]], targets[:, -1] = fits[rows, best], 1 - fits[rows, best]
        named = functional.cross_entropy(classes, tensor(targets), reduction="none") @ tensor(known).float()

        weights = self.weights[prompts.tokens] * prompts.geometry[..., 0] * ~self.unsure[prompts.tokens]
        weights *= (known & (overlaps[rows, best] > 0.15))[:, None] / (weights.sum(axis=1, keepdims=True) + 1)
        wanted = tensor(truth[best[:, None], prompts.tokens]).float()
        masked = functional.binary_cross_entropy_with_logits(logits, wanted, tensor(weights), reduction="sum")
        refined = masks.refined(members, prompts, logits.detach().cpu().numpy())
        changed = refined.any(axis=1) & ((refined ^ members) @ self.weights > 0.12 * (members @ self.weights))
        return named, masked, refined[changed]

    def losses(self, decoder: nn.Module, membership: Floats, random: Random) -> dict[str, Tensor]:
        named, masked, refined = self.judge(decoder, self.candidates(membership, random))
        if len(refined):
            chosen = random.sample(range(len(refined)), min(len(refined), REFINED))
            more_named, more_masked, _ = self.judge(decoder, refined[chosen])
            named, masked = named + more_named, masked + more_masked
        count = GROUPS + CORRUPTIONS + PATCHES + REFINED
        return {"candidate": named / count, "mask": 2 * masked / count}
