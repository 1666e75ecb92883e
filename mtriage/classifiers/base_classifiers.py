"""The bench's base classifiers.

Each is fitted with scikit-learn, and keeps its parameters as plain arrays, so prediction needs only NumPy.
"""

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
Parameters = dict[str, Array]
"""A fitted classifier's arrays. Their keys are part of the format of winner.npz."""

VISUAL_WORDS = 200
PRINCIPAL_COMPONENTS = 8


class Drawing:
    """The inked part of a picture."""

    def __init__(self, picture: Pixels) -> None:
        coverage = ink.coverage(ink.resize(picture, min(1, 1000 / max(picture.shape))))
        self.page, self.box = views.Pyramid(coverage), boxes.as_boxes(ink.extent(coverage))

    def crop(self, side: int) -> Pixels:
        """The ink coverage around the drawing, as uint8 of shape (side, side)."""
        return self.page.cut(views.crop_windows(self.box)[0], side, side)


def normalised(rows: Array) -> Array:
    """Each row divided by its L2 norm."""
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9)


def linear(weights: Array, bias: Array, inputs: Array) -> Array:
    """Logits (samples, classes) from inputs (samples, features) and weights (features, outputs).

    For two classes scikit-learn keeps one output, which is the log-odds of the second.
    """
    output = inputs @ weights + bias
    return np.hstack([-output, output]) / 2 if output.shape[1] == 1 else output


def haar(image: Array) -> tuple[Array, list[Array]]:
    """One level of the Haar wavelet transform of an image (h, w), whose sides are even.

    Returns the approximation, and the horizontal, vertical and diagonal details, each (h / 2, w / 2).
    """
    a, b, c, d = (image[row::2, column::2] / 2 for row in (0, 1) for column in (0, 1))
    return (a + b) + (c + d), [(a + b) - (c + d), (a - b) + (c - d), (a - b) - (c - d)]


class BaseClassifier(ABC):
    name: str

    @abstractmethod
    def features(self, drawing: Drawing) -> Array:
        """The feature extraction, which needs no training."""

    @abstractmethod
    def fit(self, features: list[Array], labels: Array) -> Parameters:
        """`labels` has shape (samples,), and holds every class index from 0 up."""

    @abstractmethod
    def logits(self, features: list[Array], parameters: Parameters) -> Array:
        """Returns shape (samples, classes)."""


class NearestNeighbours(BaseClassifier):
    name = "nearest neighbours"

    def features(self, drawing: Drawing) -> Array:
        """The blurred crop with zero mean and unit norm, of shape (1024,)."""
        blurred = cv2.GaussianBlur(views.tone(drawing.crop(32)), (0, 0), 1.3).ravel()
        return normalised(blurred - blurred.mean())

    def fit(self, features: list[Array], labels: Array) -> Parameters:
        return {"examples": np.array(features), "labels": labels}

    def logits(self, features: list[Array], parameters: Parameters) -> Array:
        similarity, labels = np.array(features) @ parameters["examples"].T, parameters["labels"]
        return 25 * np.column_stack([similarity[:, labels == one].max(axis=1) for one in np.unique(labels)])


class EigenTemplates(NearestNeighbours):
    name = "eigen-templates"

    def fit(self, features: list[Array], labels: Array) -> Parameters:
        bases = [
            np.linalg.svd(np.array(features)[labels == one], False)[2][:PRINCIPAL_COMPONENTS]
            for one in np.unique(labels)
        ]
        padded = [np.pad(basis, [(0, PRINCIPAL_COMPONENTS - len(basis)), (0, 0)]) for basis in bases]
        return {"templates": np.array(padded)}

    def logits(self, features: list[Array], parameters: Parameters) -> Array:
        """The scaled norm of each drawing's projection onto each class's subspace."""
        return 30 * np.linalg.norm(parameters["templates"] @ np.array(features).T, axis=1).T


class WaveletMlp(BaseClassifier):
    name = "wavelets, MLP"

    def features(self, drawing: Drawing) -> Array:
        """Ten subbands from coarse to fine, each pooled to 8 x 8 and normalised, of shape (640,)."""
        approximation, bands = views.tone(drawing.crop(64)), list[Array]()
        for _ in range(3):
            approximation, details = haar(approximation)
            bands[:0] = [cv2.resize(abs(band), (8, 8), interpolation=cv2.INTER_AREA) for band in details]
        return np.concatenate([normalised(band.ravel()) for band in (approximation, *bands)])

    def fit(self, features: list[Array], labels: Array) -> Parameters:
        from sklearn.neural_network import MLPClassifier

        mlp = MLPClassifier(128, alpha=0.01, learning_rate_init=0.005, max_iter=120, random_state=0)
        mlp.fit(features, labels)
        return dict(zip(("in", "out", "in bias", "out bias"), mlp.coefs_ + mlp.intercepts_, strict=True))

    def logits(self, features: list[Array], parameters: Parameters) -> Array:
        hidden = (features @ parameters["in"] + parameters["in bias"]).clip(0)
        return linear(parameters["out"], parameters["out bias"], hidden)


class SiftSvm(BaseClassifier):
    """A bag of visual words, and a linear SVM."""

    name = "SIFT, SVM"

    def features(self, drawing: Drawing) -> Array:
        """RootSIFT descriptors, of shape (keypoints, 128)."""
        descriptors = cv2.SIFT.create(100).detectAndCompute(drawing.crop(128), None)[1]
        return np.zeros((1, 128), np.float32) if descriptors is None else normalised(np.sqrt(descriptors))

    def histograms(self, features: list[Array], words: Array) -> Array:
        """The square-rooted counts of each drawing's visual words, of shape (samples, words)."""
        nearest = ((descriptors @ words.T).argmax(axis=1) for descriptors in features)
        return normalised(np.sqrt([np.bincount(one, minlength=len(words)) for one in nearest]))

    def fit(self, features: list[Array], labels: Array) -> Parameters:
        from sklearn.cluster import MiniBatchKMeans
        from sklearn.svm import LinearSVC

        descriptors = np.concatenate(features)
        kmeans = MiniBatchKMeans(min(VISUAL_WORDS, len(descriptors)), max_iter=5, random_state=0)
        words = normalised(kmeans.fit(descriptors).cluster_centers_)
        svm = LinearSVC(random_state=0).fit(self.histograms(features, words), labels)
        return {"words": words, "weights": svm.coef_.T, "bias": svm.intercept_}

    def logits(self, features: list[Array], parameters: Parameters) -> Array:
        histograms = self.histograms(features, parameters["words"])
        return 5 * linear(parameters["weights"], parameters["bias"], histograms)


class LinearProbe(BaseClassifier):
    """Logistic regression on the embedding of a pack's crop classifier, whose ONNX is `backbone`."""

    name = "CNN"

    def __init__(self, backbone: bytes, device: str = "cpu") -> None:
        self.network = Network(Path("the winner's CNN"), device, backbone)

    def features(self, drawing: Drawing) -> Array:
        """The embedding with unit norm, of shape (channels,)."""
        return normalised(self.network(views.tone(drawing.crop(views.CROP_SIDE))[None, None])[0])

    def fit(self, features: list[Array], labels: Array) -> Parameters:
        from sklearn.linear_model import LogisticRegression

        head = LogisticRegression(C=100, max_iter=200).fit(features, labels)
        return {"weights": head.coef_.T, "bias": head.intercept_}

    def logits(self, features: list[Array], parameters: Parameters) -> Array:
        return linear(parameters["weights"], parameters["bias"], np.array(features))


def base_classifiers(backbone: bytes, device: str = "cpu") -> list[BaseClassifier]:
    """Stored meta-classifiers rely on this order. Without a backbone, the CNN is left out."""
    classical = [NearestNeighbours(), WaveletMlp(), EigenTemplates(), SiftSvm()]
    return [*classical, LinearProbe(backbone, device)] if backbone else classical
