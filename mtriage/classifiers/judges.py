"""Meta-classifiers. Each weighs what the members say of a candidate class, whichever class that is."""

from abc import ABC, abstractmethod

import numpy as np

from mtriage.classifiers.members import Array, Arrays
from mtriage.pack import stacking

CANDIDATES = 2
"""How many of a drawing's likeliest classes are judged."""


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def candidates(logits: Array) -> tuple[Array, Array]:
    """From logits by member, drawing and class: each drawing's candidates, and a row of opinions for each."""
    chances = softmax(logits)
    classes = np.argsort(-chances.mean(axis=0), axis=1)[:, :CANDIDATES]
    return classes, stacking.logit(np.take_along_axis(chances, classes[None], axis=2)).reshape(
        len(logits), -1
    ).T


class Judge(ABC):
    name: str

    @abstractmethod
    def learn(self, opinions: Array, right: Array) -> Arrays: ...

    @abstractmethod
    def margins(self, opinions: Array, learnt: Arrays) -> Array: ...

    def fit(self, logits: Array, labels: Array) -> Arrays:
        """Some drawings come again with their own class struck out: that is how an unknown shape looks."""
        struck = np.where(np.arange(logits.shape[2]) == labels[:, None], -1e9, logits)[:, ::3]
        classes, opinions = candidates(np.concatenate([logits, struck][: 1 + (logits.shape[2] > 2)], axis=1))
        right = (classes == np.concatenate([labels, labels[::3]])[: len(classes), None]).ravel()
        learnt = self.learn(opinions, right)
        weights = stacking.fit({"margin": self.margins(opinions, learnt)}, right)
        return learnt | {"scale": np.array([weights["margin"], weights["bias"]])}

    def chances(self, logits: Array, learnt: Arrays) -> Array:
        classes, opinions = candidates(logits)
        weights = dict(zip(("margin", "bias"), learnt["scale"], strict=True))
        judged = stacking.probability(weights, {"margin": self.margins(opinions, learnt)})
        chances = np.zeros(logits.shape[1:])
        np.put_along_axis(chances, classes, judged.reshape(classes.shape), axis=1)
        return chances


class Svm(Judge):
    name = "SVM over all"
    gamma = 0.01

    def learn(self, opinions: Array, right: Array) -> Arrays:
        from sklearn.svm import SVC

        svm = SVC(gamma=self.gamma).fit(opinions, right)
        return {"vectors": svm.support_vectors_, "weights": svm.dual_coef_[0]}

    def margins(self, opinions: Array, learnt: Arrays) -> Array:
        distances = np.square(opinions[:, None] - learnt["vectors"]).sum(axis=2)
        return np.exp(-self.gamma * distances) @ learnt["weights"]


class AdaBoost(Judge):
    name = "AdaBoost over all"

    def learn(self, opinions: Array, right: Array) -> Arrays:
        from sklearn.ensemble import AdaBoostClassifier

        boost = AdaBoostClassifier(n_estimators=100, random_state=0).fit(opinions, right)
        stumps = [stump.tree_ for stump in boost.estimators_]
        votes = np.array([stump.value[-2:, 0].argmax(axis=1) * 2 - 1 for stump in stumps])
        return {
            "members": np.array([stump.feature[0] for stump in stumps]),
            "levels": np.array([stump.threshold[0] for stump in stumps]),
            "votes": votes * boost.estimator_weights_[: len(stumps), None],
        }

    def margins(self, opinions: Array, learnt: Arrays) -> Array:
        below = opinions[:, learnt["members"]] <= learnt["levels"]
        return np.where(below, *learnt["votes"].T).sum(axis=1)


JUDGES = {judge.name: judge for judge in (Svm(), AdaBoost())}
