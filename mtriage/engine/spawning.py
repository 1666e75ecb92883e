"""Starts a worker process. It imports nothing heavy, so one can start while the main process loads."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

STARTING = -99
STARTING_ONE = threading.Lock()
THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_THREAD_LIMIT"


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


@contextmanager
def from_any_caller() -> Iterator[None]:
    """Lift two rules of multiprocessing, which workers have no need of.

    A spawned process runs the caller's script again, unless that is hidden from it. And a daemonic process,
    such as a Dask worker, may start no children, although ours end when their parent does.
    """
    process, script = multiprocessing.current_process(), sys.modules["__main__"]
    daemon, process.daemon = process.daemon, False
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"], process.daemon = script, daemon


def begin(connection: Connection, pulse: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    gc.disable()  # Importing makes many objects and no garbage.
    from mtriage.engine.pool import serve

    gc.freeze()
    gc.enable()
    serve(connection, pulse)


class Spawned:
    """`pulse` is shared with it: its task's number, its step, and a count of progress."""

    def __init__(self, threads: int) -> None:
        context = multiprocessing.get_context("spawn")
        self.pulse = context.RawArray("q", [-1, STARTING, 0])
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=begin, args=(theirs, self.pulse))
        with STARTING_ONE, thread_limit(threads), from_any_caller():
            self.process.start()
        theirs.close()

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self.connection.close()
