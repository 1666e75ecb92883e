"""Small points of grammar."""

import re
from collections import Counter
from collections.abc import Iterable


def words(label: str) -> str:
    return label.replace("_", " ")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def indefinite(noun: str) -> str:
    return f"{'an' if re.match('[aeio]|u(?!ni)', noun) else 'a'} {noun}"


def listed(items: Iterable[str]) -> str:
    """Semicolons part items that have commas of their own."""
    *most, last = list(items) or [""]
    if any("," in re.sub(r"\(.*?\)", "", item) for item in (*most, last)):
        return "; and ".join(filter(None, ["; ".join(most), last]))
    return " and ".join(filter(None, [", ".join(most), last]))


def tallied(labels: Counter[str]) -> str:
    return listed(words(label) + f" ({count:,})" * (count > 1) for label, count in labels.most_common())


def third_person(verb: str) -> str:
    """The present tense, as in "advances to contact"."""
    first, space, rest = verb.partition(" ")
    ending = "es" if re.search("(s|sh|ch|x|z|o|[^aeiou]y)$", first) else "s"
    return re.sub("(?<=[^aeiou])y$", "i", first) + ending + space + rest
