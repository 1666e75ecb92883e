"""Logistic regressions that say how likely two marks are to belong together."""

import math
from collections import defaultdict
from dataclasses import dataclass

from mtriage.plans.weights import WEIGHTS

LIKELY, CERTAIN = 0.5, 0.8
"""A link is made from the first probability on, and is stated without doubt from the second."""


@dataclass
class Pair:
    """A possible link. `cost` is a distance, by which it is set against its rivals."""

    source: str
    target: str
    cost: float
    features: dict[str, float]

    def probability(self, link: str) -> float:
        weights = WEIGHTS[link]
        odds = weights["bias"] + sum(weights.get(name, 0) * value for name, value in self.features.items())
        return 1 / (1 + math.exp(-max(odds, -50)))


def eased(distance: float) -> float:
    """A distance as a feature. Beyond a point, farther is hardly worse."""
    return math.log1p(min(distance, 12))


def with_rivals(pairs: list[Pair]) -> list[Pair]:
    """Add to each pair how far it is behind, or ahead of, the best other pair of each of its two marks."""
    for end in ("source", "target"):
        rivals = defaultdict(list)
        for pair in pairs:
            rivals[getattr(pair, end)].append(pair)
        for group in rivals.values():
            first, second, *_ = [*sorted(pair.cost for pair in group), math.inf]
            for pair in group:
                pair.features[f"{end}_behind"] = min(pair.cost - first, 1)
                pair.features[f"{end}_ahead"] = min(max(second - pair.cost, 0), 0.5)
    return pairs
