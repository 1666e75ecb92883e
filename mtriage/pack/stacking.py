"""Joins several readers' opinions of a candidate into the probability that it is right."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Weights = dict[str, float]
"""A logistic regression's: one for each opinion, and "bias"."""


def logit(probability: Any) -> Any:
    probability = np.clip(probability, 0.003, 0.997)
    return np.log(probability / (1 - probability))


def sigmoid(logits: Any) -> Any:
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: Any) -> Any:
    """Over the last axis."""
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def probability(weights: Mapping[str, float], opinions: Mapping[str, Any]) -> Any:
    """Each opinion is a number, or an array of one for each candidate."""
    return sigmoid(sum(weight * opinions.get(name, name == "bias") for name, weight in weights.items()))


def fit(opinions: Mapping[str, Any], right: Sequence[bool]) -> Weights:
    """The opinions must be of candidates that the readers did not train on."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=3).fit(np.column_stack(list(opinions.values())), right)
    fitted = zip([*opinions, "bias"], [*model.coef_[0], *model.intercept_], strict=True)
    return {name: round(float(weight), 3) for name, weight in fitted}
