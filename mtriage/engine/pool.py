"""Runs tasks in worker processes, any of which may hang or die."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

import cv2

from mtriage.engine.chain import Step
from mtriage.engine.tasks import Outcome, Task
from mtriage.engine.worker import Worker

MOST_PIXELS_AT_ONCE = 600_000_000
BUNDLE_SECONDS = 0.05
"""Quick tasks travel in bundles of about this much work, or the messages would cost more than they."""
LARGEST_BUNDLE = 256
STARTING = -99
STARTING_ONE = threading.Lock()
THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_THREAD_LIMIT"


def core_count() -> int:
    """The cores that this process may use, within any container's limit."""
    return cv2.getNumberOfCPUs()


def serve(connection: Connection, steps: list[Step], threads: int, elsewhere: bool, pulse: Any) -> None:
    """A worker process. `pulse` is shared: the task's number, the step, and a count of progress."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(threads)

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    def alive(step: int) -> None:
        pulse[1] = step
        pulse[2] += 1

    threading.Thread(target=follow_parent, daemon=True).start()
    worker = Worker(steps, alive, elsewhere=elsewhere)
    while True:
        try:
            tasks = connection.recv()
        except (EOFError, OSError):
            return
        outcomes, sent = [], time.monotonic()
        for task in tasks:
            pulse[0] = task.number
            outcomes.append(worker.run(task))
            if task is tasks[-1] or time.monotonic() - sent > 4 * BUNDLE_SECONDS:
                connection.send(outcomes)
                outcomes, sent = [], time.monotonic()


@contextmanager
def thread_limit(threads: int) -> Iterator[None]:
    """Numeric libraries read these as they load, so a process must inherit them."""
    before = {name: os.environ[name] for name in THREAD_VARIABLES if name in os.environ}
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
    try:
        yield
    finally:
        for name in THREAD_VARIABLES:
            del os.environ[name]
        os.environ.update(before)


class Member:
    """One worker process, as the pool sees it."""

    def __init__(self, steps: list[Step], threads: int, elsewhere: bool) -> None:
        context = multiprocessing.get_context("spawn")
        self.pulse = context.RawArray("q", [-1, STARTING, 0])
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, steps, threads, elsewhere, self.pulse))
        with STARTING_ONE, thread_limit(threads):
            self.process.start()
        theirs.close()
        self.tasks: dict[int, Task] = {}
        self.beats, self.since, self.sent = 0, time.monotonic(), time.monotonic()
        self.bundle = 1

    def give(self, tasks: list[Task]) -> None:
        self.tasks = {task.number: task for task in tasks}
        self.since = self.sent = time.monotonic()
        self.connection.send(tasks)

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

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()


class ProcessPool:
    """A pool `elsewhere` is one of several on a cluster's machine, whose software must match ours."""

    def __init__(self, steps: list[Step], size: int, timeout: float, elsewhere: bool = False) -> None:
        self.steps, self.size, self.timeout, self.elsewhere = steps, size, timeout, elsewhere
        self.threads = 1 if elsewhere else max(1, core_count() // size)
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
                member = Member(self.steps, self.threads, self.elsewhere)
                self.members.append(member)
            tasks = [self.waiting.popleft()]
            while (
                self.waiting
                and len(tasks) < member.bundle
                and not (tasks[0].pixels or self.waiting[0].pixels)
            ):
                tasks.append(self.waiting.popleft())
            try:
                member.give(tasks)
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
                outcomes.append(
                    self.blame(member, f"no answer in {self.timeout:g} s; `timeout` in the config sets this")
                )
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

    def __init__(self, steps: list[Step]) -> None:
        self.worker = Worker(steps, lambda step: None, debug=True)
        self.waiting: list[Task] = []

    def has_room(self) -> bool:
        return not self.waiting

    def submit(self, task: Task) -> None:
        self.waiting.append(task)

    def collect(self) -> list[Outcome]:
        return [self.worker.run(self.waiting.pop(0))] if self.waiting else []

    def close(self) -> None:
        self.waiting.clear()
