"""Turns the marks that people have reviewed into the annotations that training reads."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mtriage.archive.samples import Samples, resized
from mtriage.datasets.writers import Sample, put
from mtriage.model.marks import DETECTION, Detection
from mtriage.model.results import Result
from mtriage.pack.catalogue import KINDS
from mtriage.plans.phrases import Word
from mtriage.synth.annotations import Annotation, Annotations


def annotation_of(mark: Detection) -> Annotation:
    """A unit's place is its frame, and a word's is its middle line. Any other mark's is its strokes."""
    place: dict[str, Any] = {"strokes": mark.strokes}
    if mark.kind == "unit":
        place = {"box": mark.box}
    elif mark.kind == "text":
        word = Word(mark)
        reach = word.along * word.length / 2 * (-1 if mark.evidence.get("mirrored") else 1)
        ends = word.centre - reach, word.centre + reach
        place = {"axis": [(end.real, end.imag) for end in ends], "height": word.height}
    fields = {"id": mark.id, "kind": mark.kind, "label": mark.label, "dashed": mark.dashed}
    learnt = {name: value for name, value in mark.attributes.items() if name in Annotation.model_fields}
    return Annotation.model_validate(learnt | fields | place)


def annotations_for(sample: Sample, result: Result) -> Annotations:
    """Every task, and each other mark that a person has confirmed or whose kind is marked complete."""
    marks = resized(result, sample.width, sample.height)
    # A data set's reader counts a repeated box once, and a task's id is the number of its box.
    tasks = {(mark.label, mark.box): mark for mark in marks if mark.kind == DETECTION}.values()
    others = [
        mark
        for mark in marks
        if mark.kind in KINDS and (mark.corrected or mark.kind in result.get("complete_for", ()))
    ]
    return Annotations(
        format=1,
        tasks=[
            Annotation.model_validate({"id": f"t{number}", "strokes": task.strokes, "dashed": task.dashed})
            for number, task in enumerate(tasks, start=1)
        ],
        marks=[annotation_of(mark.model_copy(update={"id": f"m{at}"})) for at, mark in enumerate(others, 1)],
    )


def annotated(samples: Samples, folder: Path) -> Iterator[Sample]:
    """The samples. As each goes by, its annotations are written in the folder."""
    for sample, result in samples.with_results():
        put(
            folder / f"{sample.stem}.json", annotations_for(sample, result).model_dump_json(exclude_none=True)
        )
        yield sample
