"""Applies one step of a person's to a correction, so that steps from several tabs never erase each other."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from mtriage.archive.archive import Archive
from mtriage.archive.confirming import checked
from mtriage.model.corrections import Correction
from mtriage.model.labels import MOST_CHARACTERS
from mtriage.model.marks import Detection, MarkRecord, kind_of, updated
from mtriage.model.results import Result, all_marks
from mtriage.model.values import Model

Facts = dict[tuple[str, str], Any]
"""A correction as things that can be said or unsaid one by one, each under its topic and its name."""


class Conflict(Exception):
    """Somebody else has corrected the picture in the meantime."""


class Edit(Model):
    key: str = Field(min_length=1, max_length=64)
    """Chosen by its sender. An edit is applied once, however often it is sent."""
    content: str | None = None
    """That of the picture that the person saw."""
    action: Literal["set", "add", "reject", "restore", "note", "complete", "reopen", "undo"]
    mark: str = ""
    """The id of the mark to set, add, reject or restore. Setting no fields accepts it."""
    fields: dict[str, Any] = {}
    was: dict[str, Any] = {}
    """The mark's fields, or the `note`, as the person saw them. If they have changed, it is a conflict."""
    text: str = Field("", max_length=MOST_CHARACTERS)
    kinds: list[str] = []
    """Those to complete or reopen."""
    undoes: str = ""
    """The key of the edit to undo."""


def facts_of(correction: Correction) -> Facts:
    facts: Facts = {("complete", kind): True for kind in correction.complete_kinds}
    for mark in correction.kept:
        facts["mark", mark.id] = "implied" if mark.id in correction.implied else "kept", mark
    for mark in correction.rejected:
        facts["mark", name_of(mark)] = "rejected", mark
    return facts | ({("note", ""): correction.note} if correction.note else {})


def name_of(rejected: Detection) -> str:
    """Format 1 gave a rejected mark no id."""
    return rejected.id or ",".join([rejected.label, *(str(round(edge)) for edge in rejected.box)])


def correction_of(facts: Facts) -> Correction:
    marks = [fact for (topic, _), fact in facts.items() if topic == "mark"]
    return Correction(
        kept=[mark for standing, mark in marks if standing != "rejected"],
        rejected=[mark for standing, mark in marks if standing == "rejected"],
        implied=[mark.id for standing, mark in marks if standing == "implied"],
        complete_for=[name for topic, name in facts if topic == "complete"],
        note=facts.get(("note", ""), ""),
    )


class Editor:
    """`shown` is a picture's result with its `last` correction."""

    def __init__(self, archive: Archive, shown: Result, last: Correction) -> None:
        self.archive, self.shown, self.last = archive, shown, last
        self.marks = {mark["id"]: mark for mark in all_marks(shown)}
        self.facts = facts_of(last)
        self.history = archive.corrections.history(shown["content"])

    def has_seen(self, edit: Edit) -> bool:
        return any(key == edit.key for _, key in self.history)

    def after(self, edit: Edit) -> Correction:
        if edit.content not in (None, self.shown["content"]):
            raise Conflict("the file has become another picture")
        # A fact that is None is no longer said.
        facts = self.facts | dict(getattr(self, edit.action)(edit))
        sent = correction_of({name: fact for name, fact in facts.items() if fact is not None})
        stored = checked(sent, self.shown, self.last, self.archive.labels)
        return stored.model_copy(update={"implied": sent.implied})

    def earlier(self, start: int) -> Iterator[Facts]:
        """The revisions from this place in the history backwards, and then the uncorrected picture."""
        size = self.shown["width"], self.shown["height"]
        for number, _ in self.history[start:]:
            yield facts_of(
                self.archive.corrections.revision(number).fitted(*size, self.archive.labels).with_ids()
            )
        yield {}

    def vouched(self, mark: MarkRecord) -> MarkRecord:
        """What accepting a mark says. What later steps work out is left free to follow corrections."""
        standing, kept = self.facts.get(("mark", mark["id"]), ("rejected", None))
        if standing != "rejected":
            return updated(kept.record(), {"strokes": mark.get("strokes")})
        record = mark.copy()
        for name in self.archive.chain.derived.get(kind_of(mark), ()):
            record.pop(name, None)  # type: ignore[misc]
        return record

    def as_seen(self, edit: Edit) -> MarkRecord:
        """The mark, if nothing that the edit rests on has changed. What steps work out may change freely."""
        if (mark := self.marks.get(edit.mark)) is None:
            raise Conflict("that mark has been rejected elsewhere, or is no longer found")
        vouched: dict[str, Any] = dict(self.vouched(mark))
        for name, seen in edit.was.items():
            now = mark.get(name)
            watched = name == "box" or (mark.get("corrected") and name in vouched)
            if watched and (now or None) not in (seen or None, edit.fields.get(name, seen) or None):
                raise Conflict(f"its {name.replace('_', ' ')} has been changed elsewhere")
        return vouched  # type: ignore[return-value]

    def set(self, edit: Edit) -> Facts:
        mark = updated(self.as_seen(edit), edit.fields | {"id": edit.mark})
        return {("mark", edit.mark): ("kept", Detection.model_validate(mark))}

    def add(self, edit: Edit) -> Facts:
        if edit.mark in self.marks or edit.mark in self.last.ids:
            raise Conflict(f"another mark has the id {edit.mark}")
        return {
            ("mark", edit.mark): (
                "kept",
                Detection.model_validate(edit.fields | {"id": edit.mark, "score": 1}),
            )
        }

    def reject(self, edit: Edit) -> Facts:
        if self.facts.get(("mark", edit.mark), [None])[0] == "rejected":
            return {}
        return {("mark", edit.mark): ("rejected", Detection.model_validate(self.as_seen(edit)))}

    def restore(self, edit: Edit) -> Facts:
        """As it was before it was rejected. Where its kind is complete, only a kept mark is shown."""
        name = "mark", edit.mark
        standing, rejected = self.facts.get(name, (None, None))
        if standing != "rejected":
            return {}
        before = next(fact for facts in self.earlier(0) if (fact := facts.get(name, [None]))[0] != "rejected")
        if before[0] is None and ("complete", rejected.kind) in self.facts:
            return {name: ("implied", self.as_found(rejected))}
        return {name: before if before[0] else None}

    def as_found(self, rejected: Detection) -> Detection:
        found = all_marks(self.archive.cache.picture(self.shown["id"]).result)
        same = (
            mark for mark in found if (mark["label"], tuple(mark["box"])) == (rejected.label, rejected.box)
        )
        mark = updated(next(same, rejected.record()), {"id": rejected.id})
        return Detection.model_validate(self.vouched(mark))

    def note(self, edit: Edit) -> Facts:
        if self.last.note not in (edit.was.get("note", self.last.note), edit.text):
            raise Conflict("the note has been changed elsewhere")
        return {("note", ""): edit.text}

    def complete(self, edit: Edit) -> Facts:
        facts: Facts = {("complete", kind): True for kind in edit.kinds}
        for name, mark in self.marks.items():
            if kind_of(mark) in edit.kinds and ("mark", name) not in self.facts:
                facts["mark", name] = "implied", Detection.model_validate(self.vouched(mark))
        return facts

    def reopen(self, edit: Edit) -> Facts:
        implied = (
            mark for mark in self.last.kept if mark.id in self.last.implied and mark.kind in edit.kinds
        )
        return dict.fromkeys(
            [*(("complete", kind) for kind in edit.kinds), *(("mark", mark.id) for mark in implied)]
        )

    def undo(self, edit: Edit) -> Facts:
        """Unsays what that one edit said, and nothing else."""
        keys = [key for _, key in self.history]
        if edit.undoes not in keys:
            return {}
        revisions = self.earlier(keys.index(edit.undoes))
        after, before = next(revisions), next(revisions)
        changed = [name for name in before | after if before.get(name) != after.get(name)]
        if any(self.facts.get(name) not in (after.get(name), before.get(name)) for name in changed):
            raise Conflict("it has since been changed again elsewhere")
        return {name: before.get(name) for name in changed}
