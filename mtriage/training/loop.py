"""Trains one objective for a set time, and can be stopped and started again at any moment."""

import copy
import csv
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import cv2
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from mtriage.training import weights
from mtriage.training.objectives import Example, Examples, Objective
from mtriage.training.optimiser import Optimiser
from mtriage.training.replay import Batch, ReplayBuffer

CHECKPOINT_SECONDS = 150
WARM_UP_STEPS = 60
DECAY_SHARE = 0.6
VALIDATION_BATCHES = 6
CURVE = "curve.csv"
GPU_BATCH, GPU_USES = 8, 4
"""How many times larger a batch is on a GPU, and how many times more often an example is used."""


class Budget(NamedTuple):
    """The learning rate decays towards `seconds`, counted over all runs. This run ends at `pause_at`."""

    seconds: float
    pause_at: float


class Stream(IterableDataset[Example]):
    def __init__(self, examples: Examples, seed: str) -> None:
        self.examples, self.seed = examples, seed

    def __iter__(self) -> Iterator[Example]:
        if worker := get_worker_info():
            cv2.setNumThreads(1)
        random = Random(f"{self.seed}/{worker.id if worker else 0}")
        return itertools.chain.from_iterable(map(self.examples, itertools.repeat(random)))


def has_bfloat16(device: str) -> bool:
    """Whether the processor multiplies in bfloat16 itself. Emulating it is slower than single precision."""
    if device == "cpu":
        return bool(torch.cpu._is_avx512_bf16_supported())
    return bool(torch.cuda.is_bf16_supported(including_emulation=False))


@dataclass
class Trainer:
    pack: Path
    checkpoints: Path
    seed: int
    device: str
    say: Callable[[str], None]

    def mixed_precision(self) -> torch.autocast:
        return torch.autocast(torch.device(self.device).type, torch.bfloat16, has_bfloat16(self.device))

    def losses(self, objective: Objective, batch: Batch) -> dict[str, Tensor]:
        with self.mixed_precision():
            losses: dict[str, Tensor] = objective(
                {name: part.to(self.device) for name, part in batch.items()}
            )
        return losses

    @torch.no_grad()
    def validation_loss(self, objective: Objective, batches: list[Batch]) -> float:
        losses = (loss for batch in batches for loss in self.losses(objective, batch).values())
        return sum(loss.item() for loss in losses) / len(batches)

    def export(self, objective: Objective) -> None:
        for name, network in objective.networks.items():
            weights.save(network, self.pack / f"{name}.onnx")

    def record(self, row: Iterable[object]) -> None:
        with (self.checkpoints / CURVE).open("a", encoding="utf-8", newline="") as file:
            header = [("stage", "minutes", "examples", "training_loss", "validation_loss")] * (
                not file.tell()
            )
            csv.writer(file).writerows([*header, row])

    def replay(self, objective: Objective, examples: Stream) -> ReplayBuffer:
        """A GPU outruns the processes that draw. On a CPU, drawing is the smaller part of a step."""
        if self.device == "cpu":
            loader = DataLoader(examples, max(1, objective.batch // 4))
            return ReplayBuffer(iter(loader), objective.batch, objective.uses, self.device)
        workers = torch.get_num_threads()
        loader = DataLoader(
            examples, objective.batch, num_workers=workers, prefetch_factor=24, in_order=False
        )
        return ReplayBuffer(iter(loader), objective.batch * GPU_BATCH, objective.uses * GPU_USES, self.device)

    def train(
        self, name: str, objective: Objective, data: Examples, held_out: Examples, budget: Budget
    ) -> None:
        """Go on from the checkpoint, if there is one. A network with no time at all is saved as it is."""
        objective.to(self.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        optimiser, average = Optimiser(objective), copy.deepcopy(objective).eval()
        parts: dict[str, Any] = {"objective": objective, "optimiser": optimiser, "average": average}
        checkpoint, step, spent = self.checkpoints / f"{name}.pt", 0, 0.0
        if checkpoint.exists():
            state = torch.load(checkpoint, map_location=self.device, weights_only=True)
            step, spent = state["step"], state["spent"]
            for key, part in parts.items():
                part.load_state_dict(state[key])
        self.export(average)
        if spent >= budget.pause_at:
            return

        replay = self.replay(objective, Stream(data, f"{self.seed}/{step}"))
        means, latest = (
            [tensor for tensor in one.state_dict().values() if tensor.is_floating_point()]
            for one in (average, objective)
        )
        fixed = DataLoader(Stream(held_out, f"validation/{self.seed}"), objective.batch)
        validation = list(itertools.islice(fixed, VALIDATION_BATCHES if budget.seconds > 60 else 1))
        while spent < budget.pause_at:
            totals: dict[str, Any] = defaultdict(float)
            first_step, began, spent_before = step, time.monotonic(), spent
            while spent < min(budget.pause_at, spent_before + CHECKPOINT_SECONDS):
                losses: dict[str, Any] = self.losses(objective, objective.augmented(replay.draw()))
                objective.zero_grad()
                torch.autograd.backward(list(losses.values()))
                torch.nn.utils.clip_grad_norm_(objective.parameters(), objective.greatest_gradient)
                step += 1
                decay = min(1, 0.02 + (1 - spent / budget.seconds) / DECAY_SHARE)
                with self.mixed_precision():
                    optimiser.step(objective.rate * min(1, step / WARM_UP_STEPS) * decay)
                torch._foreach_lerp_(means, latest, max(0.005, 10 / (step + 9)))
                for key, loss in losses.items():
                    totals[key] += loss.detach()
                spent = spent_before + time.monotonic() - began

            partial, examples = checkpoint.with_suffix(".writing"), step * replay.size
            progress = {"step": step, "spent": spent, "examples": examples}
            torch.save(progress | {key: part.state_dict() for key, part in parts.items()}, partial)
            self.export(average)
            partial.replace(checkpoint)
            steps, validated = step - first_step, self.validation_loss(average, validation)
            self.record(
                [
                    name,
                    f"{spent / 60:.1f}",
                    examples,
                    f"{sum(totals.values()) / steps:.4f}",
                    f"{validated:.4f}",
                ]
            )
            figures = ", ".join(f"{key} {total / steps:.3f}" for key, total in totals.items())
            rate = steps * replay.size / (spent - spent_before)
            minutes = f"{spent / 60:.1f} of {budget.seconds / 60:.1f} min"
            self.say(f"{name}: {minutes}, {rate:.1f} examples/s; loss: {figures}; validation {validated:.3f}")


def progress_of(checkpoint: Path) -> tuple[int, float]:
    """The examples that a stage has seen, and the seconds that they took."""
    state = torch.load(checkpoint, map_location="cpu", weights_only=True) if checkpoint.exists() else {}
    return state.get("examples", 0), state.get("spent", 0)
