"""The layers that the word and unit networks are made of."""

from torch import Tensor, nn

Pair = int | tuple[int, int]


def convolution(inputs: int, outputs: int, kernel: Pair = 3, stride: int = 1, padding: Pair = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Residual(nn.Module):
    def __init__(self, channels: int, kernel: Pair = 3, padding: Pair = 1) -> None:
        super().__init__()
        self.layer = convolution(channels, channels, kernel, 1, padding)

    def forward(self, features: Tensor) -> Tensor:
        changed: Tensor = features + self.layer(features)
        return changed


class Bottleneck(nn.Module):
    """A residual block that widens and then projects back. It starts as the identity."""

    def __init__(self, channels: int, hidden: int, kernel: Pair = 3, padding: Pair = 1) -> None:
        super().__init__()
        self.widen = convolution(channels, hidden, kernel, 1, padding)
        self.project = nn.Conv2d(hidden, channels, 1, bias=False)
        nn.init.zeros_(self.project.weight)

    def forward(self, features: Tensor) -> Tensor:
        changed: Tensor = features + self.project(self.widen(features))
        return changed
