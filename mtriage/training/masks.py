"""The mask decoder, which judges a set of segments as a whole."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtriage.pack import masks
from mtriage.training.graph_networks import WIDTH as EMBEDDING

WIDTH, HEADS, HIDDEN, LAYERS = 96, 4, 160, 3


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
        # For so few tokens, this is several times as fast on a CPU as torch's fused attention.
        attended = (queries * (WIDTH // HEADS) ** -0.5 @ keys.transpose(2, 3) + bias.to(keys.dtype)).softmax(
            -1
        ) @ values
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
