"""What training needs of each network: a stream of examples, and the losses on them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from torch import Tensor, nn

from mtriage.pack.manifest import OUTPUTS, Manifest
from mtriage.pack.pack import Pack
from mtriage.training.replay import Batch

Example = dict[str, Any]
Examples = Callable[[Random], Iterator[Example]]
"""Gives more examples, all of one shape. Data loader workers get a pickled copy, so it holds no tensors."""


def padded(values: np.ndarray, length: int) -> np.ndarray:
    return np.pad(values, [(0, length - len(values))] + [(0, 0)] * (values.ndim - 1))


def pack_in_training(folder: Path) -> Pack:
    """It has no manifest yet."""
    pack = Pack(folder)
    pack.manifest = Manifest.model_validate({"format": 2, "networks": OUTPUTS})
    return pack


class Objective(nn.Module, ABC):
    """`networks` are what ships, by name. Whatever else an objective trains only helps them to learn."""

    networks: nn.ModuleDict
    batch: int
    rate: float
    uses: float = 1
    """How often each example is learnt from. On a GPU, both this and the batch are larger."""
    greatest_gradient: float = 20
    """The norm at which gradients are clipped."""

    def augmented(self, batch: Batch) -> Batch:
        """The batch with random changes, so that an example differs each time that it is used."""
        return batch

    @abstractmethod
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The losses, by name."""
