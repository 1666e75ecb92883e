"""Trains the unit classifier: whether a frame is in the middle of a picture, where, and what it says."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mtriage.media.ink import Pixels
from mtriage.pack.catalogue import Catalogue, Units
from mtriage.pack.cutouts import UNIT_SIDE, Axes, corners, unit_picture, window
from mtriage.pack.units import TRAITS
from mtriage.synth.annotations import AnnotatedPage, Annotation
from mtriage.synth.real import outline
from mtriage.synth.sheet import Mark, ink_strokes
from mtriage.synth.strokes import Path, compass, log_uniform, longer_side, path
from mtriage.synth.units import draw_unit
from mtriage.training.layers import Residual, convolution
from mtriage.training.objectives import Example, Objective
from mtriage.training.recipe import Recipe

VIEWS_OF_A_UNIT, KEPT_UNITS = 5, 5000
"""Drawing a unit takes longer than cutting a view of it, so each is kept for a few views."""
CANVAS, WIDTH = 176, 54
"""In pixels, the side of a generated picture and the width of the frame in its middle."""
REAL_SHARE, CLUTTER_SHARE, MISSED_SHARE, TURNED_SHARE = 0.2, 0.16, 0.06, 0.08
IGNORED = -100


@dataclass
class Specimen:
    picture: Pixels
    frame: Path
    answers: list[int]
    """The index of its type, its side and its echelon, and then its traits."""
    others: Path
    """The centres of the other units in the picture."""


def answers_for(unit: Annotation, units: Units) -> list[int]:
    """An echelon's index counts from 1, and 0 is for none."""
    choices: tuple[tuple[str | None, list[str | None]], ...] = (
        (unit.label, [*units.types]),
        (unit.side, [*units.frames]),
        (unit.echelon, [None, *units.echelons]),
    )
    indices = [names.index(name) if name in names else IGNORED for name, names in choices]
    return indices + [int(bool(getattr(unit, trait))) for trait in TRAITS]


def middle(points: Path) -> complex:
    return sum(corners(points)) / 2


class UnitClassifier(nn.Module):
    def __init__(self, units: Units) -> None:
        super().__init__()
        self.sizes = [len(units.types), 1, 4, len(units.frames), 1 + len(units.echelons), len(TRAITS)]
        self.trunk = nn.Sequential(
            convolution(1, 24, 4, 2),
            convolution(24, 48, 3, 2),
            Residual(48),
            convolution(48, 80, 3, 2),
            Residual(80),
            convolution(80, 80, 3, 2),
            convolution(80, 128, UNIT_SIDE // 16, 1, 0),
            Residual(128, 1, 0),
        )
        self.heads = nn.ModuleList(nn.Linear(128, size) for size in self.sizes)

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        features = self.trunk(images).flatten(1)
        return tuple(head(features) for head in self.heads)


@dataclass
class UnitExamples:
    units: Units
    real: list[Specimen] = field(default_factory=list)
    clutter: list[tuple[AnnotatedPage, Path, Path]] = field(default_factory=list)
    """Each overlay with points on the ink of its other marks, and the centres of its units."""
    replay: list[Specimen] = field(default_factory=list)

    @classmethod
    def load(cls, recipe: Recipe, catalogue: Catalogue, pages: list[AnnotatedPage]) -> "UnitExamples":
        assert catalogue.units
        examples = cls(catalogue.units)
        for page in pages:
            frames = [
                (one, outline(page.ink, Mark("unit", tuple(np.multiply(one.box, page.scale)), list(strokes))))
                for one, strokes in page.marks
                if one.kind == "unit" and one.box
            ]
            centres = path([middle(frame) for _, frame in frames])
            examples.real += [
                Specimen(page.ink, frame, answers_for(one, catalogue.units), np.delete(centres, index))
                for index, (one, frame) in enumerate(frames)
            ]
            if rest := [strokes[:, 2] for one, strokes in page.marks if one.kind != "unit"]:
                examples.clutter.append((page, np.concatenate(rest), centres))
        return examples

    def background(self, random: Random, pen: float) -> Pixels:
        """Paper, or real ink that has no unit in it and mostly keeps off the frame."""
        if self.clutter and random.random() < 0.5:
            page, points, centres = random.choice(self.clutter)
            step = min(page.pen / pen, 2.5)
            centre = random.choice(points) + compass(random.uniform(0, 360)) * step * random.uniform(20, 70)
            if np.abs(centres - centre).min(initial=np.inf) > 0.6 * CANVAS * step:
                axes = Axes().scaled(step, step).turned(compass(random.uniform(0, 360)))
                picture = window(
                    page.ink, centre - (axes.right + axes.down) * CANVAS / 2, axes, CANVAS, CANVAS
                )
                if random.random() < 0.6:
                    cv2.circle(picture, (CANVAS // 2, CANVAS // 2 - 6), round(0.6 * WIDTH), (0,), -1)
                return picture
        return np.zeros((CANVAS, CANVAS), np.uint8)

    def drawn(self, random: Random) -> Specimen:
        pen, centre = WIDTH / log_uniform(random, 8.5, 45), CANVAS * (0.5 + 0.5j)
        picture, unit = self.background(random, pen), draw_unit(self.units, random, WIDTH, pen)
        strokes = [*unit.figure.strokes, *(line for _, lines in unit.figure.words for line in lines)]
        ink_strokes(picture, [line + centre for line in strokes], pen)
        step = compass(random.choice([0, 90, random.uniform(0, 180)])) * WIDTH * random.uniform(1.15, 1.6)
        others = path([centre + way * step for way in (1, -1) if random.random() < 0.15])
        for other in others:
            ink_strokes(picture, [line + other for line in unit.figure.strokes], pen)
        for _ in range(random.choice([0, 0, 0, 0, 1, 2])):  # The rules of a table, or lines that pass by.
            along = compass(random.choice([0, 90, random.uniform(0, 180)]))
            through = centre + 1j * along * WIDTH * random.choice([1, -1]) * random.uniform(0.4, 0.9)
            ink_strokes(picture, [through + along * path([-CANVAS, CANVAS])], pen)
        if random.random() < 0.12:  # A pen that is running dry.
            noise = np.frombuffer(random.randbytes(40 * 40), np.uint8).reshape(40, 40)
            picture[cv2.resize(noise, picture.shape) < random.uniform(50, 105)] = 0
        fields = {"id": "", "label": unit.label, "dashed": unit.dashed, "stacked": unit.stacked}
        answers = answers_for(Annotation.model_validate(fields | unit.fields), self.units)
        return Specimen(picture, unit.frame + centre, answers, others)

    def view(self, random: Random) -> tuple[Pixels, list[float], list[int]]:
        """A picture, the edges of the frame in units of the size that it was cut for, and the answers."""
        turn = random.uniform(0, 360) if random.random() < TURNED_SHARE else random.gauss(90, 6)
        stretch = np.exp(random.gauss(0, 0.07))
        axes = Axes(random.choice([1, -1]) * stretch, 1j / stretch + random.gauss(0, 0.06)).turned(
            compass(turn)
        )
        absent, aside = [IGNORED] * (3 + len(TRAITS)), compass(random.uniform(0, 360))
        while True:
            source = random.random()
            if self.clutter and source < CLUTTER_SHARE:
                page, points, centres = random.choice(self.clutter)
                size = page.pen * log_uniform(random, 8, 35)
                picture, centre = page.ink, random.choice(points) + aside * size * random.uniform(0, 0.4)
            else:
                unit = random.choice(self.real if self.real and random.random() < REAL_SHARE else self.replay)
                picture, centres, true = unit.picture, unit.others, longer_side([unit.frame])
                size = true * np.exp(random.gauss(0, random.choice([0.06, 0.25]))).clip(0.6, 1.7)
                if source > CLUTTER_SHARE + MISSED_SHARE:
                    centre = middle(unit.frame) + aside * true * random.uniform(
                        0, random.choice([0.08, 0.42])
                    )
                    low, high = corners(axes.from_page(unit.frame - centre) / size)
                    edges = [low.real, low.imag, high.real, high.imag]
                    return unit_picture(picture, centre, size, axes), edges, unit.answers
                centre = middle(unit.frame) + aside * true * random.uniform(0.6, 1.1)
            if np.abs(centres - centre).min(initial=np.inf) > 0.6 * size:
                return unit_picture(picture, centre, size, axes), [0] * 4, absent

    def __call__(self, random: Random) -> Iterator[Example]:
        self.replay.append(self.drawn(random))
        del self.replay[:-KEPT_UNITS]
        for _ in range(min(VIEWS_OF_A_UNIT, 1 + len(self.replay) // 20)):
            picture, frame, answers = self.view(random)
            yield {
                "images": picture[None],
                "frames": np.array(frame, np.float32),
                "answers": np.array(answers, np.int64),
            }


class UnitObjective(Objective):
    batch, rate, greatest_gradient = 48, 4e-3, 4

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        assert catalogue.units
        self.networks = nn.ModuleDict({"units": UnitClassifier(catalogue.units)})

    def forward(self, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        images = (batch["images"] / 255).contiguous(memory_format=torch.channels_last)
        types, presence, frame, sides, echelons, traits = (
            one.float() for one in self.networks["units"](images)
        )
        answers, present = batch["answers"], batch["frames"].any(dim=1)
        losses = {
            name: functional.cross_entropy(logits, answers[:, index], label_smoothing=0.02)
            for index, (name, logits) in enumerate(
                {"type": types, "side": sides, "echelon": echelons}.items()
            )
        }
        return losses | {
            "presence": functional.binary_cross_entropy_with_logits(presence[:, 0], present.float()),
            "frame": 6 * functional.smooth_l1_loss(frame[present], batch["frames"][present], beta=0.03),
            "traits": functional.binary_cross_entropy_with_logits(
                traits[present], answers[present, 3:].float()
            ),
        }
