"""Meta-classifiers, which stack the base classifiers.

Each is a binary classifier of whether a candidate class is right, and the same one serves every class.
"""

from abc import ABC, abstractmethod

import numpy as np

from mtriage.classifiers.base_classifiers import Array, Parameters
from mtriage.pack import stacking

TOP_K = 2
"""How many of a drawing's most probable classes are candidates."""


def candidates(logits: Array) -> tuple[Array, Array]:
    """The candidate classes and their meta-features, from logits (base classifiers, samples, classes).

    The classes have shape (samples, TOP_K). The meta-features are each base classifier's log-odds for a
    candidate, of shape (samples * TOP_K, base classifiers).
    """
    probabilities = stacking.softmax(logits)
    classes = np.argsort(-probabilities.mean(axis=0), axis=1)[:, :TOP_K]
    log_odds = stacking.logit(np.take_along_axis(probabilities, classes[None], axis=2))
    return classes, log_odds.reshape(len(logits), -1).T


class MetaClassifier(ABC):
    name: str

    @abstractmethod
    def fit_binary(self, features: Array, correct: Array) -> Parameters:
        """`features` has shape (candidates, base classifiers), and `correct` is bool (candidates,)."""

    @abstractmethod
    def margins(self, features: Array, parameters: Parameters) -> Array:
        """The decision function, of shape (candidates,)."""

    def fit(self, logits: Array, labels: Array) -> Parameters:
        """Fit on out-of-fold logits (base classifiers, samples, classes), then calibrate by Platt scaling.

        Every third sample is added again with its own class masked, to stand for an unknown class.
        """
        if logits.shape[2] > TOP_K:
            masked = np.where(np.arange(logits.shape[2]) == labels[:, None], -1e9, logits)
            logits = np.concatenate([logits, masked[:, ::3]], axis=1)
            labels = np.concatenate([labels, labels[::3]])
        classes, features = candidates(logits)
        correct = (classes == labels[:, None]).ravel()
        parameters = self.fit_binary(features, correct)
        weights = stacking.fit({"margin": self.margins(features, parameters)}, correct)
        return parameters | {"scale": np.array([weights["margin"], weights["bias"]])}

    def probabilities(self, logits: Array, parameters: Parameters) -> Array:
        """Returns shape (samples, classes), with 0 for each class that is no candidate."""
        classes, features = candidates(logits)
        slope, bias = parameters["scale"]
        calibrated = stacking.sigmoid(slope * self.margins(features, parameters) + bias)
        probabilities = np.zeros(logits.shape[1:])
        np.put_along_axis(probabilities, classes, calibrated.reshape(classes.shape), axis=1)
        return probabilities


class Svm(MetaClassifier):
    """A support vector machine with an RBF kernel."""

    name = "SVM over all"
    gamma = 0.01

    def fit_binary(self, features: Array, correct: Array) -> Parameters:
        from sklearn.svm import SVC

        svm = SVC(gamma=self.gamma).fit(features, correct)
        return {"vectors": svm.support_vectors_, "weights": svm.dual_coef_[0]}

    def margins(self, features: Array, parameters: Parameters) -> Array:
        squared_distances = np.square(features[:, None] - parameters["vectors"]).sum(axis=2)
        return np.exp(-self.gamma * squared_distances) @ parameters["weights"]


class AdaBoost(MetaClassifier):
    """Boosted decision stumps. Their feature indices are stored as "members", and thresholds as "levels"."""

    name = "AdaBoost over all"

    def fit_binary(self, features: Array, correct: Array) -> Parameters:
        from sklearn.ensemble import AdaBoostClassifier

        boost = AdaBoostClassifier(n_estimators=100, random_state=0).fit(features, correct)
        stumps = [stump.tree_ for stump in boost.estimators_]
        votes = np.array([stump.value[-2:, 0].argmax(axis=1) * 2 - 1 for stump in stumps])
        return {
            "members": np.array([stump.feature[0] for stump in stumps]),
            "levels": np.array([stump.threshold[0] for stump in stumps]),
            "votes": votes * boost.estimator_weights_[: len(stumps), None],
        }

    def margins(self, features: Array, parameters: Parameters) -> Array:
        below = features[:, parameters["members"]] <= parameters["levels"]
        return np.where(below, *parameters["votes"].T).sum(axis=1)


META_CLASSIFIERS = {meta.name: meta for meta in (Svm(), AdaBoost())}
