"""Finds overlays by their marks, paths, facts and text."""

import json
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

from mtriage.archive.archive import Archive
from mtriage.archive.query import Query, Subject, folded
from mtriage.archive.suggestions import notes_on
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION
from mtriage.store.projections import qualified


class Match(TypedDict):
    """What a search gives for one overlay."""

    id: str
    source: str
    page: NotRequired[int]
    time: NotRequired[float]
    provenance: NotRequired[dict[str, Any]]
    path: str
    tasks: dict[str, float]
    corrected: bool
    ground: NotRequired[dict[str, Any]]
    score: float


def subjects_of(archive: Archive, fold: Callable[[str], str] = folded) -> list[tuple[Subject, Match]]:
    """Every overlay that was read. The matches have no score yet."""
    rows = []
    for match, text, terms, attributes, writing in json.loads(f"[{','.join(archive.gists())}]"):
        path, facts = fold(match["id"]), match.get("provenance", {})
        subject = Subject(path, match["tasks"], fold(text), terms, attributes, facts, fold(writing))
        rows.append((subject, match))
    return rows


def vocabulary(declared: LabelSet, subjects: list[Subject]) -> tuple[set[str], set[str], set[str]]:
    """The labels, terms and fields of a Query: those that are declared, and those that are there."""
    labels = {*declared.kind(DETECTION).labels, *(label for one in subjects for label in one.scores)}
    terms = {term for one in subjects for term in one.terms}
    fields = {name for one in subjects for name in (*one.attributes, *one.provenance)}
    for name, kind in declared.kinds.items():
        terms.update(() if name == DETECTION else (name, *kind.labels))
        terms.update(choice for attribute in kind.attributes.values() for choice in attribute.choices)
        fields.update(kind.attributes)
    for link in (one for one in declared.kind(DETECTION).attributes.values() if one.type == "links"):
        for kind in map(declared.kind, link.to or declared.kinds):
            qualities = [
                *kind.labels,
                *(choice for one in kind.attributes.values() for choice in one.choices),
            ]
            terms.update(qualified(quality, label) for quality in qualities for label in labels)
    return labels, terms, fields


def search(archive: Archive, text: str) -> tuple[list[Match], list[str]]:
    """The matches, best first; and notes on words that are neither a label nor found anywhere."""
    rows = subjects_of(archive)
    labels, terms, fields = vocabulary(archive.labels, [subject for subject, _ in rows])
    query, matches = Query(text, labels, terms, fields), []
    for subject, match in rows:
        if (score := query.test(subject)) is not None:
            match["score"] = score
            if archive.cache.has_moved:
                match["path"] = str(archive.cache.located(match["path"]))
            matches.append(match)
    noun = archive.labels.kind(DETECTION).noun or "label"
    notes = notes_on(query, [subject for subject, _ in rows], labels | terms, noun)
    return sorted(matches, key=lambda match: -match["score"]), notes
