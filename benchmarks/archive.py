"""Times the outputs, the pages, search and similar on an archive of 10,000 results.

python -m benchmarks.archive RESULTS_FOLDER [COUNT]
"""

import shutil
import sys
import tempfile
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from benchmarks.timing import seconds, serving
from mtriage.archive.archive import Archive
from mtriage.archive.outputs import publish
from mtriage.model.corrections import Correction
from mtriage.model.marks import Detection
from mtriage.store.rows import Forms

PAINTED = "(done) => requestAnimationFrame(() => setTimeout(done))"
REJECT = f"""async () => {{
    const began = performance.now();
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {{key: "x", bubbles: true}}));
    await new Promise({PAINTED});
    return performance.now() - began;
}}"""


def multiply(folder: Path, count: int) -> None:
    """Repeat the folder's results under other names. Only their packed form keeps the old one."""
    copy = """
        INSERT INTO results SELECT ?2, position, run, randomblob(32), captured, ?2, ?3, pixels, number,
            picture, path, day, replace(gist, ?4, ?5), CAST(replace(card, ?4, ?5) AS BLOB), packed,
            replace(replace(result, ?4, ?5), content, ?3), weak, base
        FROM results WHERE id = ?1
    """
    with closing(Archive(folder)) as archive:
        names = [row.id for _, row in archive.rows()]
        for number, name in enumerate(islice(cycle(names), count - len(names))):
            new = f"exercise{number // 50}/{number}-{name}"
            archive.cache.connection.execute(copy, (name, new, str(number), f'"{name}"', f'"{new}"'))
        archive.cache.commit()
        for when in ("first", "again"):
            began = time.perf_counter()
            publish(archive)
            print(f"Writing the outputs, {when}: {time.perf_counter() - began:.2f} s")


def correct(folder: Path) -> None:
    """Confirm the first symbol of one overlay in five. The steps are not run again, to save time."""
    with closing(Archive(folder, [])) as archive:
        for result in islice(archive.results(), 0, None, 5):
            kept = [
                Detection(label=one["label"], score=1, box=one["box"]) for one in result["detections"][:1]
            ]
            archive.corrections.save(result["content"], Correction(kept=kept), after=0)
        for _, row in archive.rows():
            if row.correction:
                forms = archive.cache.row(row.file, row.position, ", ".join(Forms._fields))
                archive.memo.new[archive.version(row)] = Forms._make(forms or ())
        archive.memo.save()


def searches(folder: Path, state: str) -> None:
    for query in ("ambush and attack and not block", "support by fire"):
        taken = median(seconds("mtriage", "search", folder, query) for _ in range(3))
        print(f"search {query}, {state}: {taken:.2f} s")
    with closing(Archive(folder)) as archive:
        name = next(result["id"] for result in archive.results() if result["detections"])
    print(f"similar, {state}: {median(seconds('mtriage', 'similar', folder, name) for _ in range(3)):.2f} s")


def first_screen(page: Page, address: str) -> float:
    page.goto("about:blank")
    began = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.wait_for_function("() => document.querySelector('.card')")
    page.evaluate(f"new Promise({PAINTED})")
    return time.perf_counter() - began


def edit(page: Page) -> tuple[float, float]:
    """The seconds from the key that rejects a symbol until that shows, and until it is saved."""
    page.keyboard.press("n")
    time.sleep(1)
    page.keyboard.press("ArrowDown")
    with page.expect_response("**/api/edit*") as answer:
        shown = page.evaluate(REJECT)
    answer.value.finished()
    return shown / 1000, answer.value.request.timing["responseEnd"] / 1000


def pages(folder: Path) -> None:
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, report = browser.new_page(viewport={"width": 1366, "height": 768}), folder / "report.html"
        taken = median(first_screen(page, report.as_uri()) for _ in range(3))
        print(f"The report's first screen: {taken:.2f} s")
        page.goto("about:blank")
        with serving(folder) as address:
            print(f"Review's first screen: {median(first_screen(page, address) for _ in range(3)):.2f} s")
            shown, saved = (median(times) for times in zip(*(edit(page) for _ in range(9)), strict=True))
            print(f"An edit shows in {1000 * shown:.0f} ms, and is saved in {1000 * saved:.0f} ms")


def main(results: Path, count: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(results, Path(scratch, "archive"))
        multiply(folder, count)
        pages(folder)
        searches(folder, "no corrections")
        correct(folder)
        searches(folder, "one in five corrected")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10_000)
