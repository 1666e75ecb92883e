"""What search needs of a result. It is stored, since parsing a whole archive takes seconds."""

import json
from collections import defaultdict
from itertools import permutations
from pathlib import Path
from typing import Any

from mtriage.model.ground import extent_of
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord, ids_in, kind_of
from mtriage.model.results import Result, all_marks

IN_A_MATCH = {"id", "source", "page", "time", "provenance"}


def qualified(quality: str, label: str) -> str:
    """The term for a detection that is tied to a mark with that label or choice: `enemy:attack`."""
    return f"{quality}:{label}"


def qualities_of(mark: MarkRecord, labels: LabelSet) -> list[str]:
    declared = labels.kind(kind_of(mark)).attributes
    choices = (mark.get(name) for name, attribute in declared.items() if attribute.type == "choice")
    return [mark["label"], *(choice for choice in choices if isinstance(choice, str))]


def qualified_terms(result: Result, labels: LabelSet) -> dict[str, float]:
    """The best score of each, by the attributes that tie a detection to several marks."""
    marks = {mark["id"]: mark for mark in all_marks(result)}
    terms: dict[str, float] = {}
    links = [name for name, one in labels.kind(DETECTION).attributes.items() if one.type == "links"]
    for found in sorted(result["detections"], key=lambda found: found["score"]):
        for other in (marks[one] for name in links for one in ids_in(found.get(name)) if one in marks):
            terms |= {qualified(one, found["label"]): found["score"] for one in qualities_of(other, labels)}
    return terms


def as_lines(texts: list[Any]) -> str:
    """Each text has a line of its own, so that a phrase cannot run on from one into the next."""
    return "\n".join(dict.fromkeys(" ".join(text.split()) for text in texts if isinstance(text, str)))


def for_search(result: Result, path: Path, labels: LabelSet) -> str:
    """JSON of a match, its text, its terms' scores, its attributes' values by name, and its marks' writing.

    It is empty for what was not read. The terms are the kinds, labels and choices of its marks.
    """
    if result["status"] != "ok":
        return ""
    facts = result.get("provenance", {})
    texts = [values.get("text") for values in result["data"].values()]
    texts += [*(value for key, value in facts.items() if key != "captured"), result.get("note")]
    tasks: dict[str, float] = {}
    terms, writing = qualified_terms(result, labels), []
    values: dict[str, list[Any]] = defaultdict(list)
    for mark in sorted(all_marks(result), key=lambda mark: -mark["score"]):
        if (kind := kind_of(mark)) == DETECTION:
            tasks.setdefault(mark["label"], mark["score"])
        else:
            terms.setdefault(kind, mark["score"])
            terms.setdefault(mark["label"], mark["score"])
        own = []
        for name, attribute in labels.kind(kind).attributes.items():
            if (value := mark.get(name)) is None or attribute.is_link or attribute.type == "point":
                continue
            values[name] += [value] * (value not in values[name])
            if attribute.type == "choice":
                terms.setdefault(str(value), mark["score"])
            elif attribute.type == "text":
                own.append(str(value))
        # A name and its prefix are found together, as in "OBJ GOLD". Texts that repeat each other stay apart.
        writing += [" ".join(own)] if own and not any(a in b for a, b in permutations(own, 2)) else own
    match = {key: value for key, value in result.items() if key in IN_A_MATCH}
    match |= {"path": str(path), "tasks": tasks, "corrected": "corrected" in result}
    if extent := extent_of(result):
        match["ground"] = extent._asdict()
    return json.dumps([match, as_lines([*texts, *writing]), terms, values, as_lines(writing)])
