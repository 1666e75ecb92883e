"""A time limit for the methods of a plugin that run in the main process."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from mtriage.errors import InputError, describe

Answer = TypeVar("Answer")


def no_answer(seconds: float) -> str:
    return f"no answer in {seconds:g} s; `timeout` in the config sets this"


class Deadline:
    """Without `seconds`, calls are made directly, so that tracebacks and debuggers work."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds, self.since = seconds, time.monotonic()

    def restart(self) -> None:
        self.since = time.monotonic()

    def call(self, work: Callable[[], Answer]) -> Answer:
        """A thread cannot be killed, so one that is late is left behind, and ends with the process."""
        if self.seconds is None:
            return work()
        answer: Future[Answer] = Future()

        def attempt() -> None:
            try:
                answer.set_result(work())
            except Exception as error:
                answer.set_exception(error)
            except BaseException as error:
                answer.set_exception(InputError(describe(error)))

        self.restart()
        (thread := threading.Thread(target=attempt, daemon=True)).start()
        while thread.is_alive():
            thread.join(0.2)  # In short waits, which Ctrl-C can end on Windows too.
            if thread.is_alive() and time.monotonic() - self.since > self.seconds:
                raise InputError(no_answer(self.seconds))
        return answer.result()
