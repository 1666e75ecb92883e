"""Muon (Jordan et al., 2024): momentum, made orthogonal. It needs fewer examples than Adam."""

from typing import Any

import torch
from torch import Tensor, nn

WEIGHT_DECAY = 0.05
MOMENTUM = 0.93


def orthogonalise(matrices: Tensor) -> Tensor:
    """Newton-Schulz iteration. torch's own Muon always uses bfloat16, which most CPUs only emulate."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Optimiser:
    """Muon for the hidden layers, which have no bias. AdamW for the inputs, the outputs and the norms."""

    def __init__(self, model: nn.Module) -> None:
        layers = [m for m in model.modules() if isinstance(m, nn.Conv2d | nn.Linear) and m.bias is None]
        hidden = [m.weight for m in layers if m.weight.shape[1] > 2 and m.weight.requires_grad]
        # Weights of one shape take their step together, since a GPU waits on each call.
        shapes = dict.fromkeys(weight.shape for weight in hidden)
        self.groups = [[weight for weight in hidden if weight.shape == shape] for shape in shapes]
        self.velocities = [group[0].new_zeros(len(group), *group[0].shape) for group in self.groups]
        others = [p for p in model.parameters() if all(p is not weight for weight in hidden)]
        self.adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0, fused=True)

    @torch.no_grad()
    def step(self, rate: float) -> None:
        self.adam.param_groups[0]["lr"] = rate
        self.adam.step()
        for group, velocity in zip(self.groups, self.velocities, strict=True):
            gradient = torch.stack([weight.grad for weight in group if weight.grad is not None])
            velocity.lerp_(gradient, 1 - MOMENTUM)
            direction = orthogonalise(gradient.lerp(velocity, MOMENTUM).flatten(2))
            size = 0.2 * max(direction.shape[1:]) ** 0.5  # Steps as large as Adam's at the same rate.
            steps = direction.float().reshape(velocity.shape).contiguous().unbind()
            torch._foreach_mul_(group, 1 - rate * WEIGHT_DECAY)
            torch._foreach_sub_(group, steps, alpha=rate * size)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self.adam.state_dict(), "velocities": self.velocities}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state["adam"])
        self.velocities = state["velocities"]
