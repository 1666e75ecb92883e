"""Holds elements at a step that compares them, until their whole group is there."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from mtriage.engine.chain import Chain
from mtriage.engine.jobs import Job
from mtriage.errors import describe
from mtriage.model.state import Found, State
from mtriage.plugins.base import verdicts_of
from mtriage.plugins.batch import group_name
from mtriage.plugins.deadline import Deadline
from mtriage.plugins.element import Element


def judged(found: Found, verdict: Found, step: str) -> Found:
    """A step's findings with its verdict. A dropped element leaves no files."""
    if "skip" in verdict:
        return {"skip": f"{step}: {verdict['skip']}"}
    return found | {"data": found.get("data", {}) | verdict["data"]} if verdict["data"] else found


class WaitingRoom:
    def __init__(self, chain: Chain, debug: bool, timeout: float | None) -> None:
        self.chain, self.debug, self.timeout = chain, debug, None if debug else timeout
        self.waiting: dict[int, list[tuple[Job, State]]] = defaultdict(list)

    def leg(self, job: Job) -> tuple[int, ...]:
        """As much of its route as the job can go before it must wait."""
        for at, index in enumerate(job.route if self.chain.comparing else ()):
            if self.stops(job, index):
                return job.route[: at + 1]
        return job.route

    def stops(self, job: Job, index: int) -> bool:
        return index in self.chain.comparing and index not in job.verdicts

    def release(self) -> Iterator[Job]:
        """The jobs at the earliest step, with their verdicts. Nothing else may be under way."""
        index = min(self.waiting)
        groups = defaultdict(list)
        for job, state in sorted(
            self.waiting.pop(index),
            key=lambda held: (held[0].place.provenance.get("captured", ""), held[0].file, held[0].position),
        ):
            element = Element(job.place, state, None)
            groups[group_name(job.place.id, job.parent, job.group)].append((job, element))
        for group in groups.values():
            try:
                compare = partial(verdicts_of, self.chain.analysers[index], [element for _, element in group])
                verdicts = Deadline(self.timeout).call(compare)
                for (job, _), verdict in zip(group, verdicts, strict=True):
                    job.verdicts = job.verdicts | {index: verdict}
            except Exception as error:
                if self.debug:
                    raise
                for job, _ in group:
                    job.problem = f"{self.chain.steps[index].name}: {describe(error)}"
            yield from (job for job, _ in group)
