"""Applies a correction to a result, and runs the steps that need no pixels again on the corrected marks."""

from collections.abc import Sequence
from weakref import WeakSet

from mtriage.errors import Skip, describe
from mtriage.model.chain import ChainRecord
from mtriage.model.correcting import Corrector
from mtriage.model.corrections import Correction
from mtriage.model.results import Result, all_marks, with_marks
from mtriage.model.state import Found, State, fold
from mtriage.plugins.base import Analyser, start_analyser
from mtriage.plugins.element import Element, Place
from mtriage.plugins.findings import as_findings
from mtriage.plugins.recording import recorded
from mtriage.store.rows import Stored
from mtriage.text import all_readable

STARTED: WeakSet[Analyser] = WeakSet()
"""Those whose `setup` has run in this process."""


def place_of(stored: Stored) -> Place:
    result = stored.result
    place = Place(result["id"], result["source"], stored.path, provenance=result.get("provenance", {}))
    place.page, place.time, place.number = result.get("page"), result.get("time"), stored.number
    return place


def rename_within(found: Found, fates: dict[str, str | None]) -> None:
    """Let the sentences and placement of a step follow the marks that the correction renamed or rejected."""
    placements = [found["placement"]] if "placement" in found else []
    for holder in (*found.get("summary", ()), *placements):
        if "marks" in holder:
            holder["marks"] = [new for name in holder["marks"] if (new := fates.get(name, name))]


class Rerun:
    """One result on its way through the steps again."""

    def __init__(self, stored: Stored, chain: ChainRecord, analysers: Sequence[Analyser | None]) -> None:
        self.stored, self.chain = stored, chain
        self.analysers = {index: one for index in chain.reruns if (one := analysers[index])}
        self.is_whole = len(self.analysers) == len(chain.reruns)
        """Whether every step that should run again has been loaded, and has not failed."""

    def first_state(self) -> tuple[State, int]:
        """The state without what the steps will give again, and the first step that may add or remove marks.

        The marks of an earlier step are in the state already, because later steps have worked on them.
        """
        result, chain = self.stored.result, self.chain
        from_base = all(index in self.analysers for index in range(chain.settled, len(chain.steps)))
        # A step's verdict on its group is among its data, and is not given again.
        again = {chain.steps[index] for index, one in self.analysers.items() if not one.compares}
        state: State = {"width": result["width"], "height": result["height"], "summary": []}
        state["data"] = {step: values for step, values in result["data"].items() if step not in again}
        base = self.stored.base if from_base else None
        state["marks"] = [*all_marks(result), *self.stored.weak] if base is None else base
        if "placement" in result and not any("placement" in one.gives for one in self.analysers.values()):
            state["placement"] = result["placement"]
        return state, chain.settled if from_base else len(chain.steps)

    def step(self, index: int, state: State) -> Found:
        """A step cannot drop a picture that a person has corrected, nor make files or children of it."""
        analyser, name = self.analysers[index], self.chain.steps[index]
        try:
            if analyser not in STARTED:
                start_analyser(analyser)
                STARTED.add(analyser)
            findings = as_findings(analyser.analyse(Element(place_of(self.stored), state, None)))
            found: Found = (
                {} if findings.children else all_readable(recorded(findings, state, self.chain.labels))
            )
        except Skip:
            return {}
        except (Exception, SystemExit) as error:
            self.is_whole = False
            return {"summary": [{"text": f"{name} failed on the corrected marks: {describe(error)}"}]}
        if "data" in found and analyser.compares:
            found["data"] = state["data"].get(name, {}) | found["data"]
        return found

    def result(self, correction: Correction) -> Result:
        result, labels = self.stored.result, self.chain.labels
        corrector = Corrector(correction.fitted(result["width"], result["height"], labels), labels)
        state, settled = self.first_state()
        state["marks"], _ = corrector.apply(state["marks"])
        for index in self.analysers:
            found = self.step(index, state)
            if index < settled:
                found.pop("marks", None)
                found.pop("removes", None)
            before, state = state["marks"], fold(state, self.chain.steps[index], found)
            if state["marks"] is not before:
                state["marks"], fates = corrector.apply(state["marks"])
                rename_within(found, fates)
        result = with_marks(result, state["marks"], state["summary"], labels)
        result["data"], result["corrected"], result["complete"] = state["data"], True, correction.complete
        result.pop("placement", None)
        if "placement" in state:
            result["placement"] = state["placement"]
        if correction.complete_for:
            result["complete_for"] = correction.complete_for
        if correction.note:
            result["note"] = correction.note
        return result
