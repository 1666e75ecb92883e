"""Trains one network for a set time, and can be stopped and started again at any moment."""

import copy
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from mtriage.training import networks
from mtriage.training.lessons import Example, Lesson
from mtriage.training.optimiser import Optimiser

CHECKPOINT_SECONDS = 150
WARM_UP_STEPS = 60
COOLING_SHARE = 0.6


class Budget(NamedTuple):
    """The learning rate cools towards `seconds`, counted over all runs. This run ends at `pause_at`."""

    seconds: float
    pause_at: float


class Stream(IterableDataset[Example]):
    def __init__(self, lesson: Lesson, seed: str) -> None:
        self.lesson, self.seed = lesson, seed

    def __iter__(self) -> Iterator[Example]:
        worker = get_worker_info()
        random = Random(f"{self.seed}/{worker.id if worker else 0}")
        return itertools.chain.from_iterable(map(self.lesson.examples, itertools.repeat(random)))


def train(
    lesson: Lesson,
    weights: Path,
    checkpoint: Path,
    budget: Budget,
    seed: int,
    device: str,
    say: Callable[[str], None],
) -> None:
    """Go on from the checkpoint, if there is one. A network with no time at all is saved as it is."""
    lesson.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(lesson)
    average = copy.deepcopy(lesson.network)
    parts = {"lesson": lesson, "optimiser": optimiser, "average": average}
    step, spent = 0, 0.0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        step, spent = state["step"], state["spent"]
        for name, part in parts.items():
            part.load_state_dict(state[name])

    # A GPU outruns one process that draws; on a CPU, drawing is the smaller part of a step.
    on_gpu = device != "cpu"
    batch_size = lesson.batch * (8 if on_gpu else 1)
    workers = torch.get_num_threads() if on_gpu else 0
    batches = iter(DataLoader(Stream(lesson, f"{seed}/{step}"), batch_size, num_workers=workers))
    lesson.train()
    if not budget.seconds:
        networks.save(average, weights)
    while spent < budget.pause_at:
        totals: Counter[str] = Counter()
        first_step, began, spent_before = step, time.monotonic(), spent
        while spent < min(budget.pause_at, spent_before + CHECKPOINT_SECONDS):
            batch = {name: tensor.to(device) for name, tensor in next(batches).items()}
            losses: dict[str, Any] = lesson(batch)
            lesson.zero_grad()
            torch.autograd.backward(list(losses.values()))
            torch.nn.utils.clip_grad_norm_(lesson.parameters(), 20)
            step += 1
            cooling = min(1, 0.02 + (1 - spent / budget.seconds) / COOLING_SHARE)
            optimiser.step(lesson.rate * min(1, step / WARM_UP_STEPS) * cooling)
            for mean, now in zip(
                average.state_dict().values(), lesson.network.state_dict().values(), strict=True
            ):
                if mean.is_floating_point():
                    mean.lerp_(now, max(0.005, 10 / (step + 9)))
            totals.update({name: loss.item() for name, loss in losses.items()})
            spent = spent_before + time.monotonic() - began

        partial = checkpoint.with_suffix(".writing")
        torch.save(
            {"step": step, "spent": spent, "examples": step * batch_size}
            | {name: part.state_dict() for name, part in parts.items()},
            partial,
        )
        networks.save(average, weights)
        partial.replace(checkpoint)
        steps = step - first_step
        figures = ", ".join(f"{name} {total / steps:.3f}" for name, total in totals.items())
        rate = steps * batch_size / (spent - spent_before)
        minutes = f"{spent / 60:.1f} of {budget.seconds / 60:.1f} min"
        say(f"{weights.stem}: {minutes}, {rate:.0f} examples/s; loss: {figures}")


def progress_of(checkpoint: Path) -> tuple[int, float]:
    """The examples that a network has seen, and the seconds that they took."""
    state = torch.load(checkpoint, map_location="cpu", weights_only=True) if checkpoint.exists() else {}
    return state.get("examples", 0), state.get("spent", 0)
