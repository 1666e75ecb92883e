"""Muon (Jordan et al., 2024): momentum, made orthogonal. It needs fewer examples than Adam."""

from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_DECAY = 0.05
MOMENTUM = 0.93


def orthogonalise(matrix: Tensor) -> Tensor:
    """Newton-Schulz iteration, in single precision: torch's own Muon uses bfloat16, slow on CPUs."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-7)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, -4.775 * gram + 2.0315 * gram @ gram, x, beta=3.4445)
    return x.T if tall else x


class Optimiser:
    """Muon for the hidden layers, which have no bias. AdamW for the inputs, the outputs and the norms."""

    def __init__(self, model: nn.Module) -> None:
        layers = [m for m in model.modules() if isinstance(m, nn.Conv2d | nn.Linear) and m.bias is None]
        self.hidden = [m.weight for m in layers if m.weight.shape[1] > 2 and m.weight.requires_grad]
        self.velocities = [torch.zeros_like(weight) for weight in self.hidden]
        others = [p for p in model.parameters() if all(p is not weight for weight in self.hidden)]
        self.adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        for weight, velocity in zip(self.hidden, self.velocities, strict=True):
            assert weight.grad is not None
            velocity.lerp_(weight.grad, 1 - MOMENTUM)
            direction = orthogonalise(weight.grad.lerp(velocity, MOMENTUM).flatten(1))
            size = 0.2 * max(direction.shape) ** 0.5  # Steps as large as Adam's at the same rate.
            weight.mul_(1 - rate * WEIGHT_DECAY).sub_(direction.reshape(weight.shape), alpha=rate * size)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "velocities": self.velocities}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state["adam"])
        self.velocities = state["velocities"]
