"""Runs tasks on a dask.distributed cluster. On each of its workers, a pool of one does the work."""

import copyreg
import io
import pickle
import tempfile
import threading
import time
import warnings
from asyncio import CancelledError
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from mtriage.config.schema import Config
from mtriage.engine.chain import Step
from mtriage.engine.pool import ProcessPool
from mtriage.engine.tasks import Outcome, Task
from mtriage.errors import SetupError, describe
from mtriage.files import stamp_of
from mtriage.plugins.code import key_of

PATIENCE_SECONDS = 10
COUNT_SECONDS = 5
DESERTED_SECONDS = 30
"""How long a run waits after its last worker has gone. A nanny starts a new one sooner."""
MOST_SENT_BYTES = 2_000_000_000
FILES_KEPT = 4
IDLE_SECONDS = 120
"""A worker frees its models after this long without a task, in case the run was killed."""


@dataclass(frozen=True)
class Recipe:
    run: str
    steps: list[Step]
    timeout: float


class Outpost:
    """What one thread of a cluster's worker keeps for one run: its process, and the files sent to it."""

    def __init__(self, recipe: Recipe) -> None:
        self.folder = tempfile.TemporaryDirectory(prefix="mtriage-")
        self.files: list[Path] = []
        here = Path(self.folder.name)
        steps = [replace(step, remote=step.remote and step.remote.reading(here)) for step in recipe.steps]
        self.pool = ProcessPool(steps, 1, recipe.timeout, elsewhere=True)
        self.lock, self.timer, self.closed = threading.Lock(), threading.Timer(0, self.rest), False

    def localise(self, task: Task, content: bytes | None) -> Task | None:
        """The task with a path that holds its file on this machine; None if the file must be sent."""
        with suppress(OSError):
            if content is None and stamp_of(task.place.path.stat()) == task.stamp:
                return task
        copy = Path(self.folder.name, key_of(bytes(task.place.path), task.stamp).hex(), task.place.path.name)
        if content is not None and not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            self.files.append(copy)
            if len(self.files) > FILES_KEPT:
                self.files[0].unlink()
                self.files.pop(0).parent.rmdir()
        if not copy.exists():
            return None
        return replace(task, place=replace(task.place, path=copy), stamp=stamp_of(copy.stat()))

    def run(self, task: Task, content: bytes | None) -> Outcome | None:
        self.timer.cancel()
        with self.lock:
            outcomes: list[Outcome] = []
            if local := self.localise(task, content):
                self.pool.submit(local)
                while not (outcomes := self.pool.collect()) and not self.closed:
                    pass
        self.timer = threading.Timer(IDLE_SECONDS, self.rest)
        self.timer.daemon = True
        self.timer.start()
        return outcomes[0] if outcomes else None

    def rest(self) -> None:
        with self.lock:
            self.pool.close()
            self.files.clear()
            self.folder.cleanup()


OUTPOSTS: dict[tuple[str, int], Outpost] = {}


def packed(recipe: Recipe, task: Task) -> bytes:
    """A pickle for any system to load. A WindowsPath cannot be made on Linux, nor a PosixPath on Windows."""
    pickler = pickle.Pickler(stream := io.BytesIO())
    pickler.dispatch_table = {**copyreg.dispatch_table, type(Path()): lambda path: (Path, (path.as_posix(),))}
    pickler.dump((recipe, task))
    return stream.getvalue()


def work(order: bytes, content: bytes | None) -> Outcome | None:
    """Runs on a cluster's worker."""
    recipe, task = pickle.loads(order)
    key = recipe.run, threading.get_ident()
    if key not in OUTPOSTS:
        OUTPOSTS[key] = Outpost(recipe)
    return OUTPOSTS[key].run(task, content)


def leave(run: str) -> None:
    for key in [key for key in list(OUTPOSTS) if key[0] == run]:
        outpost = OUTPOSTS.pop(key)
        outpost.closed = True
        outpost.rest()


def connect(config: Config) -> Any:
    try:
        from distributed import Client, Security
    except ModuleNotFoundError as error:
        raise SetupError("--cluster needs an extra: pip install 'mtriage[cluster]'") from error
    security: Any = None
    if tls := config.tls:
        files = {"tls_ca_file": tls.ca_file, "tls_client_cert": tls.cert, "tls_client_key": tls.key}
        security = Security(
            require_encryption=True, **{name: str(path) for name, path in files.items() if path}
        )
    try:
        return Client(config.cluster, security=security, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        remedy = "check its address, and `tls` in the config"
        raise SetupError(
            f"no Dask scheduler answers at {config.cluster}; {remedy} ({describe(error)})"
        ) from error


class Cluster:
    def __init__(self, recipe: Recipe, config: Config) -> None:
        self.recipe, self.client = recipe, connect(config)
        self.flying: dict[Any, Task] = {}
        self.landed: SimpleQueue[Any] = SimpleQueue()
        self.address, self.counted, self.slots = config.cluster, 0.0, 0
        self.deserted: float | None = None
        with suppress(TimeoutError):  # They may have been started a moment ago.
            self.client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        if lacking := self.count_workers():
            self.client.close()
            raise SetupError(f"the cluster at {self.address} has no {lacking}")

    @staticmethod
    def needs_gpu(steps: list[Step]) -> bool:
        return any(step.device == "cuda" for step in steps)

    def count_workers(self) -> str | None:
        """What the cluster lacks for this run, if anything."""
        workers = self.client.scheduler_info(n_workers=-1).get("workers", {}).values()
        self.counted, self.slots = time.monotonic(), sum(worker["nthreads"] for worker in workers)
        if not workers:
            return "workers; start one"
        if self.needs_gpu(self.recipe.steps) and not any(w["resources"].get("GPU") for w in workers):
            return "worker with a GPU; start one with --resources GPU=1"
        return None

    def require_workers(self) -> None:
        """Dask would hold the tasks for ever."""
        if time.monotonic() - self.counted < COUNT_SECONDS:
            return
        if not (lacking := self.count_workers()):
            self.deserted = None
        elif self.deserted is None:
            self.deserted = self.counted
        elif self.counted - self.deserted > DESERTED_SECONDS:
            raise SetupError(
                f"the cluster at {self.address} has lost its last worker for this run: it has no {lacking}, "
                "and run again to go on from here"
            )

    def has_room(self) -> bool:
        self.require_workers()
        return len(self.flying) < 2 * max(self.slots, 1)

    def submit(self, task: Task, content: bytes | None = None) -> None:
        left = [self.recipe.steps[index] for index in task.route[len(task.known) :]]
        resources = {"GPU": 1} if self.needs_gpu(left) else None
        future = self.client.submit(work, packed(self.recipe, task), content, pure=False, resources=resources)
        self.flying[future] = task
        future.add_done_callback(self.landed.put)

    def send_file(self, task: Task) -> str | None:
        """Submit the task again with its file, or say why that cannot be done."""
        try:
            if task.place.path.stat().st_size > MOST_SENT_BYTES:
                return f"the cluster cannot see it, and the limit for sending is {MOST_SENT_BYTES:,} bytes"
            content = task.place.path.read_bytes()
            if stamp_of(task.place.path.stat()) != task.stamp:
                return "the file changed while it was being read"
        except OSError as error:
            return describe(error)
        with warnings.catch_warnings(action="ignore"):  # Of the size of the task.
            self.submit(task, content)
        return None

    def collect(self) -> list[Outcome]:
        from distributed import KilledWorker

        try:
            future = self.landed.get(timeout=0.2)
        except Empty:
            self.require_workers()
            return []
        task = self.flying.pop(future)
        try:
            outcome: Outcome | None = future.result()
        except KilledWorker:
            return [
                Outcome(task.number, failure="one worker after another was lost while it had this element")
            ]
        except (Exception, CancelledError) as error:
            return [Outcome(task.number, failure=f"the cluster failed: {describe(error)}", fatal=True)]
        if outcome is None and (problem := self.send_file(task)):
            outcome = Outcome(task.number, failure=problem)
        return [outcome] if outcome else []

    def close(self) -> None:
        with suppress(Exception):
            self.client.cancel(list(self.flying))
            self.client.run(leave, self.recipe.run, on_error="ignore")
        self.client.close()
