"""Gives areas, lines, points, obstacles and tasks the names that are written at them."""

import math
from collections import defaultdict
from typing import Any

from rapidfuzz.distance import Levenshtein

from mtriage.model.marks import DETECTION, Detection
from mtriage.pack.catalogue import UNNAMED
from mtriage.plans.phrases import Phrase, Word, phrases_of
from mtriage.plans.scores import CERTAIN, LIKELY, Pair, eased, with_rivals
from mtriage.plans.shapes import Shape, led_to
from mtriage.plans.sheet import MEASURES, Sheet, is_settled

REACH = 4
"""In letter heights: a name that is farther from a mark can only be tied to it by a leader line."""
TAG_HEIGHT = 2.5


def is_flanked(word: Word, arrow: Shape) -> bool:
    """Whether the arrow's two sides run above and below the word."""
    level = (arrow.ink - word.centre) / word.along
    across = level.imag[(abs(level.real) < word.length / 2) & (abs(level.imag) < 3 * word.height)]
    return bool((across > 0).any() and (across < 0).any())


def is_boxed_in(word: Word, area: Shape) -> bool:
    """Whether the outline hugs the word. Such a box is more often the tag of a road than an area."""
    across = (area.ink / word.along).imag
    return bool(area.depth(word.centre) > 0 and across.max() - across.min() < TAG_HEIGHT * word.height)


def name_pair(phrase: Phrase, place: Shape, leads: list[complex], sheet: Sheet) -> Pair | None:
    writing, first, mark = phrase.shape, phrase.words[0], place.mark
    height, kind = first.height, mark.kind
    led = min((place.to(end) for end in leads if place.outside(end) < height), default=math.inf) / height
    if led > 1 and not place.is_within(REACH * height, writing):
        return None
    gap = eased(place.gap(writing) / height)
    inside = kind != "line" and place.depth(writing.centre) > 0
    if led > 1 and not inside and gap > eased(REACH):
        return None
    meant = sheet.briefing.measures[sheet.briefing.prefixes[phrase.prefix]].kind if phrase.prefix else None
    in_axis = kind == DETECTION and sheet.usage(mark).unit == "tail" and is_flanked(first, place)
    name, is_line = phrase.name or "", kind == "line"
    parallel = (place.course(writing.centre, 2 * height) / first.along).real ** 2
    features = {
        kind: 1.0,
        "gap": gap * (not inside),
        "in_area": inside * (kind == "area"),
        "off_centre": inside * (kind == "area") * abs(writing.centre - place.centre) / place.size,
        # Few sheets have this, so it is scaled up to weigh against the regularisation.
        "along_axis": 3 * (in_axis and not meant and len(name) > 3 and parallel > 0.85),
        "large": (kind == "area") * eased(place.size / writing.size),
        "short": is_line * (place.size < 2 * writing.size),
        "at_end": is_line * max(1 - min(writing.outside(end) for end in place.ends) / (3 * height), 0),
        "parallel": is_line * parallel,
        "led": max(1 - led, 0),
        "prefix_agrees": meant == kind,
        "prefix_differs": meant not in (None, kind) and not (meant == "area" and kind == DETECTION),
        "tag": not meant and len(name) < 3,
        "numbered_point": (kind == "point") * (sum(map(str.isdigit, name)) > 2),
        "numbered_other": (kind != "point") * (sum(map(str.isdigit, name)) > 2),
    }
    cost = min(gap * (0.3 if in_axis or (inside and kind == "area") else 1), 0.3 + led)
    return Pair(
        phrase.id, mark.id, cost + 0.7 * features["prefix_differs"] + 0.3 * features["short"], features
    )


def name_pairs(phrases: list[Phrase], sheet: Sheet) -> list[Pair]:
    pairs, places = [], sheet.shapes_of(*MEASURES, DETECTION)
    for phrase in phrases:
        height = phrase.words[0].height
        short = [line for line in sheet.shapes_of("line") if line.size < 12 * height]
        leaders = led_to(phrase.shape, short, height)
        for place in places:
            leads = [end for line, end in leaders if line is not place]
            if pair := name_pair(phrase, place, leads, sheet):
                pairs.append(pair)
    return with_rivals(pairs)


def agree(first: Phrase, second: Phrase) -> bool:
    """Whether both may be one name, as at the two ends of a line."""
    return not (first.name and second.name) or Levenshtein.distance(first.name, second.name) <= 1


def naming_of(mark: Detection, claims: list[tuple[float, Phrase]], sheet: Sheet) -> dict[str, dict[str, Any]]:
    """The changes to a mark, and to the words that name it."""
    probability, best = max(
        claims, key=lambda claim: claim[0] * claim[1].score + bool(claim[1].prefix) / 2 + bool(claim[1].name)
    )
    phrases = [phrase for _, phrase in claims if agree(phrase, best)]
    prefix = best.prefix or next((phrase.prefix for phrase in phrases if phrase.prefix), None)
    changes: dict[str, Any] = {} if is_settled(mark, "prefix") else {"prefix": prefix}
    if not is_settled(mark, "name"):
        is_confirmed = sum(phrase.name == best.name for phrase in phrases) > 1
        is_doubtful = (best.is_doubtful and not is_confirmed) or len(phrases) < len(claims)
        is_doubtful |= not prefix and mark.kind != "area" and len(best.name or "") < 3
        is_doubtful |= (
            not prefix and mark.kind == "area" and is_boxed_in(best.words[0], sheet.shapes[mark.id])
        )
        score = min(probability, CERTAIN - 0.1) if is_doubtful else probability
        changes |= {"name": best.name, "name_score": round(score, 2)}
    label = sheet.briefing.prefixes.get(prefix or "")
    if label and sheet.briefing.measures[label].kind == mark.kind and mark.label in (UNNAMED, mark.kind):
        changes["label"] = label
    return {mark.id: changes} | {word.mark.id: {"of": mark.id} for one in phrases for word in one.words}


def names(sheet: Sheet) -> dict[str, dict[str, Any]]:
    """By id, a mark's `name`, its `prefix` and the label that this stands for; a word's `of` and `phrase`."""
    phrases = {phrase.id: phrase for phrase in phrases_of(sheet)}
    owners: dict[str, tuple[float, str]] = {}
    for pair in name_pairs([phrase for phrase in phrases.values() if not phrase.is_scrap], sheet):
        owners[pair.source] = max(owners.get(pair.source, (0, "")), (pair.probability("name"), pair.target))
    claims = defaultdict(list)
    for source, (probability, owner) in owners.items():
        if probability >= LIKELY:
            claims[owner].append((probability, phrases[source]))
    updates: dict[str, dict[str, Any]] = {}
    for owner, made in claims.items():
        updates |= naming_of(sheet.marks[owner], made, sheet)
    for phrase in phrases.values():
        if len(phrase.words) > 1:
            updates.setdefault(phrase.id, {})["phrase"] = " ".join(word.text for word in phrase.words)
    return updates
