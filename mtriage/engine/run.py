"""One run of a workflow: the lock on its folder, its passes over the source, and its outputs."""

import errno
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

from filelock import FileLock, Timeout

from mtriage.archive.archive import Archive
from mtriage.archive.outputs import RETRY_SECONDS, publish
from mtriage.config.workflow import Workflow
from mtriage.engine.chain import Chain
from mtriage.engine.changes import Tracker
from mtriage.engine.claim import claim
from mtriage.engine.intake import Intake
from mtriage.engine.pool import InProcess, ProcessPool, core_count
from mtriage.engine.scheduler import Scheduler, Tally
from mtriage.engine.spawning import Spawned
from mtriage.engine.tasks import Executor
from mtriage.errors import SetupError, SourceError, StoreError, describe
from mtriage.model.layout import PRIVATE_FOLDER
from mtriage.store.cache import CACHE, Cache

POLL_SECONDS = 0.5
MOST_GPU_WORKERS = 4
"""Each holds its own copy of the models on the GPU."""


@dataclass
class Settings:
    """How to run. None of it changes a result."""

    workers: int | None = None
    force: bool = False
    debug: bool = False
    spare: Spawned | None = None
    replace: bool = False
    """Whether the run may remove results that were made from another source."""


@contextmanager
def locked(workflow: Workflow) -> Iterator[None]:
    try:
        (workflow.folder / PRIVATE_FOLDER).mkdir(parents=True, exist_ok=True)
        lock = FileLock(workflow.folder / PRIVATE_FOLDER / "lock").acquire(timeout=0)
    except Timeout as error:
        raise SetupError(
            f"another run is using {workflow.folder}; wait for it, or choose another folder"
        ) from error
    except OSError as error:
        raise SetupError(f"the results folder cannot be written: {describe(error)}") from error
    with lock:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if isinstance(error, sqlite3.DatabaseError) and error.sqlite_errorname in (
                "SQLITE_NOTADB",
                "SQLITE_CORRUPT",
            ):
                raise SetupError(
                    f"a database in {workflow.folder} is damaged; if it is {CACHE}, delete it and run again"
                ) from error
            full = isinstance(error, OSError) and error.errno == errno.ENOSPC
            cause = (
                "the disk is full"
                if full
                else str(error)
                if isinstance(error, sqlite3.Error)
                else describe(error)
            )
            raise StoreError(
                f"cannot write to {workflow.folder}: {cause}. Run again to go on from here."
            ) from error


class Run:
    """Enter it, then make one pass, or watch."""

    def __init__(self, workflow: Workflow, settings: Settings) -> None:
        workers = settings.workers or (None if workflow.config.in_parallel else 1)
        self.workflow = workflow
        self.settings = replace(settings, workers=workers, debug=settings.debug or workflow.config.dev)
        self.notes: list[str] = []
        self.retry_at: float | None = None
        """When to write the outputs again, because another program held one."""

    def executor(self, chain: Chain) -> Executor:
        config = self.workflow.config
        if self.settings.debug:
            return InProcess(chain.steps)
        if config.cluster:
            from mtriage.engine.cluster import Cluster, Recipe

            return Cluster(Recipe(self.workflow.run, chain.steps, config.timeout), config)
        on_gpu = any(step.device == "cuda" for step in chain.steps)
        size = self.settings.workers or (min(core_count(), MOST_GPU_WORKERS) if on_gpu else None)
        return ProcessPool(chain.steps, size, config.timeout, spare=self.settings.spare)

    @contextmanager
    def opened(self) -> Iterator["Run"]:
        workflow, settings = self.workflow, self.settings
        with closing(workflow), locked(workflow), ExitStack() as stack:
            workflow.enter_containers()
            chain = Chain(workflow.analysers)
            executor = stack.enter_context(closing(self.executor(chain)))
            self.cache = stack.enter_context(closing(Cache(workflow.folder)))
            self.intake = stack.enter_context(closing(Intake(workflow, chain, self.cache)))
            since = self.cache.latest_run() + 1 if settings.force else 0
            self.scheduler = Scheduler(
                chain, self.cache, executor, since, settings.debug, workflow.config.timeout
            )
            self.tracker: Tracker | None = None
            try:
                yield self
            except KeyboardInterrupt:
                self.cache.commit()
                raise

    def begin(self) -> None:
        chain = self.scheduler.chain.record.model_dump(mode="json", exclude_defaults=True)
        self.cache.begin(self.workflow.resolved() | {"chain": chain})
        self.cache.commit()

    def once(self, report: Callable[[Tally], None]) -> Tally | None:
        """One pass over the source. None if it is not the first, and nothing has changed."""
        if self.tracker is None:
            claim(self.workflow, self.cache, self.intake.originals, self.settings.replace)
            self.tracker = Tracker(self.workflow, self.cache, self.settings.replace)
            self.begin()
        tally = self.scheduler.tally = Tally()
        self.scheduler.run(self.intake.jobs(), report)
        if self.intake.touched is not None and not self.intake.touched:
            self.notes = self.workflow.selector.notes()
            if self.retry_at and time.monotonic() > self.retry_at:
                self.publish()
            return None
        self.tracker.keep_out_of_reach(self.intake.touched)
        self.cache.commit()
        with closing(Archive(self.workflow.folder, self.workflow.analysers)) as archive:
            self.cache.sweep(self.workflow.selector.name, self.intake.touched, archive.is_spared)
        self.cache.keep_stages(self.workflow.stages())
        self.cache.commit()
        tally.changes = self.tracker.end()
        tally.problems = self.publish()
        if self.intake.kept:
            self.workflow.selector.stored(self.intake.kept)
        self.intake.settle()
        self.notes = self.workflow.selector.notes()
        self.begin()
        return tally

    def publish(self) -> list[str]:
        with closing(Archive(self.workflow.folder, self.workflow.analysers)) as archive:
            problems, held = publish(archive, self.settings.debug)
        self.retry_at = time.monotonic() + RETRY_SECONDS if held else None
        return problems

    def watch(self) -> Iterator[tuple[Tally | None, list[str]]]:
        """Passes without end, each with its tally if it changed anything, and with the selector's notes."""
        while True:
            began = time.monotonic()
            try:
                tally = self.once(lambda tally: None)
            except SourceError as error:  # A share that is down, or a card that is out.
                yield None, [f"{error}; waiting for it"]
            else:
                yield tally, self.notes
                began = time.monotonic() if tally else began
            time.sleep(max(POLL_SECONDS, time.monotonic() - began))
