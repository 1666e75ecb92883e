"""The meta-classifier: joins every reader's opinion of a box into one label and one score."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from mtriage.pack import stacking
from mtriage.pack.catalogue import Catalogue

Evidence = Mapping[str, Any]
"""`detector` scores by family, `classifier` chances by label, `glyph` and `tesseract` scores by letter,
`alone`: whether the box holds all the ink of the picture, `pens`: its longer side in pen widths, and
`tidy`: from 0 for an overlay to 1 for a sheet that holds nothing but symbols."""

USUAL_PENS = 30
PRIOR_POWER = 0.5
"""Below 1, as the generator already favours the common symbols, and the fitted score sharpens the rest."""
LEGIBLE = 0.3
"""The glyph reader's score from which a letter counts as read."""
UNMARKED = 0.6
"""Where no letter is seen, a member that bears none counts as if its letter had this score."""


class Calibration(BaseModel):
    """A pack's pack.json. `weights` are a logistic regression's, on the features of `weigh`."""

    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    weights: dict[str, float] = {"bias": 0.5, "classifier": 0.8, "detector": 0.5, "alone": 1.5}
    letter_weights: dict[str, float] = {"glyph": 1.5, "tesseract": 0.5}
    counts: dict[str, int] = {}
    """How often each label is on the overlays that the networks learnt from."""
    sharpness: float = 1
    """The power to which the odds within a family are raised."""
    cutoff: float = 0.4
    certain: float = 0.8


@dataclass
class Weighed:
    label: str
    alternative: str | None
    features: dict[str, float]
    """Of the family's being there."""
    odds: list[float]
    """Of the family's members, the chosen one first."""
    unread: bool
    """Whether the label has a letter, and it was not read."""


def with_priors(chances: dict[str, float], counts: dict[str, int], tidy: float) -> dict[str, float]:
    """The classifier saw rare symbols about as often as common ones. An overlay does not hold them so."""
    usual = sum(count**2 for count in counts.values()) / max(sum(counts.values()), 1) + 2
    raised = {
        label: chance * ((counts.get(label, 0) + 2) / usual) ** (PRIOR_POWER * (1 - tidy))
        for label, chance in chances.items()
    }
    total = sum(raised.values()) + max(1 - sum(chances.values()), 0)
    return {label: chance / total for label, chance in raised.items()}


def weigh(evidence: Evidence, catalogue: Catalogue, calibration: Calibration) -> Weighed:
    """Choose the label. The networks choose the family; letters only choose within it."""
    tidy = max(evidence.get("tidy", 0), evidence["alone"])
    chances = with_priors(evidence["classifier"], calibration.counts, tidy)
    detector: dict[str, float] = evidence["detector"]
    families: dict[str, float] = {}
    for label, chance in chances.items():
        families[catalogue.family(label)] = families.get(catalogue.family(label), 0) + chance
    ranked = sorted(families, key=lambda name: -families[name] * (detector.get(name, 0) + 0.02) ** 0.5)
    family = ranked[0]

    members = [label for label in catalogue.labels if catalogue.family(label) == family]
    odds = {label: chances.get(label, 0) / families[family] + 0.01 for label in members}
    glyphs, tesseract = evidence.get("glyph", {}), evidence.get("tesseract", {})
    unmarked = UNMARKED * (1 - max(glyphs.values(), default=0)) ** 2
    for label in members if glyphs or tesseract else []:
        letter = catalogue.symbols[label].letter
        seen = glyphs.get(letter, 0) + 0.04 if letter else unmarked + 0.001
        odds[label] *= seen ** calibration.letter_weights["glyph"]
        odds[label] *= math.exp(tesseract.get(letter, 0) * calibration.letter_weights["tesseract"])
    label, *others = sorted(odds, key=lambda name: -odds[name])

    rivals = {other: families[family] * odds[other] / sum(odds.values()) for other in others}
    rivals |= {other: chance for other, chance in chances.items() if other not in odds}
    rival = max(rivals, key=lambda name: rivals[name], default=None)
    features = {
        "classifier": stacking.logit(families[family]),
        "detector": stacking.logit(detector.get(family, 0)),
        "alone": float(evidence["alone"]),
        # Stray lines make large shapes more readily than small ones. A picture of one symbol has none.
        "size": max(math.log(evidence.get("pens", USUAL_PENS) / USUAL_PENS) - 1.5 * evidence["alone"], -0.5),
    }
    # A symbol that fills its picture is easy to find, so the two networks count differently there.
    features |= {f"{name}_alone": features[name] * evidence["alone"] for name in ("classifier", "detector")}
    letter = catalogue.symbols[label].letter
    read = letter in glyphs and glyphs[letter] >= max(LEGIBLE, *glyphs.values())
    return Weighed(
        label,
        rival if rival and rivals[rival] > 0.15 else None,
        features,
        [odds[name] for name in (label, *others)],
        unread=letter is not None and not read,
    )


def presence(weighed: Weighed, calibration: Calibration) -> float:
    """The chance that the box holds a symbol of the chosen family."""
    return float(stacking.chance(calibration.weights, weighed.features))


def share(weighed: Weighed, sharpness: float) -> float:
    """The chance of the label, given the family. It is sharpened only if no letter is missing."""
    power = 1 if weighed.unread else sharpness
    return 1 / math.fsum((odds / weighed.odds[0]) ** power for odds in weighed.odds)


def score(weighed: Weighed, calibration: Calibration) -> float:
    return presence(weighed, calibration) * share(weighed, calibration.sharpness)


def fuse(evidence: Evidence, catalogue: Catalogue, calibration: Calibration) -> dict[str, Any]:
    """The fields of a Detection that follow from its evidence."""
    weighed = weigh(evidence, catalogue, calibration)
    symbol, chance = catalogue.symbols[weighed.label], round(score(weighed, calibration), 4)
    return {
        "label": weighed.label,
        "score": chance,
        "uncertain": chance < calibration.certain,
        "alternative": weighed.alternative,
        "meaning": symbol.meaning,
        "letter": None if weighed.unread else symbol.letter,
    }
