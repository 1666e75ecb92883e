"""For each network: how sheets become examples, and how its answers to them are scored."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from mtriage.media import boxes
from mtriage.media.boxes import Box, Floats
from mtriage.pack import views
from mtriage.pack.inference import Network
from mtriage.pack.views import OVERSAMPLING, Pyramid
from mtriage.synth.sheet import Sheet, box_of, ink_strokes
from mtriage.synth.strokes import Path as Stroke
from mtriage.synth.strokes import compass, log_uniform, longer_side
from mtriage.training import networks
from mtriage.training.material import SHEET_SIDE, SIZES, TILE_SIDE, Material

Example = dict[str, Any]
UNKNOWN = 255
MOST_BOXES = 24
LETTER_TILE = 64
PARTS_SHARE = 0.22


class Lesson(nn.Module, ABC):
    """`network` is what ships. Whatever else a lesson trains only helps it to learn."""

    network: Any
    batch: int
    rate: float

    def __init__(self, material: Material, pack: Path) -> None:
        super().__init__()
        self.material, self.catalogue, self.pack = material, material.catalogue, pack

    @abstractmethod
    def examples(self, random: Random) -> Iterator[Example]:
        """The examples from one new sheet."""

    @abstractmethod
    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """The losses, by name."""


def shrink(sheet: Sheet) -> Floats:
    return views.tone(cv2.resize(sheet.ink, (TILE_SIDE,) * 2, interpolation=cv2.INTER_AREA))[None]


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


class DetectorLesson(Lesson):
    """Boxes by family. It also learns which symbol each stroke is part of, which speeds it up."""

    batch, rate = 16, 2e-3

    def __init__(self, material: Material, pack: Path, fresh: bool) -> None:
        super().__init__(material, pack)
        trained = pack / "classifier.onnx"
        classifier = networks.Classifier(
            len(self.catalogue.labels), pretrained=fresh and not trained.exists()
        )
        if trained.exists():
            networks.restore(classifier, trained)
        self.network = networks.detector(self.catalogue.families, classifier)
        self.owner = nn.Conv2d(64, len(self.catalogue.labels) + 1, 3, padding=1)

    def examples(self, random: Random) -> Iterator[Example]:
        sheet, cell = self.material.sheet(random, small=8, real=0.55), 8 * OVERSAMPLING
        image = shrink(sheet)
        found = boxes.as_boxes([mark.box for mark in sheet.marks])
        owners = np.zeros((SHEET_SIDE // cell,) * 2, np.uint8)
        for mark, box in zip(sheet.marks, (found / cell).clip(0).astype(int), strict=True):
            if mark.strokes is None:
                owners[box[1] : box[3] + 1, box[0] : box[2] + 1] = UNKNOWN
            else:
                strokes = [stroke / cell - (0.5 + 0.5j) for stroke in mark.strokes]
                ink_strokes(owners, strokes, 1, self.catalogue.labels.index(mark.label) + 1)
        owners[cv2.resize(image[0], owners.shape, interpolation=cv2.INTER_AREA) < 0.02] = UNKNOWN
        families = [self.catalogue.families.index(self.catalogue.family(mark.label)) for mark in sheet.marks]
        targets = yolo_targets(families, found, SHEET_SIDE, SIZES[0] * 0.7)
        yield {"image": image, "boxes": targets, "owners": owners.astype(np.int64)}

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        features: list[Tensor] = []
        with self.network.model[-2].register_forward_hook(lambda _, __, output: features.append(output)):
            losses = yolo_losses(self.network, batch)
        owner = functional.cross_entropy(self.owner(features[0]), batch["owners"], ignore_index=UNKNOWN)
        return losses | {"owner": 2 * owner}


class GlyphLesson(Lesson):
    """Finds and reads a symbol's own letter, at any angle, and passes over other writing."""

    batch, rate = 48, 3e-3

    def __init__(self, material: Material, pack: Path, fresh: bool) -> None:
        super().__init__(material, pack)
        self.network = networks.yolo(networks.GLYPH_READER, self.catalogue.letters)
        self.lettered = [label for label in self.catalogue.labels if self.catalogue.look_alikes(label)]
        # A word takes far longer to learn than a letter.
        self.lettered += [one for one in self.lettered if len(self.catalogue.symbols[one].letter or "") > 1]
        self.lettered += [one for one in self.lettered if self.catalogue.symbols[one].letter]

    def examples(self, random: Random) -> Iterator[Example]:
        catalogue, labels = self.catalogue, random.choices(self.lettered, k=5)
        if real := bool(self.material.overlays) and random.random() < 0.4:  # For its handwriting.
            sheet, _ = self.material.real(random, on_symbol=random.random() < 0.5)
        else:
            sheet = self.material.sheet(random, labels if random.random() < 0.9 else None, thinnest=2.5)
        marks = [mark for mark in sheet.marks if catalogue.symbols[mark.label].letter in catalogue.letters]
        letters = [(mark.label, box) for mark in marks for box in mark.letters or []]
        classes = [catalogue.letters.index(catalogue.symbols[label].letter or "") for label, _ in letters]
        found = boxes.as_boxes([box for _, box in letters])
        unlocated = boxes.as_boxes([mark.box for mark in marks if mark.letters is None])
        inked = np.argwhere(sheet.ink[::8, ::8])[:, ::-1] * 8
        spots = []
        for mark in (mark for mark in sheet.marks if catalogue.look_alikes(mark.label)):
            # Other words, in the same place as the family's own, are what it must not be fooled by.
            is_word = len(max(catalogue.look_alikes(mark.label), key=len)) > 1
            for box in boxes.as_boxes((mark.letters or []) * 2):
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

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return yolo_losses(self.network, batch)


def part_of(strokes: list[Stroke], random: Random) -> Box:
    """The box of one end of a symbol, such as an arrow's head or one arm of two."""
    points = np.concatenate(strokes)
    end = points[abs(points - points[random.randrange(len(points))]).argmax()]
    return box_of([points[abs(points - end) < random.uniform(0.3, 0.6) * longer_side(strokes)]], 3)


class ClassifierLesson(Lesson):
    """Names what a box holds. The boxes are true ones, shaken, parts of them, and the detector's own."""

    batch, rate = 64, 2e-3

    def __init__(self, material: Material, pack: Path, fresh: bool) -> None:
        super().__init__(material, pack)
        self.network = networks.Classifier(len(self.catalogue.labels), pretrained=fresh)
        self.detector: tuple[float, Network] | None = None

    def mistakes(self, sheet: Sheet, truth: Floats, random: Random) -> Floats:
        """Boxes that the newest detector likes and that fit no symbol well; else boxes on any ink."""
        path = self.pack / "detector.onnx"
        if path.exists() and random.random() < 0.6:
            if self.detector is None or self.detector[0] != path.stat().st_mtime:
                self.detector = path.stat().st_mtime, Network(path)
            found, scores = self.detector[1].detect(shrink(sheet), 0.02)
            found = (
                found[[group[0] for group in boxes.clusters(found, scores.max(axis=1), 0.5, 16)]]
                * OVERSAMPLING
            )
            whole = ((found > 4) & (found < SHEET_SIDE - 4)).all(axis=1)
            wrong = boxes.iou(found, truth).max(axis=1, initial=0) < 0.6
            return boxes.as_boxes(found[whole & wrong][: random.randint(2, 4)])
        inked = np.argwhere(sheet.ink[::8, ::8])[:, ::-1].astype(np.float32) * 8
        size = log_uniform(random, SIZES[0], SIZES[1] * 0.8)
        extents = np.array([size * random.uniform(0.5, 1.2) for _ in "xy"], np.float32)
        return boxes.around(inked[random.choices(range(len(inked)), k=min(len(inked), 2))], extents)

    def examples(self, random: Random) -> Iterator[Example]:
        sheet = self.material.sheet(random)
        truth = boxes.as_boxes([mark.box for mark in sheet.marks])
        seen = boxes.areas(truth.clip(0, SHEET_SIDE)) > 0.85 * boxes.areas(truth)
        seen &= boxes.sizes(truth).max(axis=1) > SIZES[0] * 0.8
        spreads = [random.choice([0.025, 0.06, 0.12]) for _ in truth]
        shakes = boxes.as_boxes([[random.gauss(0, spread) for _ in range(4)] for spread in spreads])
        for shake in shakes:  # The detector often takes part of a long symbol for the whole.
            if random.random() < 0.15:
                edge = random.randrange(4)
                shake[edge] = random.uniform(0.1, 0.5) * (1 if edge < 2 else -1)
        shaken = truth + shakes * np.tile(boxes.sizes(views.crop_windows(truth)), 2) * 0.8
        parts = [
            part_of(mark.strokes, random)
            for mark, whole in zip(sheet.marks, seen, strict=True)
            if whole and mark.strokes and random.random() < PARTS_SHARE
        ]
        large = [part for part in parts if max(part[2] - part[0], part[3] - part[1]) > SIZES[0]]
        proposals = np.concatenate([shaken[seen], boxes.as_boxes(large), self.mistakes(sheet, truth, random)])
        pyramid, labels = Pyramid(sheet.ink), self.catalogue.labels
        for window, overlaps in zip(views.crop_windows(proposals), boxes.iou(proposals, truth), strict=True):
            if (overlaps[~seen] > 0.3).any():
                continue
            fits = np.clip((overlaps - 0.3) / 0.3, 0, 1)
            classes = np.zeros(len(labels) + 1, np.float32)
            classes[-1] = 1 - fits.max(initial=0)
            edges, heading, dashed = np.full(4, np.nan), complex(np.nan, np.nan), np.nan
            if fits.any():
                mark, extents = sheet.marks[overlaps.argmax()], boxes.sizes(window)
                classes[labels.index(mark.label)] = fits.max()
                edges = views.edges_in(window, truth[overlaps.argmax()])
                if mark.heading is not None and fits.max() > 0.7:
                    heading = complex(
                        compass(mark.heading).real / extents[0], compass(mark.heading).imag / extents[1]
                    )
                    heading /= abs(heading)
                dashed = np.nan if mark.dashed is None or fits.max() < 0.7 else mark.dashed
            rest = np.array([*edges, heading.real, heading.imag, dashed], np.float32)
            yield {"image": pyramid.crops(window[None])[0], "classes": classes, "rest": rest}

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        logits, rest = self.network(batch["image"]).tensor_split([-7], dim=1)
        known, truth = ~batch["rest"].isnan(), batch["rest"].nan_to_num()
        errors = functional.smooth_l1_loss(rest, truth, reduction="none", beta=0.1) * known
        dashed = functional.binary_cross_entropy_with_logits(rest[:, 6], truth[:, 6], known[:, 6].float())
        return {
            "class": functional.cross_entropy(logits, batch["classes"], label_smoothing=0.02),
            "box": 1.5 * errors[:, :4].mean(),
            "heading": 1.5 * errors[:, 4:6].mean(),
            "dashed": 0.4 * dashed,
        }


LESSONS: dict[str, Callable[..., Lesson]] = {
    "detector": DetectorLesson,
    "classifier": ClassifierLesson,
    "glyphs": GlyphLesson,
}
