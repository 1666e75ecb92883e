"""Runs tasks in worker processes, any of which may hang or die."""

import gc
import time
from collections import deque
from importlib import import_module
from itertools import takewhile
from multiprocessing.connection import Connection, wait
from typing import Any

import cv2

from mtriage.engine.chain import Step
from mtriage.engine.spawning import STARTING, Spawned
from mtriage.engine.tasks import Outcome, Task
from mtriage.engine.worker import Worker
from mtriage.plugins.deadline import no_answer

MOST_PIXELS_AT_ONCE = 600_000_000
BUNDLE_SECONDS = 0.05
"""Quick tasks travel in bundles of about this much work, or the messages would cost more than they."""
LARGEST_BUNDLE = 256
SLOW_IMPORTS = "scipy.sparse", "scipy.linalg", "scipy.special", "scipy.spatial", "skimage.morphology"
"""What `mtriage.media.segments` loads on first use. A worker that has no task yet loads it meanwhile."""
YOUNG_OBJECTS = 50_000
"""Python's own threshold for collecting garbage is 700, and a page's strokes are thousands of small lists."""


def core_count() -> int:
    """The cores that this process may use, within any container's limit."""
    return cv2.getNumberOfCPUs()


def serve(connection: Connection, pulse: Any) -> None:
    """A worker process."""

    def alive(step: int) -> None:
        pulse[1] = step
        pulse[2] += 1

    gc.set_threshold(YOUNG_OBJECTS)
    for module in takewhile(lambda _: not connection.poll(), SLOW_IMPORTS):
        import_module(module)
    worker = None
    while True:
        try:
            recipe, threads, tasks = connection.recv()
        except (EOFError, OSError):
            return
        worker = worker or Worker(recipe[0], alive, elsewhere=recipe[1])
        cv2.setNumThreads(threads)
        outcomes, sent = [], time.monotonic()
        for task in tasks:
            pulse[0] = task.number
            outcomes.append(worker.run(task))
            if task is tasks[-1] or time.monotonic() - sent > 4 * BUNDLE_SECONDS:
                connection.send(outcomes)
                outcomes, sent = [], time.monotonic()


class Member:
    """One worker process, as the pool sees it."""

    def __init__(self, spawned: Spawned, steps: list[Step], elsewhere: bool) -> None:
        self.pulse, self.connection, self.process = spawned.pulse, spawned.connection, spawned.process
        self.stop = spawned.close
        self.recipe: tuple[list[Step], bool] | None = steps, elsewhere
        self.tasks: dict[int, Task] = {}
        self.beats, self.since, self.sent = 0, time.monotonic(), time.monotonic()
        self.bundle = 1

    def give(self, tasks: list[Task], threads: int) -> None:
        self.tasks = {task.number: task for task in tasks}
        self.since = self.sent = time.monotonic()
        self.connection.send((self.recipe, threads, tasks))
        self.recipe = None

    def take(self) -> list[Outcome]:
        outcomes: list[Outcome] = self.connection.recv()
        for outcome in outcomes:
            del self.tasks[outcome.number]
        each = (time.monotonic() - self.sent) / len(outcomes)
        self.bundle = max(1, min(int(BUNDLE_SECONDS / (each + 1e-6)), 4 * self.bundle, LARGEST_BUNDLE))
        return outcomes

    def silence(self) -> float:
        """Seconds since it last made progress. Starting up is given a minute of grace."""
        if self.pulse[2] != self.beats:
            self.beats, self.since = self.pulse[2], time.monotonic()
        return time.monotonic() - self.since - (60 if self.pulse[1] == STARTING else 0)


class ProcessPool:
    """A pool `elsewhere` is one of several on a cluster's machine, whose software must match ours.

    Without a `size` it has a worker for each core, and a task that is alone gets all the cores.
    `spare` is a process with one thread that has had a head start.
    """

    def __init__(
        self,
        steps: list[Step],
        size: int | None,
        timeout: float,
        elsewhere: bool = False,
        spare: Spawned | None = None,
    ) -> None:
        self.steps, self.size, self.timeout, self.elsewhere = steps, size or core_count(), timeout, elsewhere
        self.threads = 1 if elsewhere else max(1, core_count() // self.size)
        # A container keeps the threads that it began with.
        self.threads_alone = self.threads if size or any(step.remote for step in steps) else core_count()
        self.spare = spare if self.threads == 1 else None
        self.members: list[Member] = []
        self.waiting: deque[Task] = deque()

    def has_room(self) -> bool:
        return len(self.waiting) < self.size * max((member.bundle for member in self.members), default=1)

    def submit(self, task: Task) -> None:
        self.waiting.append(task)

    def dispatch(self) -> None:
        while self.waiting:
            running = sum(task.pixels for member in self.members for task in member.tasks.values())
            if running and running + self.waiting[0].pixels > MOST_PIXELS_AT_ONCE:
                return
            member = next((member for member in self.members if not member.tasks), None)
            if member is None:
                if len(self.members) == self.size:
                    return
                member = Member(self.spare or Spawned(self.threads), self.steps, self.elsewhere)
                self.spare = None
                self.members.append(member)
            tasks = [self.waiting.popleft()]
            while (
                self.waiting
                and len(tasks) < member.bundle
                and not (tasks[0].pixels or self.waiting[0].pixels)
            ):
                tasks.append(self.waiting.popleft())
            alone = len(tasks) == 1 and not (self.waiting or any(m.tasks for m in self.members))
            try:
                member.give(tasks, self.threads_alone if alone else self.threads)
            except OSError:  # It died while idle, through no fault of these tasks.
                self.retire(member)

    def retire(self, member: Member) -> None:
        member.stop()
        self.members.remove(member)
        self.waiting.extendleft(reversed(member.tasks.values()))

    def blame(self, member: Member, what: str) -> Outcome:
        """Fail the task that the worker was on. Its other tasks wait for another worker."""
        number, step, _ = member.pulse
        task = member.tasks.pop(number if number in member.tasks else next(iter(member.tasks)))
        self.retire(member)
        if step == STARTING:
            return Outcome(task.number, failure=f"a worker could not start: {what}", fatal=True)
        return Outcome(task.number, failure=f"{self.steps[step].name}: {what}")

    def collect(self) -> list[Outcome]:
        self.dispatch()
        busy = [member for member in self.members if member.tasks]
        ready = wait([member.connection for member in busy], timeout=0.2) if busy else []
        outcomes = []
        for member in busy:
            if member.connection in ready:
                try:
                    outcomes += member.take()
                except (EOFError, OSError):
                    member.process.join(1)
                    outcomes.append(self.blame(member, cause_of_death(member.process.exitcode or 0)))
            elif member.silence() > self.timeout:
                outcomes.append(self.blame(member, no_answer(self.timeout)))
        self.dispatch()
        return outcomes

    def close(self) -> None:
        while self.members:
            self.members.pop().stop()


def cause_of_death(code: int) -> str:
    if code >= 0:
        return f"the worker died with exit status {code}"
    return f"the worker was killed by signal {-code}" + (", as when memory runs out" if code == -9 else "")


class InProcess:
    """Runs each task at once in this process, so that tracebacks and debuggers work."""

    def __init__(self, steps: list[Step], debug: bool = True) -> None:
        self.worker = Worker(steps, lambda step: None, debug)
        self.waiting: list[Task] = []

    def has_room(self) -> bool:
        return not self.waiting

    def submit(self, task: Task) -> None:
        self.waiting.append(task)

    def collect(self) -> list[Outcome]:
        return [self.worker.run(self.waiting.pop(0))] if self.waiting else []

    def close(self) -> None:
        self.waiting.clear()
