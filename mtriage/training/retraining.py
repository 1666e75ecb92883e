"""A recipe that fine-tunes a folder's pack on the overlays that have been reviewed in it."""

import itertools
import shutil
from contextlib import closing
from pathlib import Path

from mtriage.archive.archive import Archive
from mtriage.archive.samples import Samples
from mtriage.datasets.writers import write_dataset
from mtriage.errors import SetupError
from mtriage.model.marks import DETECTION
from mtriage.pack.pack import SHIPPED
from mtriage.synth.annotations import read_annotations
from mtriage.training.recipe import Recipe, Shares
from mtriage.training.reviewed import annotated

MINUTES = 30
GENTLE = 0.15
"""Of the usual learning rate, so that a short run refines the pack and does not undo its training."""
SHEET_SHARE = 0.1
"""Of the time, for the recogniser and for the unit classifier, if any words or units have been reviewed."""
MARKS = "marks"


def pack_folder(archive: Archive) -> Path:
    """The model pack that the folder was read with."""
    for step in archive.config["analyse"]:
        if "symbols" in step["gives"] and "model" in step["config"]:
            if (folder := Path(step["config"]["model"] or SHIPPED)).is_dir():
                return folder
            break
    raise SetupError(f"{archive.folder} was not read with a model pack that is still there")


def recipe_for(folder: Path, minutes: float | None) -> Recipe:
    """The first pack name that is free, or whose training was cut short."""
    with closing(Archive(folder.resolve())) as archive:
        old = pack_folder(archive)
        home = archive.folder / "packs" if old == SHIPPED else old.parent
        names = (home / f"{old.name.partition('-tuned-')[0]}-tuned-{number}" for number in itertools.count(1))
        recipe = Recipe(
            output=next(name for name in names if not (name / "MODEL_CARD.md").exists() and name != old),
            minutes=MINUTES if minutes is None else minutes,
            shares=Shares(strokes=0.4, classifier=0.45, detector=0.15, glyphs=0),
            start="shipped" if old == SHIPPED else old,
            rate=GENTLE,
        )
        reviewed = recipe.checkpoints / "reviewed"
        if not ((reviewed / "data.yaml").exists() and (reviewed / MARKS).exists()):
            shutil.rmtree(reviewed, ignore_errors=True)
            samples = Samples(archive, only_complete=True, kinds=[DETECTION])
            if samples.files < 2:
                raise SetupError(
                    "retraining needs overlays from two or more files marked complete in `mtriage serve`"
                )
            write_dataset("yolo", reviewed, samples.labels, annotated(samples, reviewed / MARKS))
            if samples.problems:
                shutil.rmtree(reviewed)
                raise SetupError(samples.problems[0])
    taught = {mark.kind for file in (reviewed / MARKS).iterdir() for mark in read_annotations(file).marks}
    more = {stage: SHEET_SHARE for stage, kind in (("words", "text"), ("units", "unit")) if kind in taught}
    shares = recipe.shares.model_copy(update=more)
    return recipe.model_copy(
        update={"overlays": reviewed / "data.yaml", "marks": reviewed / MARKS, "shares": shares}
    )
