"""A replay buffer on the training device. Drawing an example takes longer than learning from it."""

from collections.abc import Iterator

import torch
from torch import Tensor

Batch = dict[str, Tensor]

BATCHES_FOR_EACH_USE = 60
RAMP = 10
"""Each time that this many batches have been drawn, examples are used once more, up to their `uses`."""


class ReplayBuffer:
    """Gives batches of `size` at random from the latest examples, so that each is used about `uses` times."""

    def __init__(self, source: Iterator[Batch], size: int, uses: float, device: str) -> None:
        self.source, self.size, self.uses, self.device = source, size, uses, device
        self.capacity = round(BATCHES_FOR_EACH_USE * uses * size)
        self.stored: Batch = {}
        self.added, self.drawn, self.wanted = 0, 0, 0.0

    def add(self, batch: Batch) -> None:
        count = len(next(iter(batch.values())))
        places = torch.arange(self.added, self.added + count, device=self.device) % self.capacity
        for name, part in batch.items():
            if name not in self.stored:
                self.stored[name] = part.new_empty((self.capacity, *part.shape[1:]), device=self.device)
            self.stored[name][places] = part.to(self.device)
        self.added += count

    def draw(self) -> Batch:
        self.wanted += self.size / min(self.uses, 1 + self.drawn / RAMP)
        self.drawn += 1
        while self.added < self.wanted:
            self.add(next(self.source))
        chosen = torch.randint(min(self.added, self.capacity), (self.size,), device=self.device)
        return {name: part[chosen] for name, part in self.stored.items()}
