"""What training needs of each network: a stream of examples, and the losses on them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from torch import Tensor, nn

Example = dict[str, Any]
Examples = Callable[[Random], Iterator[Example]]
"""Gives some more examples. Data loader workers get a pickled copy, so it holds no tensors."""


class Objective(nn.Module, ABC):
    """`networks` are what ships, by name. Whatever else an objective trains only helps them to learn."""

    networks: nn.ModuleDict
    batch: int | None
    """None if each example is a whole batch already."""
    rate: float
    greatest_gradient: float = 20
    """The norm at which gradients are clipped."""

    @abstractmethod
    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The losses, by name."""
