"""The stroke networks' examples: sheets as labelled graphs, packed into rows of one length."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from mtriage.media import boxes
from mtriage.media.segments import Indices, Segments, as_xy, lengths_of
from mtriage.pack import graph, grouping
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.pack import Pack
from mtriage.synth.sheet import Sheet, ink_strokes
from mtriage.training.mask_examples import mask_examples
from mtriage.training.objectives import Example, pack_in_training, padded
from mtriage.training.sampler import MOST_SEGMENTS, Sampler

ROW_SEGMENTS, ROW_CANDIDATES = MOST_SEGMENTS, 48
ROWS_WITH_ONE_PACK = 20
WAITING_SHEETS = 4
"""So many sheets may be left over from a row, for want of room in it."""
PREDICTED_SHARE = 0.45
"""Of the sheets, those that also teach `groups` and `masks`. Running the pack costs more than drawing."""
UNKNOWN = -1


def owners_of(sheet: Sheet, segments: Segments, strokes: list[list[np.ndarray]]) -> Indices:
    """The set of strokes that each segment lies on, or UNKNOWN. Later sets cover earlier ones."""
    if not any(strokes):
        return np.full(len(segments), UNKNOWN)
    canvas = np.zeros(sheet.ink.shape, np.uint16)
    for number, lines in enumerate(strokes, 1):
        ink_strokes(canvas, lines, segments.pen + 1.5, number)
    x, y = np.moveaxis(
        as_xy(segments.pixels - (0.5 + 0.5j)).round().astype(int).clip(0, len(canvas) - 1), 2, 0
    )
    votes = canvas[y, x]
    support = (votes[:, :, None] == votes[:, None]) @ np.array([0.14, 0.24, 0.24, 0.24, 0.14]) * (votes > 0)
    winners = votes[np.arange(len(votes)), support.argmax(axis=1)].astype(np.intp)
    return np.where(support.max(axis=1) > 0.5, winners - 1, UNKNOWN)


def segment_labels(sheet: Sheet, segments: Segments, catalogue: Catalogue) -> Example:
    """For each segment: how well each class would fit, its mark, whether it is of a letter, and its weight.

    Ink with no label is of any kind but a task. Within a task that has only a box, it may be either.
    """
    classes, tasks = catalogue.segment_classes, len(catalogue.labels)
    drawn = [mark for mark in (*sheet.others, *sheet.marks) if mark.strokes]
    owners = owners_of(sheet, segments, [mark.strokes or [] for mark in drawn])
    on_letter = owners_of(sheet, segments, [one for mark in sheet.marks for one in mark.letters or []]) >= 0
    allowed = np.zeros((len(segments), len(classes)), np.float16)
    allowed[:, tasks:] = 1
    letters = np.zeros(len(segments), np.float32)
    weights = np.sqrt(lengths_of(segments.points)) * np.float32(0.4)
    for index, mark in enumerate(drawn):
        if not (own := owners == index).any():
            continue
        name = mark.label if mark.kind == "task" else mark.kind
        if name not in classes or (mark.kind == "task" and share_in_view(mark.box, sheet) < 0.65):
            allowed[own], weights[own] = 1, 0
            continue
        allowed[own] = np.arange(len(classes)) == classes.index(name)
        if mark.kind == "task":
            letters[own] = np.nan if mark.letters is None else on_letter[own]
            weights[own] *= np.sqrt(28 / weights[own].sum())  # A small symbol matters as much as a long one.
    points = as_xy(segments.pixels)
    for mark in (mark for mark in sheet.marks if not mark.strokes):
        low, high = np.reshape(mark.box, (2, 2)) + np.array([[-1], [1]]) * segments.pen
        inside = ((points > low) & (points < high)).all(axis=(1, 2)) & (owners == UNKNOWN)
        allowed[inside, tasks:], allowed[inside, classes.index(mark.label)], letters[inside] = 0.3, 1, np.nan
    return {"allowed": allowed, "marks": owners.astype(np.int16), "letters": letters, "weights": weights}


def share_in_view(box: boxes.Box, sheet: Sheet) -> float:
    whole = boxes.as_boxes(box)
    return float(boxes.areas(whole.clip(0, len(sheet.ink)))[0] / max(boxes.areas(whole)[0], 1))


def steps_to(neighbours: Indices) -> np.ndarray:
    """Neighbours counted from each segment's own place, so that graphs can be laid end to end."""
    return (neighbours - np.arange(len(neighbours))[:, None]).astype(np.int16)


@dataclass
class SheetExample:
    segments: Example
    candidates: Example
    """Empty if the pack was not run on the sheet."""

    def __len__(self) -> int:
        return len(self.segments["points"])


def row_of(sheets: list[SheetExample], random: Random) -> Example:
    """Padding is zeros: segments with no weight that are their own neighbours, and unweighted candidates."""
    starts = np.cumsum([0, *map(len, sheets)])
    judged = [
        sheet.candidates | {"tokens": sheet.candidates["tokens"] + start}
        for sheet, start in zip(sheets, starts, strict=False)
        if sheet.candidates
    ]
    count = sum(len(one["tokens"]) for one in judged)
    kept = random.sample(range(count), min(count, ROW_CANDIDATES))
    return {
        name: padded(np.concatenate([sheet.segments[name] for sheet in sheets]), ROW_SEGMENTS)
        for name in sheets[0].segments
    } | {
        name: padded(np.concatenate([one[name] for one in judged])[kept], ROW_CANDIDATES)
        for name in judged[0]
    }


@dataclass
class StrokeExamples:
    sampler: Sampler
    folder: Path
    """The pack that is being trained. Its last checkpoint picks the second round's segments and groups."""

    def sheet(self, random: Random, pack: Pack | None) -> SheetExample:
        sheet, segments = self.sampler.plan(random)
        example = grouping.inputs_of(segments) | segment_labels(sheet, segments, self.sampler.catalogue)
        chosen, later = np.zeros(len(segments), bool), np.zeros((len(segments), graph.NEIGHBOURS), np.int16)
        if pack:
            said = grouping.predict(segments, pack)
            neighbours, second = said.all_links.neighbours, said.task_links
            chosen[second.segments], later[second.segments] = True, steps_to(second.neighbours)
            candidates = mask_examples(segments.points, said, example, pack, random)
        else:
            neighbours, candidates = graph.find_neighbours(segments.points), {}
        return SheetExample(
            example | {"steps": steps_to(neighbours), "chosen": chosen, "later_steps": later}, candidates
        )

    def __call__(self, random: Random) -> Iterator[Example]:
        pack, waiting = pack_in_training(self.folder), list[SheetExample]()
        for _ in range(ROWS_WITH_ONE_PACK):
            sheets, room = list[SheetExample](), ROW_SEGMENTS
            while room > 0.08 * ROW_SEGMENTS:
                fitting = [one for one in waiting if len(one) <= room and (sheets or one.candidates)]
                if fitting:
                    sheets.append(max(fitting, key=len))
                    waiting = [one for one in waiting if one is not sheets[-1]]
                    room -= len(sheets[-1])
                elif sheets and len(waiting) >= WAITING_SHEETS:
                    break
                else:  # The first sheet of a row has candidates.
                    predicted = not sheets or random.random() < PREDICTED_SHARE
                    waiting.append(self.sheet(random, pack if predicted else None))
            yield row_of(sheets, random)
