"""What the benchmarks that time whole commands have in common."""

import subprocess
import sys
import time
from importlib.resources import files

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
