"""Trains the stroke networks and the mask decoder together."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mtriage.pack import masks
from mtriage.pack.catalogue import Catalogue
from mtriage.training.graph_networks import WIDTH, GraphNetwork, StrokeNetwork
from mtriage.training.masks import MaskDecoder
from mtriage.training.objectives import Objective
from mtriage.training.replay import Batch
from mtriage.training.stroke_examples import UNKNOWN

DECODER_GRADIENT = 0.3
"""The share of the mask decoder's gradient that reaches the stroke networks."""
OTHER_LINKS = 0.25
"""The weight of a link between marks that are not tasks."""
WAVES = 3


class StrokeObjective(Objective):
    """`strokes` sees all the ink. `groups` sees only what may be tasks, so its edges reach past clutter."""

    batch, rate, greatest_gradient, uses = 2, 3e-3, 2, 4

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        self.tasks, classes = len(catalogue.labels), len(catalogue.segment_classes)
        self.networks = nn.ModuleDict(
            {
                "strokes": StrokeNetwork(classes),
                "groups": GraphNetwork(WIDTH, classes),
                "masks": MaskDecoder(self.tasks),
            }
        )

    def augmented(self, batch: Batch) -> Batch:
        """Each row is mirrored, stretched and bent, and some segments lose the ink around their ends."""
        points, patches, geometry = batch["points"], batch["patches"], batch["geometry"]

        def normal(*shape: int) -> Tensor:
            return torch.randn(len(points), *shape, device=points.device)

        mirrored = normal(1, 1, 1) > 0
        points = torch.where(mirrored, points * points.new_tensor([1, -1]), points)
        strain = (0.08 * normal(1, 1, 2, 2)).clamp(-0.2, 0.2)
        phases = (points[..., None, :] * 0.04 * normal(1, 1, WAVES, 2)).sum(dim=-1) + 9 * normal(1, 1, WAVES)
        bend = (phases.sin()[..., None] * 0.8 * normal(1, 1, WAVES, 2)).sum(dim=-2)
        points = (points + (points[..., None, :] * strain).sum(dim=-1) + bend) * (
            0.11 * normal(1, 1, 1)
        ).exp()
        patches = torch.where(mirrored[..., None], patches.flip(-1), patches)
        return batch | {
            "points": points,
            "widths": batch["widths"] * (0.08 * normal(1, 1)).exp(),
            "patches": patches * (normal(points.shape[1], 1, 1, 1) < 1.4),
            "geometry": torch.where(mirrored, geometry * geometry.new_tensor(masks.MIRRORED), geometry),
        }

    def graph_losses(self, outputs: list[Tensor], truth: Batch, neighbours: Tensor) -> dict[str, Tensor]:
        classes, letter, links, _, early_links = outputs
        weights, marks, allowed = truth["weights"], truth["marks"], truth["allowed"]
        likelihood = (classes.float().softmax(dim=1) * allowed).sum(dim=1).clamp_min(1e-7)
        on_letter = functional.binary_cross_entropy_with_logits(
            letter.float(), truth["letters"].nan_to_num(), (~truth["letters"].isnan()).float()
        )
        may_be_task, known = allowed[:, : self.tasks].any(dim=1), marks != UNKNOWN
        task = may_be_task & known
        # Unlabelled ink is known to be apart from a task, but two pieces of it may well belong together.
        sure = known | ~may_be_task
        with_task = (task[:, None] | task[neighbours]) & sure[:, None] & sure[neighbours]
        importance = torch.where(with_task, 1, OTHER_LINKS * (known[:, None] & known[neighbours]))
        importance = importance * (weights[:, None] * weights[neighbours]).sqrt()
        same = (marks[:, None] == marks[neighbours]).float()
        linked = [
            functional.binary_cross_entropy_with_logits(logits.float(), same, importance, reduction="sum")
            for logits in (links, early_links)
        ]
        return {
            "class": -(likelihood.log() * weights).sum() / weights.sum().clamp_min(1),
            "link": (1.5 * linked[0] + 0.6 * linked[1]) / importance.sum().clamp_min(1),
            "letter": on_letter,
        }

    def mask_losses(self, embeddings: Tensor, tokens: Tensor, truth: Batch) -> dict[str, Tensor]:
        embeddings = embeddings.detach().lerp(embeddings, DECODER_GRADIENT)
        classes, logits = self.networks["masks"](embeddings, tokens, truth["geometry"].float())
        masked = functional.binary_cross_entropy_with_logits(
            logits.float(), truth["masks"].float(), truth["mask_weights"], reduction="sum"
        )
        return {
            "candidate": functional.cross_entropy(classes.float(), truth["classes"]),
            "mask": 2 * masked / len(tokens),
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        places = torch.arange(batch["chosen"].numel(), device=batch["chosen"].device)[:, None]
        tokens = batch["tokens"] + places.view_as(batch["chosen"])[:, :1, None]
        rows = {name: part.flatten(0, 1) for name, part in batch.items()}
        chosen = rows["chosen"].nonzero()[:, 0]
        neighbours, later = places + rows["steps"], places[: len(chosen)] + rows["later_steps"][chosen]
        inputs = (rows[name] for name in ("points", "ends", "widths", "patches"))
        first = self.networks["strokes"](*inputs, neighbours)
        second = self.networks["groups"](rows["points"][chosen], first[3][chosen], later)
        truth = {name: rows[name][chosen] for name in ("weights", "marks", "allowed", "letters")}
        both = torch.cat([first[3], torch.zeros_like(first[3]).index_copy(0, chosen, second[3])], dim=1)
        return (
            {name: 0.8 * loss for name, loss in self.graph_losses(first, rows, neighbours).items()}
            | {f"group {name}": 0.7 * loss for name, loss in self.graph_losses(second, truth, later).items()}
            | self.mask_losses(both, tokens.flatten(0, 1), rows)
        )
