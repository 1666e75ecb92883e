"""What `mtriage evaluate` does and shows."""

import json
import tempfile
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import cast

from mtriage.archive.archive import Archive
from mtriage.archive.samples import class_name
from mtriage.cli.console import say, table, warn
from mtriage.cli.running import reasons, run_once
from mtriage.config.document import Document
from mtriage.config.loading import Overrides, load_workflow
from mtriage.datasets.yolo import Labelled, read_split, spellings
from mtriage.engine.run import Settings
from mtriage.errors import SetupError
from mtriage.evaluation.metrics import Guess, Page, Scores, score
from mtriage.media.boxes import Box
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord, kind_of
from mtriage.model.results import all_marks
from mtriage.plugins.base import Selector
from mtriage.plugins.element import SourceFile
from mtriage.plugins.options import Options, canonical, nearest
from mtriage.plugins.registry import Registry
from mtriage.store.cache import Cache
from mtriage.text import readable


class Listed(Selector):
    """The images of a data set."""

    name = "labelled"

    def __init__(self, images: dict[str, Labelled], folder: Path) -> None:
        super().__init__(Options())
        self.images, self.folder = images, folder

    def select(self) -> Iterator[SourceFile]:
        return (SourceFile(labelled.image, name) for name, labelled in self.images.items())


def classes_of(labels: LabelSet, named: set[str]) -> dict[tuple[str, str], str]:
    """The class of each kind and label, for those other kinds than detections that the data set has boxes of.

    Its classes are either as `mtriage export` names them, or the kind's name for every label of the kind.
    """
    theirs = set(map(canonical, named)) - set(map(canonical, labels.kind(DETECTION).labels))
    classes: dict[tuple[str, str], str] = {}
    for name, kind in labels.kinds.items():
        own = {(name, label): class_name(name, label) for label in kind.labels}
        if name != DETECTION and theirs & set(map(canonical, own.values())):
            classes |= own
        elif name != DETECTION and canonical(name) in theirs:
            classes |= dict.fromkeys(own or [(name, name)], name)
    return classes


def pages(cache: Cache, images: dict[str, Labelled], classes: dict[tuple[str, str], str]) -> Iterator[Page]:
    def class_of(mark: MarkRecord) -> str | None:
        kind = kind_of(mark)
        return (
            mark["label"]
            if kind == DETECTION
            else classes.get((kind, mark["label"]), classes.get((kind, kind)))
        )

    for line, weak in cache.rows("result, weak"):
        result = json.loads(line)
        if result["source"] not in images:  # A capture that the folder holds.
            continue
        if result.get("page", 1) > 1 or "time" in result:
            raise SetupError(f"{result['source']} holds several pictures, and its labels can be for only one")
        guesses = [
            Guess(label, found["score"], cast(Box, found["box"]), reported, found["uncertain"])
            for reported, group in ((True, all_marks(result)), (False, json.loads(weak)))
            for found in group
            if (label := class_of(found))
        ]
        # An image that could not be read still counts, with every symbol missed.
        yield Page(images[result["source"]].boxes(result.get("width", 1), result.get("height", 1)), guesses)


def spelt_alike(read: list[Page], declared: Collection[str]) -> list[Page]:
    """The true labels take the workflow's spelling, so that `Attack by fire` is `attack_by_fire`."""
    given = {*declared, *(guess.label for page in read for guess in page.guesses)}
    spelt = spellings((label for page in read for label, _ in page.truth), given)
    unknown = sorted(set(spelt.values()) - given)
    # Where the labels are not declared, one that was never found may only have been missed.
    if declared or (given and len(unknown) == len(spelt)):
        for name in unknown:
            warn(f"Note: the class {name} matches none of the workflow's labels{nearest(name, given)}")
    return [Page([(spelt[label], box) for label, box in truth], guesses) for truth, guesses in read]


def show(scores: Scores) -> None:
    rows = [*scores.classes.items(), ("all", scores.overall)]
    table(
        ("Class", "True", "Found", "Precision", "Recall", "F1", "mAP50", "mAP50-95"),
        [
            (
                label,
                row.true,
                row.found,
                *(
                    "-" if value is None else f"{value:.3f}"
                    for value in (row.precision, row.recall, row.f1, row.map50, row.map50_95)
                ),
            )
            for label, row in rows
        ],
        numeric=True,
    )
    labels = list(scores.confusion)
    say("", "Confusion matrix: a row for what is there, a column for what was found")
    table(
        ("", *(str(number) for number in range(1, len(labels) + 1))),
        [
            (f"{n:2} {true}", *(scores.confusion[true].get(found, ".") for found in labels))
            for n, true in enumerate(labels, 1)
        ],
        numeric=True,
    )
    say("", f"Images: {scores.images}. Precision, recall and F1 are at IoU 0.5 and the workflow's cut-off.")
    say(f"Not marked uncertain: {scores.certain} detections, {scores.certain_right} of them right.")


def score_workflow(
    data: Path,
    split: str,
    config: Path | None,
    settings: list[str],
    folder: Path | None,
    workers: int | None,
    as_json: bool,
) -> int:
    labelled = read_split(data, split)
    unique = len({item.image.name for item in labelled}) == len(labelled)
    images = {readable(item.image.name if unique else item.image.as_posix()): item for item in labelled}
    default = files(__package__).joinpath("config.yml").read_bytes()
    document = Document.read(config) if config else Document("the default config", default, Path.cwd())
    document.put(("select",), {"name": "local", "config": {"source": str(labelled[0].image)}})
    with tempfile.TemporaryDirectory(prefix="mtriage-") as scratch:
        workflow = load_workflow(
            document, Overrides(None, settings, {"folder": folder or scratch}), Registry()
        )
        workflow.selector = Listed(images, workflow.folder)
        workflow.chosen_by = f"{data.resolve()} {split}"
        tally = run_once(workflow, Settings(workers))
        with closing(Archive(workflow.folder)) as archive:
            classes = classes_of(archive.labels, {label for one in labelled for label, _ in one.shares})
            declared = [*archive.labels.kind(DETECTION).labels, *classes.values()]
            scores = score(spelt_alike(list(pages(archive.cache, images, classes)), declared))
    for line in reasons(tally):
        warn(line)
    if as_json:
        print(json.dumps(asdict(scores), indent=2))
    else:
        show(scores)
    return int(bool(tally.counts["failed"]))
