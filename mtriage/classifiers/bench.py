"""Trains every classifier on the same drawings, and scores each on the same others."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import onnx

from mtriage.classifiers.base_classifiers import Array, Drawing, base_classifiers
from mtriage.classifiers.meta_classifiers import META_CLASSIFIERS
from mtriage.classifiers.winner import REJECTION_THRESHOLD, Features, Winner
from mtriage.errors import InputError, SetupError, Skip, describe
from mtriage.media.decode import read_part
from mtriage.pack.pack import SHIPPED

FOLDS = 3
SIZES = 3, 6, 12, 24, 48
"""The numbers of drawings of each class at which the learning curve is measured."""


@dataclass
class Score:
    """Fractions of the test drawings. `rejected` counts only classes that were left out of training.

    `confusion` has a row for each true class, and `curve` maps drawings per class to accuracy.
    """

    accuracy: float
    accepted: float
    rejected: float | None
    confusion: list[list[int]]
    curve: dict[float, float]


def backbone_of(classifier: Path) -> bytes:
    """The ONNX network, with the input of its last linear layer as its only output."""
    model = onnx.load(classifier)
    last = next(node for node in reversed(model.graph.node) if node.op_type == "Gemm")
    del model.graph.output[1:]
    model.graph.output[0].CopyFrom(
        onnx.helper.make_tensor_value_info(last.input[0], onnx.TensorProto.FLOAT, None)
    )
    return bytes(model.SerializeToString())


class Bench:
    """Drawings are referred to by their indices in `files`."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.backbone = backbone_of(SHIPPED / "classifier.onnx")
        self.bases = base_classifiers(self.backbone)
        self.features: Features = {base.name: [] for base in self.bases}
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
            for base in self.bases:
                self.features[base.name].append(base.features(drawing))
        self.names = sorted({path.parent.name for path in self.files})
        if len(self.names) < 2:
            raise SetupError(f"{folder} must hold a folder of pictures for each of two or more classes")
        self.labels = np.array([self.names.index(path.parent.name) for path in self.files])

    def split(self, test_sets: list[str], seed: int) -> tuple[list[list[int]], list[int]]:
        """Returns the shuffled training drawings of each class, and the test drawings."""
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

    def features_of(self, drawings: Iterable[int]) -> Features:
        chosen = list(drawings)
        return {name: [rows[at] for at in chosen] for name, rows in self.features.items()}

    def train(self, classes: list[list[int]]) -> list[Winner]:
        """Fit every classifier. The meta-classifiers are fitted on out-of-fold logits."""
        drawings = np.concatenate(classes)
        labels = np.repeat(range(len(classes)), [len(own) for own in classes])
        folds = np.arange(len(drawings)) % FOLDS
        logits = np.zeros((len(self.bases), len(drawings), len(classes)))
        parameters = {}
        # The solvers are given few iterations on purpose, and would warn that they have not converged.
        with warnings.catch_warnings(action="ignore"):
            for at, base in enumerate(self.bases):
                for held_out in (folds == fold for fold in range(FOLDS)):
                    fitted = base.fit(self.features_of(drawings[~held_out])[base.name], labels[~held_out])
                    logits[at, held_out] = base.logits(
                        self.features_of(drawings[held_out])[base.name], fitted
                    )
                parameters[base.name] = base.fit(self.features_of(drawings)[base.name], labels)
            parameters |= {name: meta.fit(logits, labels) for name, meta in META_CLASSIFIERS.items()}
        return [Winner(kind, self.names, self.bases, parameters) for kind in parameters]

    def predict(self, classes: list[list[int]], test: list[int]) -> dict[str, Array]:
        """Train on `classes`, and give each classifier's probabilities, of shape (test, classes)."""
        return {model.kind: model.probabilities(self.features_of(test)) for model in self.train(classes)}

    def run(
        self, train: list[list[int]], test: list[int], say: Callable[[str], None]
    ) -> tuple[Winner, dict[str, Score]]:
        truth, curves = self.labels[test], {}
        for size in (size for size in SIZES if size < np.mean([len(own) for own in train]) * 0.8):
            say(f"Training on {size} drawings of each class")
            curves[float(size)] = self.predict([own[:size] for own in train], test)
        say("Training with one class in five left out, to be the unknown shapes")
        unknown_test = [at for at in test if self.labels[at] % 5 == 2]
        known_train = [own for label, own in enumerate(train) if label % 5 != 2]
        unknown = self.predict(known_train, unknown_test) if unknown_test else {}
        say("Training on all")
        models, scores = self.train(train), {}
        for model in models:
            probabilities = model.probabilities(self.features_of(test))
            predicted = probabilities.argmax(axis=1)
            correct, confusion = predicted == truth, np.zeros((len(self.names),) * 2, int)
            np.add.at(confusion, (truth, predicted), 1)
            curve = {
                size: float(np.mean(by[model.kind].argmax(axis=1) == truth)) for size, by in curves.items()
            }
            scores[model.kind] = Score(
                float(correct.mean()),
                float(np.mean(correct & (probabilities.max(axis=1) >= REJECTION_THRESHOLD))),
                float(np.mean(unknown[model.kind].max(axis=1) < REJECTION_THRESHOLD)) if unknown else None,
                confusion.tolist(),
                curve | {round(sum(map(len, train)) / len(train), 1): float(correct.mean())},
            )
        best = max(models, key=lambda model: (scores[model.kind].accuracy, scores[model.kind].rejected or 0))
        return best, scores
