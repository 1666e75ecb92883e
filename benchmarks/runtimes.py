"""Times the default chain in process, in containers and on a Dask cluster, and compares the detections.

python -m benchmarks.runtimes IMAGES [local docker cluster]
"""

import json
import subprocess
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path

from distributed import LocalCluster


def timed(source: Path, flags: list[str]) -> tuple[float, list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "mtriage", "run", str(files("mtriage.cli") / "config.yml"), *flags]
        began = time.perf_counter()
        where = ["--source", str(source), "--folder", folder, "--set", "local.exclude=[labels, '*.yaml']"]
        subprocess.run([*command, *where], check=True, capture_output=True)
        seconds, lines = time.perf_counter() - began, Path(folder, "results.jsonl").read_bytes().splitlines()
        return seconds, [json.loads(line)["detections"] for line in lines]


def main(source: Path, places: list[str]) -> None:
    first = None
    for place in places:
        if place == "cluster":
            with LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            ) as cluster:
                seconds, found = timed(source, ["--cluster", cluster.scheduler_address])
        else:
            seconds, found = timed(source, ["--runtime", place])
        first = first or found
        print(
            f"{place}: {len(found)} overlays in {seconds:.1f} s; same detections: {found == first}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["local", "docker", "cluster"])
