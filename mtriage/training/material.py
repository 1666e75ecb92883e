"""The endless supply of training sheets: generated scenes, real overlays, and both at once."""

from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import numpy as np

from mtriage.datasets.yolo import Labelled, read_split
from mtriage.errors import SetupError
from mtriage.media.decode import read_picture
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.proposals import PEN
from mtriage.pack.views import OVERSAMPLING, SYMBOL_SIZES
from mtriage.synth.real import Overlay
from mtriage.synth.scenes import Scene, Stock
from mtriage.synth.sheet import Sheet
from mtriage.synth.strokes import bounds, log_uniform, longer_side
from mtriage.synth.tracing import Tracing
from mtriage.training.recipe import Recipe

TILE_SIDE = 192
SHEET_SIDE = TILE_SIDE * OVERSAMPLING
SIZES = SYMBOL_SIZES[0] * OVERSAMPLING, SYMBOL_SIZES[1] * OVERSAMPLING


def split_overlays(recipe: Recipe) -> tuple[list[Labelled], list[Labelled]]:
    """The overlays that the networks learn from, and those kept for fitting the final score."""
    overlays = read_split(recipe.overlays, "train") if recipe.overlays else []
    held = overlays[recipe.hold_out_every // 2 :: recipe.hold_out_every]
    return [overlay for overlay in overlays if overlay not in held], held


def photos_of(recipe: Recipe, label: str) -> list[Path]:
    photos = sorted((recipe.drawn / label).glob("[!.]*")) if recipe.drawn else []
    return [photo for photo in photos if photo.stem.rpartition("-")[0] not in recipe.test_sets]


def load_tracings(recipe: Recipe, label: str) -> list[Tracing]:
    tracings = [
        Tracing.of(read_picture(photo), dashed=photo.name.startswith("dashed"))
        for photo in photos_of(recipe, label)
    ]
    return [tracing for tracing in tracings if tracing.strokes]


@dataclass
class Material:
    catalogue: Catalogue
    weights: dict[str, float]
    overlays: list[Overlay]
    tracings: dict[str, list[Tracing]]
    stock: Stock = field(default_factory=dict)

    @classmethod
    def load(cls, recipe: Recipe, catalogue: Catalogue) -> "Material":
        overlays = []
        for labelled in split_overlays(recipe)[0]:
            if unknown := {label for label, _ in labelled.shares} - set(catalogue.labels):
                raise SetupError(f"{labelled.image}: the catalogue has no symbol {min(unknown)}")
            picture = read_picture(labelled.image)
            overlays.append(Overlay.of(picture, labelled.boxes(*picture.shape[1::-1])))
        tracings = {label: load_tracings(recipe, label) for label in catalogue.labels}
        for label, symbol in catalogue.symbols.items():
            if not symbol.forms and not tracings[label]:
                raise SetupError(f"{label} has no form in the catalogue and no photo under `drawn`")
        return cls(
            catalogue, {label: recipe.weights.get(label, 1) for label in catalogue.labels}, overlays, tracings
        )

    def labels(self, random: Random, count: int) -> list[str]:
        return random.choices(list(self.weights), list(self.weights.values()), k=count)

    def real(self, random: Random, on_symbol: bool) -> tuple[Sheet, float]:
        """A tile of a real overlay, and the width of its pen."""
        symbols = [(o, label, outline) for o in self.overlays for label, outline in o.outlines]
        if on_symbol and symbols:
            labels = [label for _, label, _ in symbols]
            rarity = {label: labels.count(label) ** -0.3 for label in set(labels)}
            overlay, _, outline = random.choices(symbols, [rarity[label] for label in labels])[0]
            size = longer_side([outline])
            largest = min(SIZES[1] * 0.85 / size, 9 / overlay.pen)
            scale = log_uniform(random, min(max(SIZES[0] * 1.15 / size, 1.3 / overlay.pen), largest), largest)
            slack = (SHEET_SIDE / scale - size) * 0.45
            centre = sum(bounds([outline])) / 2 + slack * complex(
                random.uniform(-1, 1), random.uniform(-1, 1)
            )
        else:
            overlay = random.choice(self.overlays)
            scale = log_uniform(random, 1.5, 8) / overlay.pen
            centre = complex(overlay.inked[random.randrange(len(overlay.inked))])
        return overlay.tile(random, centre, scale, SHEET_SIDE), max(overlay.pen * scale, 1)

    def sheet(
        self,
        random: Random,
        labels: list[str] | None = None,
        thinnest: float = 1.3,
        small: int = 0,
        real: float = 0.46,
    ) -> Sheet:
        """One square of SHEET_SIDE pixels. Given labels, those symbols are drawn on it.

        Up to `small` more symbols, as small as the pen allows, go in among the others. The share `real`
        of the sheets are cut from overlays.
        """
        kind = random.random()
        if self.overlays and kind < real and not labels:
            ground, pen = self.real(random, on_symbol=random.random() < 0.57)
            count, clutter = random.choice([0, 1, 1, 2, 3]), random.choice([0, 0, 1, 2])
        else:
            ground = Sheet(np.zeros((SHEET_SIDE, SHEET_SIDE), np.uint8))
            pen = max(log_uniform(random, thinnest, 10.5), log_uniform(random, thinnest, 5))
            if random.random() < 0.3:  # As at the finest scale, where most symbols are found.
                pen = PEN * OVERSAMPLING * log_uniform(random, 0.8, 1.25)
            blank = not labels and random.random() < 0.05
            count, clutter = random.randint(3, 6) * (not blank), random.randint(1, 4)
        scene = Scene(self.catalogue, random, ground, pen, self.tracings, self.stock)
        if kind > 0.83:  # Tidy drawings, as on a photo of a few large symbols.
            scene.pen = log_uniform(random, 2, 13)
            sheet = scene.fill(
                labels or random.choices(list(self.weights), k=7), (SIZES[0] * 2.2, SIZES[1] * 0.8), 0, 0
            )
        else:
            crowding = random.uniform(0.2, 1) ** 1.8
            scene.add_symbols(labels or self.labels(random, count), SIZES, crowding)
            common = [weight**2 for weight in self.weights.values()]
            extra = random.choices(list(self.weights), common, k=random.randint(0, small) if count else 0)
            sheet = scene.fill(extra, (SIZES[0], SIZES[0] * 2.6), crowding / 2, clutter)
        if random.random() < 0.5:
            sheet = sheet.transposed()
        for _ in range(random.choice([0, 0, 0, 0, 1, 2, 3])):
            sheet = sheet.turned()
        return sheet
