"""Fits the final score on predictions for sheets that the networks did not train on."""

from collections import Counter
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
from mtriage.pack import fusion, stacking
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.fusion import Calibration, Weighed
from mtriage.pack.letters import read_letters
from mtriage.pack.pack import Pack
from mtriage.pack.reading import EFFORTS, Effort, read_page
from mtriage.pack.views import Pyramid
from mtriage.synth.dataset import draw_page
from mtriage.synth.scenes import Scene
from mtriage.synth.sheet import Mark, Sheet
from mtriage.training.material import photos_of, split_overlays
from mtriage.training.recipe import Recipe

SYNTHETIC_SHEETS = 6
PHOTOS_OF_EACH = 5
FEWEST_OF_EACH = 10
"""With fewer right or fewer wrong candidates than this, the default weights stay."""
SHARPNESSES = 1, 1.25, 1.5, 2, 2.5
CUTOFFS = np.arange(0.2, 0.61, 0.05)
FEWEST_OVERLAYS = 8

Predicted = list[tuple[Page, list[Weighed]]]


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


def predictions(pack: Pack, sheet: Sheet, effort: Effort = EFFORTS["normal"]) -> tuple[Page, list[Weighed]]:
    page, pen = Pyramid(sheet.ink), ink.pen_width(sheet.ink)
    guesses, weighed = [], []
    for candidate in read_page(sheet.ink, pack, effort):
        label = fusion.weigh(candidate.evidence, pack.catalogue, pack.calibration).label
        if letters := list(pack.catalogue.look_alikes(label)):
            candidate.evidence["glyph"] = read_letters(
                page, pen, candidate.box, letters, pack, effort.hurried
            ).scores
        weighed.append(fusion.weigh(candidate.evidence, pack.catalogue, pack.calibration))
        guesses.append(Guess(weighed[-1].label, fusion.score(weighed[-1], pack.calibration), candidate.box))
    return Page([(mark.label, mark.box) for mark in sheet.marks], guesses), weighed


def by_family(page: Page, catalogue: Catalogue) -> Page:
    truth = [(catalogue.family(label), box) for label, box in page.truth]
    return Page(truth, [guess._replace(label=catalogue.family(guess.label)) for guess in page.guesses])


def scores_of(predicted: Predicted, calibration: Calibration) -> Scores:
    def guess(box: Box, weighed: Weighed) -> Guess:
        chance = fusion.score(weighed, calibration)
        return Guess(weighed.label, chance, box, chance >= calibration.cutoff, chance < calibration.certain)

    return score(
        [
            Page(page.truth, list(map(guess, (g.box for g in page.guesses), weighed)))
            for page, weighed in predicted
        ]
    )


class Case(NamedTuple):
    weighed: Weighed
    family_is_right: bool
    label_is_right: bool


def judged(predicted: Predicted, catalogue: Catalogue) -> list[Case]:
    return [
        Case(one, family is not None, label is not None)
        for page, weighed in predicted
        for one, family, label in zip(
            weighed, match(*by_family(page, catalogue), 0.5), match(*page, 0.5), strict=True
        )
    ]


def fit(catalogue: Catalogue, counts: dict[str, int], predicted: Predicted, lone: Predicted) -> Calibration:
    calibration = Calibration(counts=counts)
    on_overlays, on_lone = judged(predicted, catalogue), judged(lone, catalogue)
    # Of a lone shape only the whole counts: its parts say nothing of how often a box on an overlay is right.
    counted = on_overlays + [case for case in on_lone if case.weighed.features["alone"]]
    rows, right = [case.weighed.features for case in counted], [case.family_is_right for case in counted]
    if min(sum(right), len(right) - sum(right)) >= FEWEST_OF_EACH:
        calibration.weights = stacking.fit({name: [row[name] for row in rows] for name in rows[0]}, right)
    if members := [
        (case.weighed, case.label_is_right)
        for case in on_overlays + on_lone
        if case.family_is_right and len(case.weighed.odds) > 1
    ]:
        calibration.sharpness = min(
            SHARPNESSES, key=lambda s: sum((fusion.share(one, s) - hit) ** 2 for one, hit in members)
        )
    # For calibrated scores, the cut-off with the best F1 is half of that F1 (Lipton et al., 2014).
    best = max(scores_of(predicted, calibration.model_copy(update={"cutoff": c})).overall.f1 for c in CUTOFFS)
    calibration.cutoff = round(max(best / 2, 0.3), 2)
    return calibration


def calibrate(pack: Pack, old: Pack | None, recipe: Recipe) -> tuple[Calibration, Scores]:
    """A fine-tuned pack keeps the old one's score, unless there are overlays enough to fit a better."""
    learnt, overlays = split_overlays(recipe)
    before = old.calibration if old else Calibration()
    counts = Counter(before.counts) | Counter(label for overlay in learnt for label, _ in overlay.shares)
    pack.calibration = before.model_copy(update={"counts": dict(counts.most_common())})
    predicted = [predictions(pack, sheet) for sheet in sheets(pack, overlays, recipe.seed)]
    if old is None or len(overlays) >= FEWEST_OVERLAYS:
        lone = [predictions(pack, sheet) for sheet in lone_shapes(pack.catalogue, recipe)]
        pack.calibration = fit(pack.catalogue, pack.calibration.counts, predicted, lone)
    return pack.calibration, scores_of(predicted, pack.calibration)


def score_on_val(pack: Pack, recipe: Recipe) -> Figures | None:
    try:
        overlays = read_split(recipe.overlays, "val") if recipe.overlays else []
    except SetupError:
        return None
    return (
        scores_of([predictions(pack, sheet_of(one)) for one in overlays], pack.calibration).overall
        if overlays
        else None
    )
