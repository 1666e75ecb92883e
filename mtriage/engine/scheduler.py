"""Decides what is left to do for each element, hands it out, and stores what comes back."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from mtriage.engine.chain import Chain
from mtriage.engine.changes import Changes
from mtriage.engine.groups import WaitingRoom, judged
from mtriage.engine.jobs import Job
from mtriage.engine.tasks import Executor, Outcome, Task, blobs_of, is_final
from mtriage.errors import SetupError
from mtriage.files import portable, stamp_of
from mtriage.model.marks import is_weak
from mtriage.model.results import Status, public
from mtriage.model.state import Found, State, fold
from mtriage.plugins.code import key_of
from mtriage.plugins.element import Place
from mtriage.store.cache import Cache
from mtriage.store.rows import Stored
from mtriage.text import readable

COMMIT_SECONDS = 0.5
ENDINGS = "done", "reused", "skipped", "failed"
MOST_LISTED = 10
MOST_TWINS = 1000


@dataclass
class Tally:
    """Elements by how they ended: done, reused, skipped or failed."""

    counts: Counter[str] = field(default_factory=Counter)
    reasons: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: {"failed": [], "skipped": []})
    extra: int = 0
    """How many more elements than files there are."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    selector_notes: list[str] = field(default_factory=list)
    changes: Changes = field(default_factory=Changes)

    def add(self, ending: str, element: str, reason: str | None) -> None:
        self.counts[ending] += 1
        if reason and len(self.reasons[ending]) < MOST_LISTED:
            self.reasons[ending].append((element, reason))


@dataclass(slots=True)
class Flight:
    """A task that is out, with the jobs for equal content that wait for it."""

    job: Job
    known: list[Found]
    key: bytes
    twins: list[Job] = field(default_factory=list)
    restores: bool = False
    """Whether it only makes one step's files again. They were erased when their source had gone."""


def narrowed(key: bytes, used: str, place: Place) -> bytes:
    """The key of findings that depend on the element's name, or on its provenance too."""
    if used == "provenance":
        return key_of(key, place.id, repr(sorted(place.provenance.items())))
    return key_of(key, place.id) if used else key


class Scheduler:
    """Findings from runs before `since` are not used."""

    def __init__(
        self,
        chain: Chain,
        cache: Cache,
        executor: Executor,
        since: int,
        debug: bool = False,
        timeout: float | None = None,
    ) -> None:
        self.chain, self.cache, self.executor, self.since = chain, cache, executor, since
        self.room = WaitingRoom(chain, debug, timeout)
        self.flights: dict[int, Flight] = {}
        self.by_key: dict[bytes, Flight] = {}
        self.sources: list[Iterator[Job]] = []
        self.numbers = itertools.count()
        self.twins = 0
        self.tally = Tally()

    def run(self, jobs: Iterable[Job], report: Callable[[Tally], None]) -> None:
        self.sources.insert(0, iter(jobs))
        committed = time.monotonic()
        while self.sources or self.flights or self.room.waiting:
            if not (self.sources or self.flights):
                self.sources.append(self.room.release())
            if self.sources and self.executor.has_room() and self.twins < MOST_TWINS:
                job = next(self.sources[-1], None)
                if job is None:
                    self.sources.pop()
                else:
                    self.start(job)
            else:
                for outcome in self.executor.collect():
                    self.land(outcome)
            if time.monotonic() - committed > COMMIT_SECONDS:
                self.cache.commit()
                committed = time.monotonic()
                report(self.tally)
        self.cache.commit()

    def start(self, job: Job) -> None:
        if job.problem or job.companion:
            self.record(job, {}, job.problem, job.companion)
            return
        known: list[Found] = []
        key = job.key
        for index in self.room.leg(job):
            shared = key_of(key, self.chain.steps[index].signature)
            for used in ("", "name", "provenance"):
                candidate = narrowed(shared, used, job.place)
                if (found := self.cache.finding(candidate, self.since)) is not None:
                    break
            else:
                self.send(Flight(job, known, key))
                return
            if not self.cache.published.has_blobs(blobs_of(found)):
                self.send(Flight(job, known, key, restores=True))
                return
            key = candidate
            if verdict := job.verdicts.get(index):
                found, key = judged(found, verdict, self.chain.steps[index].name), key_of(key, repr(verdict))
            known.append(found)
            if is_final(found):
                break
        self.conclude(job, known, key)

    def send(self, flight: Flight) -> None:
        job = flight.job
        if not job.alone and (twin := self.by_key.get(flight.key)):
            twin.twins.append(job)
            self.twins += 1
            return
        number = next(self.numbers)
        self.flights[number] = self.by_key[flight.key] = flight
        route = self.room.leg(job)[: len(flight.known) + 1 if flight.restores else None]
        self.executor.submit(Task(number, job.place, job.stamp, route, flight.known, job.state, job.pixels))

    def land(self, outcome: Outcome) -> None:
        if outcome.fatal:
            raise SetupError(outcome.failure)
        flight = self.flights.pop(outcome.number)
        if self.by_key.get(flight.key) is flight:
            del self.by_key[flight.key]
        job, key, named = flight.job, flight.key, False
        if outcome.blobs:
            self.cache.published.keep_blobs(outcome.blobs)
        for index, found in zip(job.route[len(flight.known) :], outcome.found, strict=False):
            key = narrowed(key_of(key, self.chain.steps[index].signature), found.get("used", ""), job.place)
            named |= "used" in found
            self.cache.keep_finding(key, found)
        if flight.restores and not outcome.failure:
            self.sources.append(iter([job]))
        else:
            job.worked = True
            self.conclude(job, flight.known + outcome.found, key, outcome.failure)
        self.twins -= len(flight.twins)
        for twin in flight.twins:
            twin.worked |= not flight.restores
            twin.alone = named or outcome.failure is not None
        if flight.twins:
            self.sources.append(iter(flight.twins))

    def conclude(self, job: Job, findings: list[Found], key: bytes, failure: str | None = None) -> None:
        """Publish the files among the findings, then store the result or start the children."""
        state, last = job.state, findings[-1] if findings else {}
        waits = not failure and findings and not is_final(last)
        waits = waits and self.room.stops(job, job.route[len(findings) - 1])
        for index, found in zip(job.route, findings, strict=False):
            if index == self.chain.record.settled:
                state = {**state, "base": state.get("marks", [])}
            state = fold(state, self.chain.steps[index].name, found)
            if waits:
                continue
            if "preview" in found:
                state["preview"] = f"previews/{key_of(job.place.id, found['preview']).hex()}.jpg"
                self.cache.published.put(self.cache.run, job.file, state["preview"], found["preview"])
            for file, digest in found.get("files", {}).items():
                relative = self.derived(job, index, file)
                self.cache.published.put(self.cache.run, job.file, relative, digest)
                state["files"] = [*state.get("files", []), relative]
            if "copies_file" in found:
                relative = self.derived(job, index, None)
                self.cache.published.put(self.cache.run, job.file, relative, job.content, job.place.path)
                state["files"] = [*state.get("files", []), relative]
        if waits:
            self.room.waiting[job.route[len(findings) - 1]].append((job, state))
        elif "parts" in last or "children" in last:
            if "parts" in last and "data" in last:
                self.tally.notes.append(f"{job.place.id}: {last['data']['left_out']}")
            self.tally.extra += len(last.get("parts") or last["children"]) - 1
            self.sources.append(self.children(job, len(findings), last, key, state))
        else:
            self.record(job, state, failure, last.get("skip"))

    def derived(self, job: Job, index: int, name: str | None) -> str:
        """Where a step's file goes. Without a name, the copy of the element's own."""
        analyser = self.chain.analysers[index]
        if name is None and job.group and job.place.id == job.file:
            return portable(f"{analyser.derived}/{job.group}/{job.file}")
        folder = job.home if analyser.files_by_parent and job.home else job.place.id
        return portable(f"{analyser.derived}/{folder}/{name or readable(job.place.path.name)}")

    def record(self, job: Job, state: State, failure: str | None, skip: str | None = None) -> None:
        status: Status = "failed" if failure else "skipped" if skip else "ok"
        result = job.result(state, status, failure or skip, self.chain.labels)
        marks = state.get("marks", []) if status == "ok" else []
        weak = [public(mark, self.chain.labels) for mark in marks if is_weak(mark)]
        base = state.get("base") if status == "ok" and state.get("base") != marks else None
        stored = Stored(result, job.place.path, job.day, weak, base, job.place.number, state.get("pixels"))
        self.cache.keep_result(job.file, job.position, stored, self.chain.labels)
        ending = status if status != "ok" else "done" if job.worked or not self.chain.count else "reused"
        self.tally.add(ending, job.place.id, failure or skip)

    def children(self, job: Job, steps_done: int, found: Found, key: bytes, state: State) -> Iterator[Job]:
        inherited: State = {"data": state.get("data", {})}
        if "files" in state:
            inherited["files"] = state["files"]
        child = replace(job, state=inherited, parent=job.place.id, route=job.route[steps_done:])
        child.home = job.home or job.place.id
        for number, (pixels, page, seconds) in enumerate(found.get("parts", [])):
            suffix = f"#{page}" if page else f"#t={seconds:.3f}" if seconds is not None else ""
            yield replace(
                child,
                place=replace(
                    job.place,
                    id=job.place.id + suffix,
                    page=page,
                    time=seconds,
                    number=number + 1 if suffix else None,
                ),
                parent=child.parent if suffix else job.parent,
                position=f"{job.position}{number:07}",
                key=key_of(key, suffix),
                content=job.content + suffix,
                pixels=pixels,
            )
        index = job.route[steps_done - 1]
        for number, (name, digest) in enumerate(found.get("children", {}).items()):
            relative = self.derived(job, index, name)
            path = self.cache.published.put(self.cache.run, job.file, relative, digest)
            yield replace(
                child,
                place=replace(
                    job.place, id=f"{job.place.id}#{name}", path=path, page=None, time=None, number=None
                ),
                home=child.home if len(found["children"]) == 1 else "",
                state=inherited | {"files": [*inherited.get("files", []), relative]},
                route=self.chain.route(index + 1),
                stamp=stamp_of(path.stat()),
                position=f"{job.position}{number:07}",
                key=key_of(key, name, digest),
                content=digest,
                pixels=0,
            )
