"""Trains the recogniser: connectionist temporal classification (CTC) of one line of handwriting."""

import cmath
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mtriage.media.ink import Pixels
from mtriage.pack.catalogue import Catalogue, Writing
from mtriage.pack.cutouts import COLUMN, LINE_HEIGHT, Axes, Cutout
from mtriage.synth import writing
from mtriage.synth.annotations import AnnotatedPage, as_path
from mtriage.synth.lettering import Lettering, font_letters, real_letters
from mtriage.training.layers import Bottleneck, Residual, convolution
from mtriage.training.objectives import Example, Objective
from mtriage.training.recipe import Recipe
from mtriage.training.replay import Batch

ROW_WIDTH, ROW_WORDS, LONGEST_TEXT = 448, 14, 24
"""An example is a row of words set end to end, so that little time goes on padding."""
KEPT_WORDS, NEW_WORDS_IN_A_ROW = 20_000, 3
"""Inventing a word takes longer than distorting it, so each is kept for a few rows."""
REAL_SHARE, WRONG_WAY_SHARE, SCRAP_SHARE = 0.22, 0.08, 0.025
FONT_SUFFIXES = ".ttf", ".otf", ".woff"
WRONG_WAYS = [
    Axes(-1, -1j),
    Axes(-1, -1j),
    Axes(-1, 1j),
    Axes(1, -1j),
    Axes(1j, -1),
    Axes(-1j, 1),
    Axes(1j, 1),
]


class Word(NamedTuple):
    cutout: Cutout
    axes: Axes
    text: str
    """Empty for ink that is no writing."""


class Recogniser(nn.Module):
    """For each column: the blank and each character, and whether this is writing the right way round."""

    def __init__(self, characters: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            convolution(1, 32, 4, 2),
            Residual(32),
            convolution(32, 64, 3, 2),
            Residual(64),
            Bottleneck(64, 64),
            convolution(64, 160, (LINE_HEIGHT // 4, 1), 1, 0),
            *(Residual(160, (1, 3), (0, 1)) for _ in range(3)),
            *(Bottleneck(160, 224, (1, 3), (0, 1)) for _ in range(2)),
        )
        self.head = nn.Linear(160, characters + 2)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = functional.dropout(self.trunk(images)[:, :, 0].transpose(1, 2), 0.1, self.training)
        columns = self.head(features)
        return columns[..., 1:], columns[..., 0]


def real_words(page: AnnotatedPage, script: Writing, random: Random) -> Iterator[Word]:
    """The legible words of an overlay, and some scraps of its other marks."""
    for annotation, strokes in page.marks:
        if annotation.kind != "text":
            near = np.argsort(np.abs(strokes[:, 2] - random.choice(strokes[:, 2])))[: random.randint(2, 12)]
            if np.abs(strokes[near] - strokes[near[0], 2]).max() < 20 * page.pen:
                yield Word(Cutout.of(page.ink, strokes[near], page.pen), Axes(), "")
        elif (text := annotation.text) and annotation.axis and set(text) <= set(script.alphabet):
            start, end = as_path(annotation.axis)[[0, -1]]
            axes = Axes().turned(cmath.rect(1, cmath.phase(end - start)))
            yield Word(Cutout.of(page.ink, strokes, page.pen), axes, text)


def distorted(word: Word, axes: Axes, random: Random) -> Pixels:
    tilt = random.gauss(0, 0.13 / max(1, len(word.text) / 2))
    right = axes.right * cmath.rect(np.exp(random.gauss(0, 0.15)), tilt)
    down = axes.down * cmath.rect(1, tilt) + right * random.gauss(0, 0.14)
    cutout = word.cutout
    if (change := random.random()) < 0.25:
        restroke = cv2.dilate if change < 0.15 or cutout.pen < 4 else cv2.erode
        cutout = Cutout(restroke(cutout.picture, np.ones((2, 2), np.uint8)), cutout.points, cutout.pen)
    above, below = (random.gauss(0, 0.04) + (random.random() < 0.1) * random.uniform(0, 0.35) for _ in "ab")
    return cutout.level(Axes(right, down), (above, below))[:, :ROW_WIDTH]


@dataclass
class WordExamples:
    catalogue: Catalogue
    script: Writing
    lettering: Lettering
    real: list[Word]
    scraps: list[Word]
    replay: list[Word] = field(default_factory=list)

    @classmethod
    def load(cls, recipe: Recipe, catalogue: Catalogue, pages: list[AnnotatedPage]) -> "WordExamples":
        assert catalogue.writing
        script = catalogue.writing
        words = [word for page in pages for word in real_words(page, script, Random(recipe.seed))]
        real, lettering = [word for word in words if word.text], Lettering()
        for word in real:
            for character, letter in real_letters(*word):
                lettering.real[character].append(letter)
        files = sorted(recipe.fonts.iterdir()) if recipe.fonts else []
        for file in (file for file in files if file.suffix.lower() in FONT_SUFFIXES):
            for character, strokes in font_letters(file, script.alphabet):
                lettering.printed[character].append(strokes)
        return cls(catalogue, script, lettering, real, [word for word in words if not word.text])

    def invented(self, random: Random) -> Word:
        script, prefix = self.script, f"{random.choice(self.catalogue.prefixes or [''])} "
        known, other = random.choices(self.catalogue.words or ["?"], k=2)
        blend = known[: random.randint(1, 4)] + other[-random.randint(2, 4) :]
        names = [
            f"{name}|{name}|{prefix}{name}|{name} %|{name}%|{name} 1|{name}1"
            for name in (known, known, blend, blend, blend)
        ]
        pattern = random.choice([*script.patterns, f"{prefix}?|{prefix}#|{prefix}", *names])
        written = writing.invent(pattern, random)
        text = "".join(one for one in written if one in script.alphabet and one in {*writing.ALPHABET, " "})
        text = text.strip() or "1"
        return Word(self.lettering.word(text, random), Axes(), text)

    def line(self, random: Random) -> tuple[Pixels, str]:
        source = random.random()
        pool = self.scraps if source < SCRAP_SHARE else self.real if source < REAL_SHARE else self.replay
        word = random.choice(pool or self.replay)
        if pool is self.real:  # Half of the real words are one or two characters, which are soon learnt.
            word = word if len(word.text) > 2 else random.choice(pool or self.replay)
        if random.random() < WRONG_WAY_SHARE:
            return distorted(word, random.choice(WRONG_WAYS).turned(word.axes.right), random), ""
        return distorted(word, word.axes, random), word.text

    def __call__(self, random: Random) -> Iterator[Example]:
        count = NEW_WORDS_IN_A_ROW if len(self.replay) > 1000 else 7
        self.replay += [self.invented(random) for _ in range(count)]
        del self.replay[:-KEPT_WORDS]
        image, used, misses = np.zeros((1, LINE_HEIGHT, ROW_WIDTH), np.uint8), 0, 0
        spans = np.zeros((ROW_WORDS, 3), np.int64)
        characters, words = np.zeros((ROW_WORDS, LONGEST_TEXT), np.int64), 0
        while misses < 2 and words < ROW_WORDS and used < ROW_WIDTH - LINE_HEIGHT:
            picture, text = self.line(random)
            if used + (width := picture.shape[1]) >= ROW_WIDTH or len(text) > LONGEST_TEXT:
                misses += bool(words)
                continue
            image[0, :, used : used + width] = picture
            spans[words] = used // COLUMN, width // COLUMN, len(text)
            characters[words, : len(text)] = [self.script.alphabet.index(one) + 1 for one in text]
            used, words = used + width + COLUMN * random.choice([1, 1, 2, 4]), words + 1
        yield {"images": image, "spans": spans, "characters": characters}


class WordObjective(Objective):
    batch, rate, greatest_gradient, uses = 8, 4e-3, 3, 2

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        self.networks = nn.ModuleDict({"words": Recogniser(len(catalogue.classes_of("words")) - 1)})

    def augmented(self, batch: Batch) -> Batch:
        """Elastic distortion, and strokes that grow thicker and thinner along the row."""
        images = batch["images"] / 255

        def field(channels: int, rows: int, cell: int) -> Tensor:
            coarse = torch.randn(len(images), channels, rows, ROW_WIDTH // cell, device=images.device)
            return functional.interpolate(coarse, images.shape[2:], mode="bilinear", align_corners=True)

        identity = torch.eye(2, 3, device=images.device).expand(len(images), 2, 3)
        pixels = (0.7 * field(2, 3, 10) + 0.5 * field(2, 2, 28)) * torch.rand_like(images[..., :1, :1]) * 1.5
        shifts = pixels.permute(0, 2, 3, 1) * images.new_tensor([2 / ROW_WIDTH, 2 / LINE_HEIGHT])
        grid = functional.affine_grid(identity, list(images.shape), align_corners=False) + shifts
        images = functional.grid_sample(images, grid, align_corners=False)
        # Interpolation has blurred the strokes, and a steeper curve makes their edges sharp again.
        images = (images * (1 + 0.2 * field(1, 1, 56).abs())).clamp(0, 1) ** (
            0.1 + 0.25 * field(1, 2, 56)
        ).exp()
        return batch | {"images": 255 * images}

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        images = (batch["images"] / 255).contiguous(memory_format=torch.channels_last)
        characters, upright = (part.float().flatten(0, 1) for part in self.networks["words"](images))
        rows, words = batch["spans"][..., 1].nonzero().T
        starts, widths, lengths = batch["spans"][rows, words].T
        starts = starts + rows * (ROW_WIDTH // COLUMN)
        steps = torch.arange(int(widths.max()), device=starts.device)[:, None]
        columns, written = (starts + steps).clamp_max(len(upright) - 1), lengths > 0
        reading = functional.ctc_loss(
            characters.log_softmax(dim=1)[columns[:, written]],
            batch["characters"][rows[written], words[written]],
            widths[written],
            lengths[written],
            reduction="sum",
            zero_infinity=True,
        )
        mean = (upright[columns] * (steps < widths)).sum(dim=0) / widths
        return {
            "characters": reading / lengths.sum().clamp_min(1),
            "upright": 0.7 * functional.binary_cross_entropy_with_logits(mean, written.float()),
        }
