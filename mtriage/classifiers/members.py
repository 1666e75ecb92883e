"""The bench's classifiers. Each learns with scikit-learn, and keeps what it learnt as plain arrays."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mtriage.media import boxes, ink
from mtriage.media.ink import Pixels
from mtriage.pack import views
from mtriage.pack.inference import Network

Array = Any
Arrays = dict[str, Array]
WORDS = 200
TEMPLATES = 8


class Drawing:
    """The inked part of a picture."""

    def __init__(self, picture: Pixels) -> None:
        coverage = ink.coverage(ink.resize(picture, min(1, 1000 / max(picture.shape))))
        self.page, self.box = views.Pyramid(coverage), boxes.as_boxes(ink.extent(coverage))

    def cut(self, side: int) -> Pixels:
        return self.page.cut(views.crop_windows(self.box)[0], side, side)


def unit(rows: Array) -> Array:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)


def layer(weights: Array, bias: Array, inputs: Array) -> Array:
    """For two classes scikit-learn keeps one output, which is the second's."""
    output = inputs @ weights + bias
    return np.hstack([-output, output]) / 2 if output.shape[1] == 1 else output


class Member(ABC):
    """`labels` run from 0, with none missing."""

    name: str

    @abstractmethod
    def see(self, drawing: Drawing) -> Array:
        """The part of the work that needs no learning."""

    @abstractmethod
    def fit(self, seen: list[Array], labels: Array) -> Arrays: ...

    @abstractmethod
    def logits(self, seen: list[Array], learnt: Arrays) -> Array: ...


class Neighbours(Member):
    name = "nearest neighbours"

    def see(self, drawing: Drawing) -> Array:
        blurred = cv2.GaussianBlur(views.tone(drawing.cut(32)), (0, 0), 1.3).ravel()
        return unit(blurred - blurred.mean())

    def fit(self, seen: list[Array], labels: Array) -> Arrays:
        return {"examples": np.array(seen), "labels": labels}

    def logits(self, seen: list[Array], learnt: Arrays) -> Array:
        likeness, labels = np.array(seen) @ learnt["examples"].T, learnt["labels"]
        return 25 * np.column_stack([likeness[:, labels == one].max(axis=1) for one in np.unique(labels)])


class Templates(Neighbours):
    name = "eigen-templates"

    def fit(self, seen: list[Array], labels: Array) -> Arrays:
        axes = [
            np.linalg.svd(np.array(seen)[labels == one], False)[2][:TEMPLATES] for one in np.unique(labels)
        ]
        return {"templates": np.array([np.pad(one, [(0, TEMPLATES - len(one)), (0, 0)]) for one in axes])}

    def logits(self, seen: list[Array], learnt: Arrays) -> Array:
        """The correlation of each drawing with the nearest mix of a class's templates."""
        return 30 * np.linalg.norm(learnt["templates"] @ np.array(seen).T, axis=1).T


class Wavelets(Member):
    name = "wavelets, MLP"

    def see(self, drawing: Drawing) -> Array:
        import pywt

        coarse, *levels = pywt.wavedec2(views.tone(drawing.cut(64)), "haar", level=3)
        bands = [
            cv2.resize(abs(band), (8, 8), interpolation=cv2.INTER_AREA) for one in levels for band in one
        ]
        return np.concatenate([unit(band.ravel()) for band in (coarse, *bands)])

    def fit(self, seen: list[Array], labels: Array) -> Arrays:
        from sklearn.neural_network import MLPClassifier

        mlp = MLPClassifier(128, alpha=0.01, learning_rate_init=0.005, max_iter=120, random_state=0).fit(
            seen, labels
        )
        return dict(zip(("in", "out", "in bias", "out bias"), mlp.coefs_ + mlp.intercepts_, strict=True))

    def logits(self, seen: list[Array], learnt: Arrays) -> Array:
        return layer(learnt["out"], learnt["out bias"], (seen @ learnt["in"] + learnt["in bias"]).clip(0))


class Sift(Member):
    name = "SIFT, SVM"

    def see(self, drawing: Drawing) -> Array:
        found = cv2.SIFT.create(100).detectAndCompute(drawing.cut(128), None)[1]
        return np.zeros((1, 128), np.float32) if found is None else unit(np.sqrt(found))

    def counts(self, seen: list[Array], words: Array) -> Array:
        nearest = ((marks @ words.T).argmax(axis=1) for marks in seen)
        return unit(np.sqrt([np.bincount(one, minlength=len(words)) for one in nearest]))

    def fit(self, seen: list[Array], labels: Array) -> Arrays:
        from sklearn.cluster import MiniBatchKMeans
        from sklearn.svm import LinearSVC

        marks = np.concatenate(seen)
        words = unit(
            MiniBatchKMeans(min(WORDS, len(marks)), max_iter=5, random_state=0).fit(marks).cluster_centers_
        )
        svm = LinearSVC(random_state=0).fit(self.counts(seen, words), labels)
        return {"words": words, "weights": svm.coef_.T, "bias": svm.intercept_}

    def logits(self, seen: list[Array], learnt: Arrays) -> Array:
        return 5 * layer(learnt["weights"], learnt["bias"], self.counts(seen, learnt["words"]))


class Cnn(Member):
    """A pack's crop classifier, with a new last layer. `trunk` is its ONNX without the old one."""

    name = "CNN"

    def __init__(self, trunk: bytes, device: str = "cpu") -> None:
        self.network = Network(Path("the winner's CNN"), device, trunk)

    def see(self, drawing: Drawing) -> Array:
        return unit(self.network(views.tone(drawing.cut(views.CROP_SIDE))[None, None])[0])

    def fit(self, seen: list[Array], labels: Array) -> Arrays:
        from sklearn.linear_model import LogisticRegression

        last = LogisticRegression(C=100, max_iter=200).fit(seen, labels)
        return {"weights": last.coef_.T, "bias": last.intercept_}

    def logits(self, seen: list[Array], learnt: Arrays) -> Array:
        return layer(learnt["weights"], learnt["bias"], np.array(seen))


def members(trunk: bytes, device: str = "cpu") -> list[Member]:
    """Without a trunk, the CNN is left out."""
    return [Neighbours(), Wavelets(), Templates(), Sift(), *([Cnn(trunk, device)] if trunk else [])]
