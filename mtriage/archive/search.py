"""Finds overlays by their marks, paths, facts and text."""

import json
from typing import Any, NotRequired, TypedDict

from mtriage.archive.archive import Archive
from mtriage.archive.query import Query, Subject, folded, mentions
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION
from mtriage.plugins.options import nearest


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


def subjects_of(archive: Archive) -> list[tuple[Subject, Match]]:
    """Every overlay that was read. The matches have no score yet."""
    rows = []
    for match, text, terms, attributes in json.loads(f"[{','.join(archive.gists())}]"):
        facts = match.get("provenance", {})
        rows.append(
            (Subject(folded(match["id"]), match["tasks"], folded(text), terms, attributes, facts), match)
        )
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
    unknown = [word for word in query.words if not any(mentions(subject, word) for subject, _ in rows)]
    noun = archive.labels.kind(DETECTION).noun or "label"
    notes = [
        f"{word} is no {noun}, and is in no path or text{nearest(word, labels | terms)}" for word in unknown
    ]
    return sorted(matches, key=lambda match: -match["score"]), notes
