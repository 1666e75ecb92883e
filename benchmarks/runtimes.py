"""Times the default chain in process, in containers and on a Dask cluster, and compares the results.

python -m benchmarks.runtimes IMAGES [local docker cluster]
"""

import json
import sys
import tempfile
from pathlib import Path

from distributed import LocalCluster

from benchmarks.timing import CONFIG, seconds

COMPARED = "detections", "marks", "placement", "summary"


def timed(source: Path, flags: list[str]) -> tuple[float, list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        where = ["--source", source, "--folder", folder, "--set", "local.exclude=[labels, '*.yaml']"]
        taken = seconds("mtriage", "run", CONFIG, *flags, *where)
        lines = Path(folder, "results.jsonl").read_bytes().splitlines()
        return taken, [[result.get(name) for name in COMPARED] for result in map(json.loads, lines)]


def main(source: Path, places: list[str]) -> None:
    first = None
    for place in places:
        if place == "cluster":
            with LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            ) as cluster:
                taken, found = timed(source, ["--cluster", cluster.scheduler_address])
        else:
            taken, found = timed(source, ["--runtime", place])
        first = first or found
        print(
            f"{place}: {len(found)} overlays in {taken:.1f} s; same results: {found == first}",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["local", "docker", "cluster"])
