"""A character n-gram model of the words that are likely, and CTC's prefix beam search under it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np

from mtriage.pack.recognition import Reading

ORDER = 5
DIGIT = "%"
"""The model knows where digits go, and prefers none of them."""
WEIGHT, BONUS = 1.05, 3
"""The power of the model's probabilities, and a reward for each character that makes up for their cost."""
SMOOTHING = 0.5
BEAM, FAINTEST, LEAST_SHARE = 10, 0.0005, 0.001
"""The most texts that are kept; the least probability of a character, and of a text against the best."""
BEYOND_DOUBT = 0.98
UNSEEN_SPACE = 0.06
"""Writers often leave no gap between words."""
ATTACHED = 0.25
"""The probability that a number follows a name with no space."""
DIGITS = 6
AS_DIGIT = str.maketrans("0123456789", DIGIT * 10)

NUMBERED = re.compile(r"(?<=[^\W\d]{3})(?=\d)")

NOTHING: Counter[str] = Counter()
Counts = dict[str, Counter[str]]


@lru_cache(maxsize=4)
def count(words: tuple[str, ...]) -> Counts:
    """For each context, the characters that follow it. A space stands before and after a word."""
    counts: Counts = defaultdict(Counter)
    for word in (f" {word} ".translate(AS_DIGIT) for word in words):
        for end in range(1, len(word)):
            for start in range(max(0, end - ORDER + 1), end + 1):
                counts[word[start:end]][word[end]] += 1
    return dict(counts)


@lru_cache(maxsize=4096)
def context_of(text: str) -> str:
    """The last characters of the last word. A name's number counts as a word of its own."""
    return f" {NUMBERED.sub(' ', text).rpartition(' ')[2]}"[1 - ORDER :].translate(AS_DIGIT)


class Spelling:
    """Witten-Bell smoothing lets any string be read, so a name need not be in the vocabulary."""

    def __init__(self, vocabulary: Iterable[str], on_sheet: Iterable[str] = ()) -> None:
        self.counts = count(tuple(vocabulary)), count.__wrapped__(tuple(on_sheet) * 2)
        self.following = cache(self._following)
        self.probability, self.factor = cache(self._probability), cache(self._factor)

    def _following(self, context: str) -> tuple[Counter[str], int]:
        known, own = (counts.get(context, NOTHING) for counts in self.counts)
        seen = known + own if own else known
        return seen, seen.total()

    def _probability(self, context: str, character: str) -> float:
        shorter = self.probability(context[1:], character) if context else 1 / 40
        seen, total = self.following(context)
        kinds = SMOOTHING * len(seen)
        return (seen.get(character, 0) + kinds * shorter) / (total + kinds) if seen else shorter

    def _factor(self, context: str, character: str) -> float:
        odds = self.probability(context, character.translate(AS_DIGIT))
        if character.isdigit():
            follows_a_name = len(context) > 3 and context[-3:].isalpha()
            odds = max(odds, follows_a_name * ATTACHED * self.probability(context, " ")) / DIGITS
        return math.pow(odds, WEIGHT) * (math.exp(BONUS) if character != " " else 1)

    def decode(self, reading: Reading) -> tuple[str, float]:
        """The likeliest text, and its share of the probability of all the texts that were tried."""
        if reading.confidence > BEYOND_DOUBT:
            return reading.text, reading.confidence
        beams = {"": [1.0, 0.0]}  # The probability of ending in a blank, and in the last character.
        for column in reading.columns:
            odds = {reading.characters[at]: float(column[at]) for at in np.flatnonzero(column > FAINTEST)}
            blank = odds.pop("", 0)
            if not odds and not any(inked for _, inked in beams.values()):
                continue
            odds[" "] = odds.get(" ", 0) + UNSEEN_SPACE * blank * bool(odds)
            odds = {character: chance for character, chance in odds.items() if chance}
            grown: dict[str, list[float]] = defaultdict(lambda: [0, 0])
            for text, (paused, inked) in beams.items():
                grown[text][0] += (paused + inked) * blank
                grown[text][1] += inked * odds.get(last := text[-1:], 0)
                context = context_of(text)
                for character, chance in odds.items():
                    if character != " " or last.strip():
                        start = paused if character == last else paused + inked
                        grown[text + character][1] += start * chance * self.factor(context, character)
            best = sorted(grown, key=lambda text: -sum(grown[text]))[:BEAM]
            total = sum(grown[best[0]]) + 1e-30
            beams = {
                text: [part / total for part in grown[text]]
                for text in best
                if sum(grown[text]) >= LEAST_SHARE * total or text == best[0]
            }
        ended: dict[str, float] = defaultdict(float)
        for text, parts in beams.items():
            ended[text.strip()] += sum(parts) * (
                self.factor(context_of(text), " ") if text[-1:].strip() else 1
            )
        text = max(ended, key=lambda one: ended[one])
        same = sum(
            odds for other, odds in ended.items() if re.sub(r"\W", "", other) == re.sub(r"\W", "", text)
        )
        return text, same / (sum(ended.values()) + 1e-30)
