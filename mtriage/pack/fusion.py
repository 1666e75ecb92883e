"""The meta-classifier: joins every reader's opinion of a candidate into one label and one score."""

import math
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from mtriage.pack import stacking
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.manifest import Manifest


class Evidence(TypedDict):
    """What each reader said of a candidate. A detection keeps it, as `evidence`."""

    detector: dict[str, float]
    """Scores by family."""
    classifier: dict[str, float]
    """Probabilities by label."""
    alone: bool
    """Whether the candidate is all the ink of its picture."""
    pens: int
    """Its longer side in pen widths."""
    strokes: NotRequired[dict[str, float]]
    """The stroke networks' probabilities by label, mostly the mask decoder's."""
    tidy: NotRequired[float]
    """With a format 1 pack: from 0 for an overlay to 1 for a sheet that holds nothing but symbols."""
    glyph: NotRequired[dict[str, float]]
    recogniser: NotRequired[dict[str, float]]
    tesseract: NotRequired[dict[str, float]]
    """The letter readers' scores by letter."""


USUAL_PENS = 30
PRIOR_POWER = 0.5
LEGIBLE = 0.3
"""The glyph reader's score from which a letter counts as read."""
UNMARKED = 0.6
"""Where no letter is seen, a member that bears none counts as if its letter had this score."""


@dataclass
class Decision:
    label: str
    alternative: str | None
    features: dict[str, float]
    """Features for P(family present)."""
    odds: list[float]
    """The odds of each member of the family, the chosen one first."""
    letter: str | None
    """The label's letter, if it has one that was read."""
    unread: bool
    """Whether the label has a letter that was not read."""

    def presence(self, manifest: Manifest) -> float:
        """The probability that the candidate is a symbol of the chosen family."""
        return float(stacking.probability(manifest.weights, self.features))

    def share(self, sharpness: float) -> float:
        """The probability of the label, given the family. It is sharpened only if no letter is missing."""
        power = 1 if self.unread else sharpness
        return 1 / math.fsum((odds / self.odds[0]) ** power for odds in self.odds)

    def score(self, manifest: Manifest) -> float:
        return round(self.presence(manifest) * self.share(manifest.sharpness), 4)


def with_priors(evidence: Evidence, counts: dict[str, int]) -> dict[str, float]:
    """The classifier's probabilities under the label priors of a format 1 pack. Later packs have none."""
    probabilities, power = (
        evidence["classifier"],
        PRIOR_POWER * (1 - max(evidence.get("tidy", 1), evidence["alone"])),
    )
    usual = sum(count**2 for count in counts.values()) / max(sum(counts.values()), 1) + 2
    raised = {label: p * ((counts.get(label, 0) + 2) / usual) ** power for label, p in probabilities.items()}
    total = sum(raised.values()) + max(1 - sum(probabilities.values()), 0)
    return {label: p / total for label, p in raised.items()}


def by_family(probabilities: dict[str, float], catalogue: Catalogue) -> dict[str, float]:
    families: dict[str, float] = {}
    for label, probability in probabilities.items():
        families[catalogue.family(label)] = families.get(catalogue.family(label), 0) + probability
    return families


def features_of(evidence: Evidence, classifier: float, detector: float, strokes: float) -> dict[str, float]:
    """The last three are each network's probability of the chosen family."""
    alone, size = float(evidence["alone"]), math.log(evidence["pens"] / USUAL_PENS)
    features = {
        "classifier": stacking.logit(classifier),
        "detector": stacking.logit(detector),
        "alone": alone,
    }
    if "strokes" in evidence:
        # The detector looks only for compact symbols, so its silence says nothing of a long one.
        features["detector"] = (features["detector"] - stacking.logit(0.1)) * stacking.sigmoid(
            4 * (0.4 - size)
        )
        # Size is no feature: fitted on few overlays, it favours a long symbol's head over the whole.
        return features | {
            "strokes": stacking.logit(strokes),
            "classifier_alone": features["classifier"] * alone,
        }
    # Stray lines make large shapes more readily than small ones. A picture of one symbol has none.
    features["size"] = max(size - 1.5 * alone, -0.5)
    return features | {f"{name}_alone": features[name] * alone for name in ("classifier", "detector")}


def decide(evidence: Evidence, catalogue: Catalogue, manifest: Manifest) -> Decision:
    """Choose the label. The networks choose the family; letters only choose within it."""
    probabilities, strokes = with_priors(evidence, manifest.counts), evidence.get("strokes", {})
    families, stroked, detected = (
        by_family(probabilities, catalogue),
        by_family(strokes, catalogue),
        evidence["detector"],
    )
    family = max(families, key=lambda f: families[f] * (detected.get(f, 0) + stroked.get(f, 0) + 0.02) ** 0.5)

    members = [label for label in catalogue.labels if catalogue.family(label) == family]
    odds = {label: probabilities.get(label, 0) / families[family] + 0.01 for label in members}
    for label in members if family in stroked else []:
        odds[label] *= (strokes.get(label, 0) / stroked[family] + 0.05) ** 0.5
    glyphs, tesseract = evidence.get("glyph", {}), evidence.get("tesseract", {})
    unmarked = UNMARKED * (1 - max(glyphs.values(), default=0)) ** 2
    for label in members if glyphs or tesseract else []:
        letter = catalogue.symbols[label].letter or ""
        seen = glyphs.get(letter, 0) + 0.04 if letter else unmarked + 0.001
        odds[label] *= seen ** manifest.letter_weights["glyph"]
        if written := evidence.get("recogniser"):
            odds[label] *= written.get(letter, UNMARKED * (1 - max(written.values())) ** 2) + 0.05
        odds[label] *= math.exp(tesseract.get(letter, 0) * manifest.letter_weights["tesseract"])
    label, *others = sorted(odds, key=lambda name: -odds[name])

    rivals = {other: families[family] * odds[other] / sum(odds.values()) for other in others}
    rivals |= {other: probability for other, probability in probabilities.items() if other not in odds}
    rival = max(rivals, key=lambda name: rivals[name], default=None)
    own = catalogue.symbols[label].letter
    read = own in glyphs and glyphs[own] >= max(LEGIBLE, *glyphs.values())
    return Decision(
        label,
        rival if rival and rivals[rival] > 0.15 else None,
        features_of(evidence, families[family], detected.get(family, 0), stroked.get(family, 0)),
        [odds[name] for name in (label, *others)],
        own if read else None,
        unread=own is not None and not read,
    )
