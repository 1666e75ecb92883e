"""Precision, recall, F1, average precision as COCO defines it, and the confusion matrix."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtriage.media.boxes import Box, as_boxes, iou

OVERLAPS = np.linspace(0.5, 0.95, 10)
RECALLS = np.linspace(0, 1, 101)
WEAKEST = 0.01
"""Average precision counts candidates down to this score, whatever the workflow's cut-off."""
NOTHING = "(nothing)"


class Guess(NamedTuple):
    label: str
    score: float
    box: Box
    reported: bool = True
    uncertain: bool = False


class Page(NamedTuple):
    truth: list[tuple[str, Box]]
    guesses: list[Guess]


@dataclass
class Figures:
    true: int
    found: int
    right: int
    precision: float | None
    recall: float | None
    f1: float
    map50: float | None
    map50_95: float | None

    @classmethod
    def of(cls, true: int, found: int, right: int, precisions: list[list[float]]) -> "Figures":
        return cls(
            true,
            found,
            right,
            right / found if found else None,
            right / true if true else None,
            2 * right / max(true + found, 1),
            float(np.mean([by_overlap[0] for by_overlap in precisions])) if precisions else None,
            float(np.mean(precisions)) if precisions else None,
        )


@dataclass
class Scores:
    images: int
    overall: Figures
    classes: dict[str, Figures]
    confusion: dict[str, dict[str, int]]
    certain: int
    certain_right: int


def match(
    truth: list[tuple[str, Box]], guesses: list[Guess], overlap: float, by_label: bool = True
) -> list[int | None]:
    """For each guess, the true box that it claims. Higher scores choose first."""
    overlaps = iou(as_boxes([guess.box for guess in guesses]), as_boxes([box for _, box in truth]))
    claimed: list[int | None] = [None] * len(guesses)
    for index in sorted(range(len(guesses)), key=lambda index: -guesses[index].score):
        fitting = np.flatnonzero(overlaps[index] >= overlap).tolist()
        free = [
            at
            for at in fitting
            if at not in claimed and (not by_label or truth[at][0] == guesses[index].label)
        ]
        claimed[index] = max(free, key=lambda at: overlaps[index, at], default=None)
    return claimed


def average_precision(hits: list[bool], true: int) -> float:
    """`hits` are in falling order of score."""
    right = np.cumsum(hits)
    envelope = np.maximum.accumulate((right / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return float(np.append(envelope, 0)[np.searchsorted(right / true, RECALLS)].mean())


def confusions(page: Page) -> list[tuple[str, str]]:
    """Pairs of what is there and what was found. Right labels are matched before wrong ones."""
    reported = [guess for guess in page.guesses if guess.reported]
    claims = match(page.truth, reported, 0.5)
    wrong = [guess for guess, claim in zip(reported, claims, strict=True) if claim is None]
    missed = [true for at, true in enumerate(page.truth) if at not in claims]
    mistaken = match(missed, wrong, 0.5, by_label=False)
    return [
        *((page.truth[at][0],) * 2 for at in claims if at is not None),
        *(
            (NOTHING if at is None else missed[at][0], guess.label)
            for guess, at in zip(wrong, mistaken, strict=True)
        ),
        *((label, NOTHING) for at, (label, _) in enumerate(missed) if at not in mistaken),
    ]


def score(pages: list[Page]) -> Scores:
    judged: list[tuple[Guess, list[bool]]] = []
    for truth, guesses in pages:
        counted = [guess for guess in guesses if guess.reported or guess.score >= WEAKEST]
        claims = [match(truth, counted, overlap) for overlap in OVERLAPS]
        judged += [(guess, [claim[at] is not None for claim in claims]) for at, guess in enumerate(counted)]
    judged.sort(key=lambda pair: -pair[0].score)

    true = Counter(label for page in pages for label, _ in page.truth)
    found = Counter(guess.label for guess, _ in judged if guess.reported)
    right = Counter(guess.label for guess, hits in judged if guess.reported and hits[0])
    precisions = {
        label: [
            average_precision([hits[at] for guess, hits in judged if guess.label == label], count)
            for at in range(len(OVERLAPS))
        ]
        for label, count in true.items()
    }
    labels = sorted(true | found)
    pairs = Counter(pair for page in pages for pair in confusions(page))
    certain = [hits[0] for guess, hits in judged if guess.reported and not guess.uncertain]
    return Scores(
        len(pages),
        Figures.of(true.total(), found.total(), right.total(), list(precisions.values())),
        {
            label: Figures.of(
                true[label], found[label], right[label], [precisions[label]] if label in true else []
            )
            for label in labels
        },
        {
            row: {column: count for (there, column), count in pairs.items() if there == row}
            for row in (*labels, NOTHING)
        },
        len(certain),
        sum(certain),
    )
