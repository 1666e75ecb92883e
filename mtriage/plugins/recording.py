"""Turns what an analyser returned into its stored form: marks get ids, and are held to their label set."""

from typing import cast

from mtriage.errors import InputError
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, Detection, MarkRecord, is_weak, kind_of, updated
from mtriage.model.results import SentenceRecord
from mtriage.model.state import Found, State, marks_after
from mtriage.model.values import Data
from mtriage.plugins.findings import Findings, Sentence


def give_ids(new: list[MarkRecord], earlier: set[str], staying: set[str], labels: LabelSet) -> dict[str, str]:
    """Give an id to each mark that has none or whose id is taken. Returns the new name of each given id."""
    renamed: dict[str, str] = {}
    taken = earlier | {mark["id"] for mark in new}
    for mark in new:
        given = mark["id"]
        if not given or given in staying or given in renamed:
            mark["id"] = labels.new_id(kind_of(mark), taken)
            taken.add(mark["id"])
        if given:
            renamed.setdefault(given, mark["id"])
    return renamed


def checked_update(mark: MarkRecord | None, name: str, changes: Data, labels: LabelSet) -> Data:
    if mark is None:
        raise InputError(f"it updates {name}, which is no earlier mark's id")
    if "id" in changes:
        raise InputError("an update cannot change a mark's id")
    changed = Detection.model_validate(updated(mark, changes))
    untouched = changed.attributes.keys() - changes.keys()
    labels.check(cast(MarkRecord, changed.model_dump(mode="json", exclude=untouched)))
    return changed.model_dump(mode="json", include=set(changes))


def sentence_record(sentence: Sentence, detections: list[str], renamed: dict[str, str]) -> SentenceRecord:
    ids = [renamed.get(name, name) for name in sentence.marks]
    if sentence.detection is not None and 0 <= sentence.detection < len(detections):
        ids.insert(0, detections[sentence.detection])
    return {"text": sentence.text, "marks": list(dict.fromkeys(ids))} if ids else {"text": sentence.text}


def recorded(findings: Findings, state: State, labels: LabelSet) -> Found:
    """All of the findings but their image and files. `labels` is what the chain has declared so far."""
    found: Found = {}
    earlier = {mark["id"]: mark for mark in state.get("marks", [])}
    replaced = [name for name, mark in earlier.items() if findings.replace and kind_of(mark) == DETECTION]
    if removes := [*replaced, *findings.removes]:
        found["removes"] = removes
    new = [mark.record() for mark in (*findings.detections, *findings.marks)]
    for mark in new:
        labels.check(mark)
    renamed = give_ids(new, set(earlier), earlier.keys() - removes, labels)
    if new:
        found["marks"] = [labels.relinked(mark, lambda name: renamed.get(name, name)) for mark in new]
    for name, changes in findings.updates.items():
        changes = checked_update(earlier.get(name), name, changes, labels)
        linked = labels.relinked(updated(earlier[name], changes), lambda name: renamed.get(name, name))
        found.setdefault("updates", {})[name] = {key: linked.get(key) for key in changes}
    if findings.summary:
        marks = marks_after(list(earlier.values()), found)
        detections = [mark["id"] for mark in marks if kind_of(mark) == DETECTION and not is_weak(mark)]
        found["summary"] = [sentence_record(sentence, detections, renamed) for sentence in findings.summary]
    if findings.placement:
        found["placement"] = findings.placement.record()
    if findings.data:
        found["data"] = findings.data
    return found
