"""Ranks an archive's overlays by how much they share with one of them.

All are weighed by their stored short forms. Only the nearest are opened, to see if they are the same drawing.
"""

import heapq
from collections.abc import Collection
from typing import Any, NamedTuple

from mtriage.archive.archive import Archive
from mtriage.archive.query import Subject
from mtriage.archive.search import Match, subjects_of
from mtriage.model.ground import Extent
from mtriage.model.results import Result
from mtriage.plans.comparing.frames import area_of, shared_ground
from mtriage.plans.comparing.layouts import Layout, likeness
from mtriage.plans.english import words

GROUND = 0.4
WEIGHTS = {"names": 0.25, "tasks": 0.2, "units": 0.08, "words": 0.07}
OPENED = 12
SAME_DRAWING = 0.6


class Traits(NamedTuple):
    names: Collection[Any]
    tasks: Collection[Any]
    units: Collection[Any]
    words: Collection[Any]


class Similar(Match):
    shared: dict[str, Any]
    """The `names`, `tasks` and `units` in common, the square kilometres of `ground`, and `drawing`."""


def traits_of(subject: Subject, unit_labels: Collection[str]) -> Traits:
    values = subject.attributes
    units = [term for term in subject.terms if term in unit_labels] + values.get("echelon", [])
    return Traits(values.get("name", ()), subject.scores, units, values.get("text", ()))


def similar(archive: Archive, result: Result) -> list[Similar]:
    """The other overlays, most alike first. Their paths are as they were stored."""
    rows = subjects_of(archive, fold=str)  # No query is matched, so no text need be folded.
    unit_labels = archive.labels.kind("unit").labels.keys() - {"other"}
    own_subject, own = next((subject, match) for subject, match in rows if match["id"] == result["id"])
    own_traits = [set(values) for values in traits_of(own_subject, unit_labels)]
    home = Extent(**own["ground"]) if "ground" in own else None
    # What this overlay lacks cannot count for or against another.
    whole = GROUND * bool(home) + sum(w for w, one in zip(WEIGHTS.values(), own_traits, strict=True) if one)
    others: list[Similar] = []
    drawn: dict[str, float] = {}
    for subject, match in (row for row in rows if row[1] is not own):
        shared: dict[str, Any] = {}
        score = 0.0
        traits = zip(WEIGHTS.items(), own_traits, traits_of(subject, unit_labels), strict=True)
        for (trait, weight), ours, theirs in traits:
            if common := ours.intersection(theirs):
                score += weight * 2 * len(common) / (len(ours) + len(theirs))
                if trait != "words":
                    shared[trait] = sorted(common)
        drawn[match["id"]] = score
        if home and "ground" in match and (area := shared_ground(home, extent := Extent(**match["ground"]))):
            score += GROUND * area / (area_of(home) * area_of(extent)) ** 0.5
            shared["ground"] = round(area / 1e6, 1)
        others.append({**match, "score": score / (whole or 1) / 2, "shared": shared})
    # A second scan may not have been placed, so the nearest but for their ground are opened too.
    nearest = heapq.nlargest(OPENED, others, lambda other: other["score"])
    nearest += heapq.nlargest(OPENED, others, lambda other: drawn[other["id"]])
    layout = Layout(result)
    opened = {other["id"]: other for other in nearest}
    for other, theirs in zip(opened.values(), archive.pictures(opened), strict=True):
        share = 1.0 if theirs["content"] == result["content"] else likeness(layout, Layout(theirs))
        other["score"] += (share**2 if share < SAME_DRAWING else (3 + share) / 4) / 2
        if share >= SAME_DRAWING:
            other["shared"]["drawing"] = round(share, 2)
    for other in others:
        other["score"] = round(other["score"], 4)
    return sorted(others, key=lambda other: -other["score"])


def in_words(shared: dict[str, Any]) -> str:
    parts = ["the same drawing"] * ("drawing" in shared)
    parts += [f"{shared['ground']:g} km² of ground"] if "ground" in shared else []
    parts += [f"{trait}: {', '.join(map(words, shared[trait]))}" for trait in WEIGHTS if trait in shared]
    return "; ".join(parts) or "nothing"
