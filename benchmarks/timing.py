"""What the benchmarks that time whole commands have in common."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

CONFIG = str(files("mtriage.cli") / "config.yml")
"""The default chain."""


def seconds(module: str, *arguments: object) -> float:
    """Of a Python module as a command, from the start of its process."""
    began = time.perf_counter()
    command = [sys.executable, "-m", module, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
    return time.perf_counter() - began


@contextmanager
def serving(results: Path) -> Iterator[str]:
    """The address of `mtriage serve` on a results folder."""
    command = [sys.executable, "-u", "-m", "mtriage", "serve", str(results), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://[\d.:]+", line)))
        finally:
            server.terminate()
