"""Trains every classifier on the same drawings, and scores each on the same others."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import onnx

from mtriage.classifiers.judges import JUDGES
from mtriage.classifiers.members import Array, Drawing, members
from mtriage.classifiers.winner import KNOWN, Seen, Winner
from mtriage.errors import InputError, SetupError, Skip, describe
from mtriage.media.decode import read_part
from mtriage.pack.pack import SHIPPED

FOLDS = 3
SIZES = 3, 6, 12, 24, 48
"""Drawings of each class, for the curve."""


@dataclass
class Score:
    """Shares of the test drawings. `rejected` is of classes that were left out of training."""

    accuracy: float
    accepted: float
    rejected: float | None
    confusion: list[list[int]]
    curve: dict[float, float]


def trunk_of(classifier: Path) -> bytes:
    model = onnx.load(classifier)
    last = next(node for node in reversed(model.graph.node) if node.op_type == "Gemm")
    del model.graph.output[1:]
    model.graph.output[0].CopyFrom(
        onnx.helper.make_tensor_value_info(last.input[0], onnx.TensorProto.FLOAT, None)
    )
    return bytes(model.SerializeToString())


class Bench:
    """Drawings are referred to by their places in `files`."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.trunk = trunk_of(SHIPPED / "classifier.onnx")
        self.members = members(self.trunk)
        self.seen: Seen = {member.name: [] for member in self.members}
        self.files: list[Path] = []
        self.failed = 0
        for path in sorted(path for path in folder.glob("[!.]*/[!.]*") if path.is_file()):
            try:
                drawing = Drawing(read_part(path).pixels)
            except (InputError, Skip, OSError) as error:
                self.failed += not isinstance(error, Skip)
                warn(f"Left out: {path}: {describe(error)}")
                continue
            self.files.append(path)
            for member in self.members:
                self.seen[member.name].append(member.see(drawing))
        self.names = sorted({path.parent.name for path in self.files})
        if len(self.names) < 2:
            raise SetupError(f"{folder} must hold a folder of pictures for each of two or more classes")
        self.labels = np.array([self.names.index(path.parent.name) for path in self.files])

    def split(self, test_sets: list[str], seed: int) -> tuple[list[list[int]], list[int]]:
        """The training drawings of each class, shuffled; and the test drawings."""
        train, test = [], []
        for label, name in enumerate(self.names):
            own = np.flatnonzero(self.labels == label).tolist()
            Random(f"{seed}/{name}").shuffle(own)
            named = [at for at in own if self.files[at].stem.rpartition("-")[0] in test_sets]
            test += named if test_sets else own[::4]
            train.append([at for at in own if at not in test])
            if len(train[-1]) < FOLDS:
                raise SetupError(f"{name} has {len(train[-1])} drawings to train on, and needs {FOLDS}")
        if not test:
            raise SetupError(f"no file is named like {test_sets[0]}-01.jpg, so there is nothing to test on")
        return train, test

    def of(self, drawings: list[int]) -> Seen:
        return {name: [seen[at] for at in drawings] for name, seen in self.seen.items()}

    def train(self, classes: list[list[int]]) -> list[Winner]:
        """Judges learn from what members say of drawings that those did not train on."""
        drawings = np.concatenate(classes)
        labels = np.repeat(range(len(classes)), [len(own) for own in classes])
        folds = np.arange(len(drawings)) % FOLDS
        logits = np.zeros((len(self.members), len(drawings), len(classes)))
        learnt = {}
        with warnings.catch_warnings(action="ignore"):  # Of solvers that stop early, as they are told to.
            for at, member in enumerate(self.members):
                for held in (folds == fold for fold in range(FOLDS)):
                    partly = member.fit(self.of(drawings[~held].tolist())[member.name], labels[~held])
                    logits[at, held] = member.logits(self.of(drawings[held].tolist())[member.name], partly)
                learnt[member.name] = member.fit(self.of(drawings.tolist())[member.name], labels)
            learnt |= {name: judge.fit(logits, labels) for name, judge in JUDGES.items()}
        return [Winner(kind, self.names, self.members, learnt) for kind in learnt]

    def chances(self, classes: list[list[int]], test: list[int]) -> dict[str, Array]:
        return {one.kind: one.chances(self.of(test)) for one in self.train(classes)}

    def run(
        self, train: list[list[int]], test: list[int], say: Callable[[str], None]
    ) -> tuple[Winner, dict[str, Score]]:
        truth, curves = self.labels[test], {}
        for size in (size for size in SIZES if size < np.mean([len(own) for own in train]) * 0.8):
            say(f"Training on {size} drawings of each class")
            curves[float(size)] = self.chances([own[:size] for own in train], test)
        say("Training with one class in five left out, to be the unknown shapes")
        strangers = [at for at in test if self.labels[at] % 5 == 2]
        others = [own for label, own in enumerate(train) if label % 5 != 2]
        unknown = self.chances(others, strangers) if strangers else {}
        say("Training on all")
        trained, scores = self.train(train), {}
        for one in trained:
            chances = one.chances(self.of(test))
            right, confusion = chances.argmax(axis=1) == truth, np.zeros((len(self.names),) * 2, int)
            np.add.at(confusion, (truth, chances.argmax(axis=1)), 1)
            curve = {
                size: float(np.mean(by[one.kind].argmax(axis=1) == truth)) for size, by in curves.items()
            }
            scores[one.kind] = Score(
                float(right.mean()),
                float(np.mean(right & (chances.max(axis=1) >= KNOWN))),
                float(np.mean(unknown[one.kind].max(axis=1) < KNOWN)) if unknown else None,
                confusion.tolist(),
                curve | {round(sum(map(len, train)) / len(train), 1): float(right.mean())},
            )
        return max(
            trained, key=lambda one: (scores[one.kind].accuracy, scores[one.kind].rejected or 0)
        ), scores
