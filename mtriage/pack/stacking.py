"""Joins several readers' opinions of a candidate into the chance that it is right."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Weights = dict[str, float]
"""A logistic regression's: one for each opinion, and "bias"."""


def logit(chance: Any) -> Any:
    chance = np.clip(chance, 0.003, 0.997)
    return np.log(chance / (1 - chance))


def chance(weights: Mapping[str, float], opinions: Mapping[str, Any]) -> Any:
    """Each opinion is a number, or an array of one for each candidate."""
    total = sum(weight * opinions.get(name, name == "bias") for name, weight in weights.items())
    return (1 + np.tanh(total / 2)) / 2


def fit(opinions: Mapping[str, Any], right: Sequence[bool]) -> Weights:
    """The opinions must be of candidates that the readers did not train on."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=3).fit(np.column_stack(list(opinions.values())), right)
    fitted = zip([*opinions, "bias"], [*model.coef_[0], *model.intercept_], strict=True)
    return {name: round(float(weight), 3) for name, weight in fitted}
