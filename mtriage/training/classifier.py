"""Trains the crop classifier on the reader's own candidates, each with its own ink marked."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.media.segments import Segments, as_xy
from mtriage.pack import grouping, views
from mtriage.pack.architectures import Classifier
from mtriage.pack.candidates import Scale, find_candidates
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.pack import Pack
from mtriage.pack.proposals import propose_compact
from mtriage.pack.views import Pyramid
from mtriage.synth.sheet import Mark, Sheet
from mtriage.synth.strokes import compass
from mtriage.training.matching import corruptions, fits_of
from mtriage.training.objectives import Example, Objective, pack_in_training
from mtriage.training.replay import Batch
from mtriage.training.sampler import Sampler
from mtriage.training.stroke_examples import owners_of

DETECTOR_SHARE = 0.2
"""Of the sheets, those on which the detector proposes too. It costs more than the rest of a sheet."""
MOST_FROM_A_SHEET = 16
SHEETS_WITH_ONE_PACK = 300


def targets(mark: Mark | None, fit: float, window: Floats, catalogue: Catalogue) -> Example:
    """`fit` runs from 0 for clutter to 1 for the whole of `mark`. What is not known is NaN."""
    classes = np.zeros(len(catalogue.labels) + 1, np.float32)
    classes[-1] = 1 - fit
    edges, heading, dashed = np.full(4, np.nan), complex(np.nan, np.nan), np.nan
    if mark and fit:
        classes[catalogue.labels.index(mark.label)] = fit
        edges = views.edges_in(window, np.array(mark.box, np.float32))
        if mark.heading is not None and fit > 0.7:
            width, height = boxes.sizes(window)
            heading = complex(compass(mark.heading).real / width, compass(mark.heading).imag / height)
            heading /= abs(heading)
        dashed = np.nan if mark.dashed is None or fit < 0.7 else mark.dashed
    return {"classes": classes, "rest": np.array([*edges, heading.real, heading.imag, dashed], np.float32)}


@dataclass
class ClassifierExamples:
    sampler: Sampler
    folder: Path
    """The pack that is being trained. Its stroke networks, and its detector if it has one yet, propose."""

    def __call__(self, random: Random) -> Iterator[Example]:
        pack = pack_in_training(self.folder)
        for _ in range(SHEETS_WITH_ONE_PACK):
            yield from self.of(*self.sampler.plan(random), pack, random)

    def of(self, sheet: Sheet, segments: Segments, pack: Pack, random: Random) -> Iterator[Example]:
        detects = random.random() < DETECTOR_SHARE and (self.folder / "detector.onnx").exists()
        scale, detected = Scale(segments, grouping.predict(segments, pack)), None
        if detects:
            detected = propose_compact(sheet.ink, segments.pen, pack.network("detector"), 24)
        found = find_candidates(scale, detected, pack)[:24]
        owners, points = (
            owners_of(sheet, segments, [mark.strokes or [] for mark in sheet.marks]),
            segments.points,
        )
        truth = owners == np.arange(len(sheet.marks))[:, None]
        extra = np.array(list(corruptions(truth, points, random)), bool).reshape(-1, len(segments))
        members = np.concatenate([found.members, extra])
        proposed = np.concatenate([found.boxes, segments.pen * grouping.boxes_of(extra, points)])

        true_boxes = boxes.as_boxes([mark.box for mark in sheet.marks])
        overlaps, ink_overlaps = boxes.iou(proposed, true_boxes), grouping.ink_iou(members, truth, points)
        ink_overlaps[:, [not mark.strokes for mark in sheet.marks]] = 1
        fits = fits_of(overlaps, ink_overlaps)
        # Nothing is learnt from a symbol that the sheet's edge cuts, or that the data set has no box for.
        cut = boxes.areas(true_boxes.clip(0, len(sheet.ink))) < 0.85 * boxes.areas(true_boxes)
        unboxed = boxes.as_boxes([mark.box for mark in sheet.others if mark.kind == "unboxed"])
        unsure = (overlaps[:, cut] > 0.2).any(axis=1) | (boxes.iou(proposed, unboxed) > 0.3).any(axis=1)
        # Clutter that the stroke networks already doubt teaches little, so most of it is passed over.
        promise: Floats = np.pad(found.promise, (0, len(extra)), constant_values=1)
        wanted = fits.any(axis=1) | (0.05 + 3 * promise > np.array([random.random() for _ in promise]))
        whole = boxes.sizes(proposed).max(axis=1) < 0.95 * len(sheet.ink)
        usable = np.flatnonzero(wanted & whole & ~unsure).tolist()
        page = Pyramid(sheet.ink)
        for index in random.sample(usable, min(len(usable), MOST_FROM_A_SHEET)):
            jitter = np.array([random.gauss(0, 0.02) for _ in range(4)], np.float32)
            window = views.crop_windows(
                proposed[index, None] + jitter * np.tile(boxes.sizes(proposed[index]), 2)
            )
            image = page.crops(window, [as_xy(segments.pixels[members[index]])], segments.pen)[0]
            mark = sheet.marks[fits[index].argmax()] if sheet.marks else None
            fit = fits[index].max(initial=0)
            yield {"image": image.astype(np.float16)} | targets(mark, fit, window[0], pack.catalogue)


class ClassifierObjective(Objective):
    batch, rate, uses = 64, 1e-3, 3

    def __init__(self, catalogue: Catalogue, pretrained: bool) -> None:
        super().__init__()
        self.networks = nn.ModuleDict({"classifier": Classifier(len(catalogue.labels), pretrained)})

    def augmented(self, batch: Batch) -> Batch:
        """Each crop is turned or mirrored in one of eight ways. Half are also moved and stretched."""
        images, (edges, headings, dashed) = batch["image"].float(), torch.split(batch["rest"], [4, 2, 1], 1)

        def coins(*shape: int) -> Tensor:
            return torch.rand(len(images), *shape, device=images.device) < 0.5

        scales, shifts = 0.03 * torch.randn(2, len(images), 2, device=images.device) * coins(1)
        scales, swapped = (1 + scales) * torch.where(coins(2), 1, -1), coins(1)
        matrices = torch.cat([scales.diag_embed(), 2 * shifts[..., None]], dim=2)
        grid = functional.affine_grid(matrices, list(images.shape), align_corners=False)
        images = functional.grid_sample(images, grid, align_corners=False)
        usual = edges.new_tensor(views.USUAL_EDGES)
        corners = ((edges / views.EDGE_GAIN + usual).view(-1, 2, 2) - shifts[:, None]) / scales[:, None]
        corners = torch.where(swapped[..., None], corners.flip(2), corners).sort(dim=1).values
        headings = functional.normalize(headings / scales)
        headings = torch.where(swapped, headings.flip(1), headings)
        return batch | {
            "image": torch.where(swapped[..., None, None], images.mT, images),
            "rest": torch.cat([(corners.flatten(1) - usual) * views.EDGE_GAIN, headings, dashed], dim=1),
        }

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits, *others = (output.float() for output in self.networks["classifier"](batch["image"].float()))
        known = torch.split(~batch["rest"].isnan(), [4, 2, 1], dim=1)
        truth = torch.split(batch["rest"].nan_to_num(), [4, 2, 1], dim=1)
        box, heading = (
            (functional.smooth_l1_loss(others[n], truth[n], reduction="none", beta=0.1) * known[n]).mean()
            for n in (0, 1)
        )
        return {
            "class": functional.cross_entropy(logits, batch["classes"], label_smoothing=0.01),
            "box": 1.5 * box,
            "heading": 1.5 * heading,
            "dashed": 0.4
            * functional.binary_cross_entropy_with_logits(others[2], truth[2], known[2].float()),
        }
