"""The framework's own cost: starting, many small files, and one more file in a watched archive.

python -m benchmarks.overhead OVERLAY

Name an overlay without grid marks. Each of the 10,000 copies of any other is placed and summarised anew.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from PIL import Image

from benchmarks.timing import CONFIG, seconds

A3 = 4961, 3508
TRIVIAL = """
from mtriage import Analyser, Findings

class Size(Analyser):
    name, needs = "size", ()

    def analyse(self, element):
        return Findings(data={"bytes": element.path.stat().st_size})
"""


def start(*arguments: object) -> psutil.Popen:
    return psutil.Popen(
        [sys.executable, "-m", "mtriage", "run", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def measured(*arguments: object) -> tuple[float, float, float]:
    """A run's seconds, and the peak megabytes of its main process and of a worker."""
    began, process, peaks = time.perf_counter(), start(*arguments), [0.0, 0.0]
    while process.poll() is None:
        try:
            for one in (process, *process.children()):
                peaks[one is not process] = max(peaks[one is not process], one.memory_info().rss / 1e6)
        except psutil.Error:
            continue
        time.sleep(0.03)
    assert not process.returncode
    return time.perf_counter() - began, peaks[0], peaks[1]


def small_files(root: Path, count: int) -> None:
    for number in range(count):
        (folder := root / "in" / str(number // 1000)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(str(number))
    (root / "size.py").write_text(TRIVIAL)
    (root / "config.yml").write_text(
        "{folder: out, select: {name: local, config: {source: in}}, analyse: size.py}"
    )
    for what in ("first run", "rerun"):
        taken, main, _ = measured(root / "config.yml")
        print(f"{count:,} files, {what}: {taken:.1f} s, {1000 * taken / count:.2f} ms each, {main:.0f} MB")


def watched(root: Path, overlay: Path, count: int = 10_000) -> None:
    """The archive is links to one overlay, which is read once. Each new scan differs in a trailing byte."""
    (source := root / "in").mkdir(parents=True)
    first = shutil.copy(overlay, source / "first")
    for number in range(count - 1):
        (source / f"{number}{overlay.suffix}").hardlink_to(first)
    process = start(CONFIG, "--source", source, "--folder", root / "out", "--watch")
    passes = (line for line in process.stdout if b" done, " in line)
    try:
        next(passes)
        waits = []
        for number in range(5):
            time.sleep(1 + number / 5)
            (root / "scan").write_bytes(overlay.read_bytes() + bytes([number]))
            (root / "scan").rename(source / f"new{number}{overlay.suffix}")
            began = time.perf_counter()
            next(passes)
            waits.append(time.perf_counter() - began)
    finally:
        process.terminate()
        process.wait()
    print(f"One more scan in a watched archive of {count:,}: {median(waits):.1f} s")


def main(overlay: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        print(f"--help: {median(seconds('mtriage', '--help') for _ in range(5)):.2f} s")
        for effort in ("normal", "fast"):
            command = "run", CONFIG, "--source", overlay, "--set", f"yolo.effort={effort}"
            taken = median(seconds("mtriage", *command, "--folder", root / f"{effort}{n}") for n in range(5))
            print(f"One overlay from a cold start, {effort}: {taken:.1f} s")
        Image.open(overlay).convert("RGB").resize(A3).save(root / "a3.png", compress_level=1)
        _, _, worker = measured(CONFIG, "--source", root / "a3.png", "--folder", root / "a3")
        print(f"A worker on an A3 scan in colour, at 300 dpi: {worker:.0f} MB")
        for count in (10_000, 100_000):
            small_files(root / str(count), count)
        watched(root / "watched", overlay)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
