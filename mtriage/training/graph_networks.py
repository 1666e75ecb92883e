"""The two message-passing networks that read a page as a graph of stroke segments."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtriage.pack.graph import NEIGHBOURS
from mtriage.training.graph_features import EDGE_FEATURES, NODE_FEATURES, edge_features, node_features

WIDTH, MESSAGE, EDGE, HIDDEN = 128, 48, 24, 160
LAYERS, EARLY_LAYERS = 5, 3


class Messages(nn.Module):
    """A vector for each edge, from the segments at its two ends and from how they lie to each other."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.own, self.theirs = nn.Linear(WIDTH, size, bias=False), nn.Linear(WIDTH, size, bias=False)
        self.geometry = nn.Linear(EDGE, size, bias=False)

    def forward(self, nodes: Tensor, edges: Tensor, neighbours: Tensor) -> Tensor:
        messages = self.theirs(nodes).index_select(0, neighbours.flatten())
        messages = messages.addmm(edges, self.geometry.weight.T).view(-1, NEIGHBOURS, messages.shape[1])
        output: Tensor = (messages + self.own(nodes)[:, None]).relu_()
        return output


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.messages = nn.LayerNorm(WIDTH), Messages(MESSAGE)
        self.update = nn.Sequential(
            nn.Linear(WIDTH + 2 * MESSAGE, HIDDEN, bias=False),
            nn.ReLU(inplace=True),
            nn.Linear(HIDDEN, WIDTH, bias=False),
        )

    def forward(self, nodes: Tensor, edges: Tensor, neighbours: Tensor, weights: Tensor) -> Tensor:
        normed = self.norm(nodes)
        messages = self.messages(normed, edges, neighbours)
        # On a CPU max pooling has a far cheaper gradient than amax, and a GPU is slow at many tiny products.
        strongest = (
            functional.max_pool2d(messages[:, None].permute(0, 3, 1, 2), (1, NEIGHBOURS)).flatten(1)
            if self.training and messages.is_cpu
            else messages.amax(dim=1)
        )
        mean = (
            (weights[:, None] @ messages)[:, 0]
            if messages.is_cpu
            else (weights[..., None].to(messages.dtype) * messages).sum(dim=1)
        )
        output: Tensor = nodes + self.update(torch.cat([normed, mean, strongest], dim=1))
        return output


class Links(nn.Module):
    """For each edge, the logit that both of its segments are parts of one mark."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.messages = nn.LayerNorm(WIDTH), Messages(32)
        self.out = nn.Parameter(torch.randn(32) / 8)

    def forward(self, nodes: Tensor, edges: Tensor, neighbours: Tensor) -> Tensor:
        output: Tensor = self.messages(self.norm(nodes), edges, neighbours) @ self.out
        return output


class GraphNetwork(nn.Module):
    """Takes points (n, POINTS, 2) in pen widths, nodes (n, inputs) and neighbours (n, NEIGHBOURS).

    It gives each segment's class logits, the logit that it is part of a symbol's letter, the link logits,
    and its embedding. The last layers listen most to the neighbours that an earlier guess links it to.
    """

    def __init__(self, inputs: int, classes: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.nodes = nn.Linear(inputs, WIDTH)
        self.edges = nn.Sequential(nn.Linear(EDGE_FEATURES, 48), nn.ReLU(inplace=True), nn.Linear(48, EDGE))
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.early_links, self.links = Links(), Links()
        self.norm, self.out = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, classes + 1)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        points, nodes, neighbours = inputs
        nodes, edges = self.nodes(nodes).float(), self.edges(edge_features(points, neighbours).flatten(0, 1))
        weights = torch.full_like(neighbours, 2 / NEIGHBOURS, dtype=nodes.dtype)
        for number, layer in enumerate(self.layers):
            if number == EARLY_LAYERS:
                early = self.early_links(nodes, edges, neighbours)
                linked = early.detach().sigmoid()
                weights = 2 * linked / (linked.sum(dim=1, keepdim=True) + 1)
            nodes = layer(nodes, edges, neighbours, weights)
        embeddings = self.norm(nodes)
        classes, letter = self.out(embeddings).split([self.out.out_features - 1, 1], dim=1)
        return classes, letter[:, 0], self.links(nodes, edges, neighbours), embeddings, early


class StrokeNetwork(GraphNetwork):
    """The first round. It takes the fields of `Segments`, and then the neighbours."""

    def __init__(self, classes: int) -> None:
        super().__init__(NODE_FEATURES, classes)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        points, ends, widths, patches, neighbours = inputs
        return super().forward(points, node_features(points, ends, widths, patches), neighbours)
