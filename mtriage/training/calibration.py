"""Fits the final score on predictions for sheets that the networks did not train on."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from mtriage.datasets.yolo import Labelled, read_split
from mtriage.errors import SetupError
from mtriage.evaluation.metrics import Figures, Guess, Page, Scores, match, score
from mtriage.media import ink, perspective
from mtriage.media.boxes import Box, transformed
from mtriage.media.decode import read_picture
from mtriage.pack import stacking
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.fusion import Decision, decide
from mtriage.pack.letters import WORTH_READING, read_letters
from mtriage.pack.manifest import Manifest
from mtriage.pack.pack import Pack
from mtriage.pack.reading import EffortName, read_page
from mtriage.pack.views import Pyramid
from mtriage.synth.dataset import draw_page
from mtriage.synth.scenes import Scene
from mtriage.synth.sheet import Mark, Sheet
from mtriage.training.recipe import Recipe
from mtriage.training.sampler import Sampler, photos_of, split_overlays

SYNTHETIC_SHEETS = 6
AUGMENTED_COPIES = 4
PHOTOS_OF_EACH = 5
FEWEST_OF_EACH = 10
"""With fewer right or fewer wrong candidates than this, the weights stay as they were."""
SHARPNESSES = 1, 1.25, 1.5, 2, 2.5
CUTOFFS = np.arange(0.2, 0.61, 0.05)
FEWEST_OVERLAYS = 8

Predicted = list[tuple[Page, list[Decision]]]


def sheet_of(overlay: Labelled) -> Sheet:
    picture = read_picture(overlay.image)
    height, width = picture.shape[:2]
    flat, matrix = perspective.flatten(picture) or (picture, np.eye(3))
    return Sheet(
        ink.coverage(flat),
        [Mark(label, transformed(box, matrix)) for label, box in overlay.boxes(width, height)],
    )


def sheets(pack: Pack, overlays: list[Labelled], seed: int) -> Iterator[Sheet]:
    """With no overlays, generated sheets stand in."""
    yield from map(sheet_of, overlays)
    drawable = [label for label, symbol in pack.catalogue.symbols.items() if symbol.forms]
    random = Random(f"calibration/{seed}")
    for _ in range(SYNTHETIC_SHEETS if drawable and not overlays else 0):
        yield draw_page(pack.catalogue, random, random.choices(drawable, k=8))


def lone_shapes(catalogue: Catalogue, recipe: Recipe) -> Iterator[Sheet]:
    """Pictures of one symbol or of one piece of clutter, which no overlay is."""
    random = Random(f"alone/{recipe.seed}")
    for label in catalogue.labels:
        photos = photos_of(recipe, label)
        for photo in random.sample(photos, min(len(photos), PHOTOS_OF_EACH)):
            coverage = ink.coverage(read_picture(photo))
            top_left, bottom_right = ink.extent(coverage)
            yield Sheet(coverage, [Mark(label, (*top_left, *bottom_right))])
    drawable = [label for label, symbol in catalogue.symbols.items() if symbol.forms]
    for number, label in enumerate(drawable * 3):
        scene = Scene(catalogue, random, Sheet(np.zeros((400, 400), np.uint8)), random.uniform(3, 10))
        if number % 3:
            scene.add_symbol(label, 300, crowding=0, at=200 + 200j)
        else:
            scene.add_clutter(None, 200 + 200j, largest=300)
        yield scene.scan()


def predictions(pack: Pack, sheet: Sheet, effort: EffortName = "normal") -> tuple[Page, list[Decision]]:
    """What the steps `yolo` and `ocr` make of a sheet, without Tesseract."""
    page, pen = Pyramid(sheet.ink), ink.pen_width(sheet.ink)
    found = read_page(sheet.ink, pack, effort)
    for one in found:
        choices = list(pack.catalogue.look_alikes(one.decision.label))
        if choices and one.decision.score(pack.manifest) >= WORTH_READING:
            one.evidence["glyph"] = read_letters(page, pen, one.box, one.strokes, choices, pack).scores
            one.decision = decide(one.evidence, pack.catalogue, pack.manifest)
    guesses = [Guess(one.decision.label, one.decision.score(pack.manifest), one.box) for one in found]
    return Page([(mark.label, mark.box) for mark in sheet.marks], guesses), [one.decision for one in found]


def by_family(page: Page, catalogue: Catalogue) -> Page:
    truth = [(catalogue.family(label), box) for label, box in page.truth]
    return Page(truth, [guess._replace(label=catalogue.family(guess.label)) for guess in page.guesses])


def scores_of(predicted: Predicted, manifest: Manifest) -> Scores:
    def guess(box: Box, decision: Decision) -> Guess:
        probability = decision.score(manifest)
        return Guess(
            decision.label, probability, box, probability >= manifest.cutoff, probability < manifest.certain
        )

    return score(
        [
            Page(page.truth, list(map(guess, (g.box for g in page.guesses), decision)))
            for page, decision in predicted
        ]
    )


class Case(NamedTuple):
    decision: Decision
    family_is_right: bool
    label_is_right: bool


def judged(predicted: Predicted, catalogue: Catalogue) -> list[Case]:
    return [
        Case(one, family is not None, label is not None)
        for page, decision in predicted
        for one, family, label in zip(
            decision, match(*by_family(page, catalogue), 0.5), match(*page, 0.5), strict=True
        )
    ]


def fit(pack: Pack, predicted: Predicted, lone: Predicted) -> Manifest:
    manifest = pack.manifest.model_copy()
    on_overlays, on_lone = judged(predicted, pack.catalogue), judged(lone, pack.catalogue)
    # Of a lone shape only the whole counts: its parts say nothing of how often a group on a plan is right.
    counted = on_overlays + [case for case in on_lone if case.decision.features["alone"]]
    rows, right = [case.decision.features for case in counted], [case.family_is_right for case in counted]
    if min(sum(right), len(right) - sum(right)) >= FEWEST_OF_EACH:
        manifest.weights = stacking.fit({name: [row[name] for row in rows] for name in rows[0]}, right)
    if members := [
        case for case in on_overlays + on_lone if case.family_is_right and len(case.decision.odds) > 1
    ]:
        manifest.sharpness = min(
            SHARPNESSES,
            key=lambda s: sum((one.decision.share(s) - one.label_is_right) ** 2 for one in members),
        )
    # For calibrated scores, the cut-off with the best F1 is half of that F1 (Lipton et al., 2014).
    best = max(scores_of(predicted, manifest.model_copy(update={"cutoff": c})).overall.f1 for c in CUTOFFS)
    manifest.cutoff = round(max(best / 2, 0.3), 2)
    return manifest


def calibrate(pack: Pack, recipe: Recipe, is_fine_tuned: bool) -> tuple[Manifest, Scores]:
    """A fine-tuned pack keeps the score that it has, unless there are overlays enough to fit a better."""
    overlays = split_overlays(recipe)[1]
    predicted = [predictions(pack, sheet) for sheet in sheets(pack, overlays, recipe.seed)]
    if not is_fine_tuned or len(overlays) >= FEWEST_OVERLAYS:
        random, held_out = Random(recipe.seed), Sampler.load(recipe, pack.catalogue, held_out=True).overlays
        copies = [predictions(pack, overlay.whole(random)) for overlay in held_out * AUGMENTED_COPIES]
        lone = [predictions(pack, sheet) for sheet in lone_shapes(pack.catalogue, recipe)]
        pack.manifest = fit(pack, predicted + copies, lone)
    return pack.manifest, scores_of(predicted, pack.manifest)


def score_on_val(pack: Pack, recipe: Recipe) -> Figures | None:
    try:
        overlays = read_split(recipe.overlays, "val", pack.catalogue.labels) if recipe.overlays else []
    except SetupError:
        return None
    return (
        scores_of([predictions(pack, sheet_of(one)) for one in overlays], pack.manifest).overall
        if overlays
        else None
    )
