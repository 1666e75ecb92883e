"""Trains the two YOLO networks: the detector of compact symbols, and the glyph reader."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from mtriage.media import boxes
from mtriage.media.boxes import Floats
from mtriage.pack import architectures, views
from mtriage.pack.architectures import Classifier
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.views import OVERSAMPLING, Pyramid
from mtriage.synth.sheet import box_of, ink_strokes
from mtriage.synth.strokes import log_uniform
from mtriage.training.objectives import Example, Objective
from mtriage.training.sampler import SHEET_SIDE, SIZES, TILE_SIDE, Sampler

UNKNOWN = 255
MOST_BOXES = 24
LETTER_TILE = 64


def yolo_targets(classes: list[int], found: Floats, side: int, smallest: float) -> Floats:
    """Rows of class, centre and size for the boxes that are mostly in view, padded with class -1."""
    visible = found.clip(0, side)
    kept = (boxes.areas(visible) > 0.55 * boxes.areas(found)) & (boxes.sizes(visible).max(axis=1) > smallest)
    rows = np.column_stack([classes, boxes.centres(visible) / side, boxes.sizes(visible) / side])[kept][
        :MOST_BOXES
    ]
    return np.pad(rows, [(0, MOST_BOXES - len(rows)), (0, 0)], constant_values=-1).astype(np.float32)


def yolo_losses(network: Any, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    present = batch["boxes"][..., 0] >= 0
    rows = batch["boxes"][present]
    targets = {"batch_idx": present.nonzero()[:, 0].float(), "cls": rows[:, 0], "bboxes": rows[:, 1:]}
    losses, _ = network.init_criterion()(network(batch["image"]), targets)
    return dict(zip(("box", "class", "edge"), losses / len(present), strict=True))


@dataclass
class DetectorExamples:
    sampler: Sampler

    def __call__(self, random: Random) -> Iterator[Example]:
        catalogue = self.sampler.catalogue
        sheet, cell = self.sampler.sheet(random, small=8, real=0.55), 8 * OVERSAMPLING
        image = views.tone(cv2.resize(sheet.ink, (TILE_SIDE,) * 2, interpolation=cv2.INTER_AREA))[None]
        found = boxes.as_boxes([mark.box for mark in sheet.marks])
        owners = np.zeros((SHEET_SIDE // cell,) * 2, np.uint8)
        for mark, box in zip(sheet.marks, (found / cell).clip(0).astype(int), strict=True):
            if mark.strokes is None:
                owners[box[1] : box[3] + 1, box[0] : box[2] + 1] = UNKNOWN
            else:
                strokes = [stroke / cell - (0.5 + 0.5j) for stroke in mark.strokes]
                ink_strokes(owners, strokes, 1, catalogue.labels.index(mark.label) + 1)
        owners[cv2.resize(image[0], owners.shape, interpolation=cv2.INTER_AREA) < 0.02] = UNKNOWN
        families = [catalogue.families.index(catalogue.family(mark.label)) for mark in sheet.marks]
        targets = yolo_targets(families, found, SHEET_SIDE, SIZES[0] * 0.7)
        yield {"image": image, "boxes": targets, "owners": owners.astype(np.int64)}


class DetectorObjective(Objective):
    """Boxes by family. An auxiliary loss, for which symbol each stroke is part of, speeds it up."""

    batch, rate = 16, 2e-3

    def __init__(self, catalogue: Catalogue, classifier: Classifier) -> None:
        super().__init__()
        self.networks = nn.ModuleDict({"detector": architectures.detector(catalogue.families, classifier)})
        self.owner = nn.Conv2d(64, len(catalogue.labels) + 1, 3, padding=1)

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        features: list[Tensor] = []
        detector: Any = self.networks["detector"]
        with detector.model[-2].register_forward_hook(lambda _, __, output: features.append(output)):
            losses = yolo_losses(detector, batch)
        owner = functional.cross_entropy(self.owner(features[0]), batch["owners"], ignore_index=UNKNOWN)
        return losses | {"owner": 2 * owner}


class GlyphExamples:
    """A symbol's own letter at any angle, and other writing to pass over."""

    def __init__(self, sampler: Sampler) -> None:
        self.sampler, symbols = sampler, sampler.catalogue.symbols
        self.lettered = [label for label in symbols if sampler.catalogue.look_alikes(label)]
        # A word takes far longer to learn than a letter.
        self.lettered += [one for one in self.lettered if len(symbols[one].letter or "") > 1]
        self.lettered += [one for one in self.lettered if symbols[one].letter]

    def __call__(self, random: Random) -> Iterator[Example]:
        catalogue, labels = self.sampler.catalogue, random.choices(self.lettered, k=5)
        if real := bool(self.sampler.overlays) and random.random() < 0.4:  # For its handwriting.
            sheet, _ = self.sampler.real(random, on_symbol=random.random() < 0.5)
        else:
            sheet = self.sampler.sheet(random, labels if random.random() < 0.9 else None, thinnest=2.5)
        marks = [mark for mark in sheet.marks if catalogue.symbols[mark.label].letter in catalogue.letters]
        letters = [(mark.label, box_of(one, 1)) for mark in marks for one in mark.letters or [] if one]
        classes = [catalogue.letters.index(catalogue.symbols[label].letter or "") for label, _ in letters]
        found = boxes.as_boxes([box for _, box in letters])
        unlocated = boxes.as_boxes([mark.box for mark in marks if mark.letters is None])
        inked = np.argwhere(sheet.ink[::8, ::8])[:, ::-1] * 8
        spots = []
        for mark in (mark for mark in sheet.marks if catalogue.look_alikes(mark.label)):
            # Other words, in the same place as the family's own, are what it must not be fooled by.
            is_word = len(max(catalogue.look_alikes(mark.label), key=len)) > 1
            written = [box_of(one) for one in mark.letters or [] if one]
            written += [word.box for word in sheet.others if word.attributes.get("of") == mark.id != ""]
            for box in boxes.as_boxes(written * 2):
                size = log_uniform(random, *(views.WORD_SIZES if is_word else views.LETTER_SIZES))
                spots.append((boxes.centres(box), boxes.sizes(box).max() / size))
        spots += [
            (inked[random.randrange(len(inked))], log_uniform(random, 1, 5)) for _ in inked[: 2 + 8 * real]
        ]
        pyramid = Pyramid(sheet.ink)
        for centre, step in spots:
            shift = np.array([random.uniform(-0.25, 0.25) for _ in "xy"]) * LETTER_TILE * step
            window = boxes.around(centre + shift, np.full(2, LETTER_TILE * step, np.float32))
            if not boxes.intersections(window[None], unlocated).any():
                image = views.tone(pyramid.cut(window, LETTER_TILE, LETTER_TILE))[None]
                within = (found - np.tile(window[:2], 2)) / step
                yield {"image": image, "boxes": yolo_targets(classes, within, LETTER_TILE, 7)}


class GlyphObjective(Objective):
    batch, rate = 48, 3e-3

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        self.networks = nn.ModuleDict(
            {"glyphs": architectures.yolo(architectures.GLYPH_READER, catalogue.letters)}
        )

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return yolo_losses(self.networks["glyphs"], batch)
