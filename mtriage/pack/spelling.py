"""A character n-gram model of the words that are likely, and CTC's prefix beam search under it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from mtriage.pack.recognition import Reading

ORDER = 5
DIGIT = "%"
"""The model knows where digits go, and prefers none of them."""
WEIGHT, BONUS = 0.6, 1.3
"""The power of the model's probabilities, and a reward for each character that makes up for their cost."""
BEAM, FAINTEST = 8, 0.002
UNSEEN_SPACE = 0.06
"""Writers often leave no gap between words."""
AS_DIGIT = str.maketrans("0123456789", DIGIT * 10)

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


class Spelling:
    """Witten-Bell smoothing lets any string be read, so a name need not be in the vocabulary."""

    def __init__(self, vocabulary: Iterable[str], on_sheet: Iterable[str] = ()) -> None:
        self.counts = count(tuple(vocabulary)), count.__wrapped__(tuple(on_sheet) * 2)
        self.known: dict[tuple[str, str], float] = {}

    def probability(self, context: str, character: str) -> float:
        if (context, character) not in self.known:
            shorter = self.probability(context[1:], character) if context else 1 / 40
            seen = [counts[context] for counts in self.counts if context in counts]
            kinds, total = 2 * max(map(len, seen), default=1), sum(one.total() for one in seen)
            self.known[context, character] = (sum(one[character] for one in seen) + kinds * shorter) / (
                total + kinds
            )
        return self.known[context, character]

    def factor(self, text: str, character: str) -> float:
        context = f" {text.rpartition(' ')[2]}"[1 - ORDER :].translate(AS_DIGIT)
        odds = self.probability(context, character.translate(AS_DIGIT)) / (6 if character.isdigit() else 1)
        return math.pow(odds, WEIGHT) * (math.exp(BONUS) if character != " " else 1)

    def decode(self, reading: Reading) -> tuple[str, float]:
        """The likeliest text, and its share of the probability of all the texts that were tried."""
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
                for character, chance in odds.items():
                    repeated = character == text[-1:]
                    grown[text][1] += inked * chance * repeated
                    if character != " " or text[-1:].strip():
                        start = paused if repeated else paused + inked
                        grown[text + character][1] += start * chance * self.factor(text, character)
            best = sorted(grown, key=lambda text: -sum(grown[text]))[:BEAM]
            total = sum(grown[best[0]]) + 1e-30
            beams = {
                text: [part / total for part in grown[text]]
                for text in best
                if sum(grown[text]) >= FAINTEST * total or text == best[0]
            }
        ended: dict[str, float] = defaultdict(float)
        for text, parts in beams.items():
            ended[text.strip()] += sum(parts) * (self.factor(text, " ") if text[-1:].strip() else 1)
        text = max(ended, key=lambda one: ended[one])
        same = sum(
            odds for other, odds in ended.items() if re.sub(r"\W", "", other) == re.sub(r"\W", "", text)
        )
        return text, same / (sum(ended.values()) + 1e-30)
