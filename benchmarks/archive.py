"""Times search, similar, export and the report's first screen on an archive of 10,000 results.

python -m benchmarks.archive RESULTS_FOLDER
"""

import json
import shutil
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.timing import seconds
from mtriage.archive.archive import Archive
from mtriage.archive.outputs import publish
from mtriage.model.corrections import Correction
from mtriage.model.marks import Detection
from mtriage.store.cache import Stored

COUNT = 10_000


def multiply(folder: Path) -> None:
    """Repeat the folder's results under other names."""
    with closing(Archive(folder)) as archive:
        rows = list(archive.cache.rows("result, day"))
        for number, (line, day) in enumerate(islice(cycle(rows), COUNT - len(rows))):
            result = json.loads(line)
            result["id"] = result["source"] = f"exercise{number // 50}/{number}-{result['source']}"
            result["content"] = str(number)
            archive.cache.keep_result(
                result["id"], "", Stored(result, folder / result["source"], day), archive.labels
            )
        archive.cache.commit()
        began = time.perf_counter()
        publish(archive)
        print(f"Writing the outputs: {time.perf_counter() - began:.2f} s")


def correct(folder: Path) -> None:
    """Confirm the first symbol of one overlay in five."""
    with closing(Archive(folder)) as archive:
        for result in list(archive.results())[::5]:
            kept = [
                Detection(label=one["label"], score=1, box=one["box"]) for one in result["detections"][:1]
            ]
            archive.corrections.save(result["content"], Correction(kept=kept), after=0)
        publish(archive)


def searches(folder: Path, state: str) -> None:
    for query in ("ambush and attack and not block", "support by fire"):
        taken = median(seconds("mtriage", "search", folder, query) for _ in range(5))
        print(f"search {query}, {state}: {taken:.2f} s")
    with closing(Archive(folder)) as archive:
        name = next(result["id"] for result in archive.results() if result["detections"])
    print(f"similar, {state}: {median(seconds('mtriage', 'similar', folder, name) for _ in range(5)):.2f} s")


def first_screen(report: Path) -> float:
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        began = time.perf_counter()
        page.goto(report.as_uri(), wait_until="commit")
        page.wait_for_function("() => document.querySelector('.card')")
        page.evaluate("new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))")
        return time.perf_counter() - began


def main(results: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(results, Path(scratch, "archive"))
        multiply(folder)
        searches(folder, "no corrections")
        taken = seconds("mtriage", "export", folder, "--format", "csv", "--output", folder / "all.csv")
        print(f"export csv: {taken:.2f} s")
        taken = median(first_screen(folder / "report.html") for _ in range(3))
        print(f"The report's first screen: {taken:.2f} s")
        correct(folder)
        searches(folder, "one in five corrected")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
