"""Kills a run at random moments, and compares what it ends with to an undisturbed run.

python -m benchmarks.soak [KILLS [SEED]]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from PIL import Image

from benchmarks.timing import seconds
from mtriage.pack.pack import Pack
from mtriage.synth.dataset import draw_page

CONFIG = """
folder: results
select: {name: camera, config: {source: card}}
analyse: [threshold, {name: image-dedup, config: {format: png}},
          yolo, ocr, marks, link, place, plan-summary, flatten]
"""


def prepare(root: Path) -> None:
    """Plans with repeats among them, and a document of several pages."""
    (root / "card/day").mkdir(parents=True)
    catalogue, pages = Pack().catalogue, []
    for random in map(Random, range(12)):
        sheet = draw_page(catalogue, random, random.choices(catalogue.labels, k=4))
        pages.append(Image.fromarray(255 - sheet.ink))
    for number, page in enumerate(pages[:8] + pages[:3]):
        page.save(root / f"card/day/{number}.png", dpi=(100 + number,) * 2)
    pages[8].save(root / "card/book.tif", save_all=True, append_images=pages[9:])
    (root / "config.yml").write_text(CONFIG)


def outputs(folder: Path) -> dict[Path, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file() and ".sqlite" not in path.name)
    return {path.relative_to(folder): path.read_bytes() for path in files if ".mtriage" not in path.parts}


def soak(root: Path, kills: int, seed: int) -> tuple[int, list[Path]]:
    """How many runs came to their end, and the files in which any differed. Each end starts a new folder."""
    prepare(root)
    length = seconds("mtriage", "run", root / "config.yml")
    expected, random, ends, differing = outputs(root / "results"), Random(seed), 0, []
    while kills:
        shutil.rmtree(root / "results")
        while True:
            command = [sys.executable, "-m", "mtriage", "run", str(root / "config.yml")]
            try:  # A timeout kills the process with no warning.
                subprocess.run(
                    command,
                    capture_output=True,
                    check=True,
                    timeout=random.uniform(0.1, 0.9) * length if kills else None,
                )
                break
            except subprocess.TimeoutExpired:
                kills -= 1
        found, ends = outputs(root / "results"), ends + 1
        differing += [path for path in found | expected if found.get(path) != expected.get(path)]
    return ends, differing


if __name__ == "__main__":
    count, seed = int(sys.argv[1]) if sys.argv[1:] else 25, int(sys.argv[2]) if sys.argv[2:] else 0
    with tempfile.TemporaryDirectory() as folder:
        ends, differing = soak(Path(folder), count, seed)
    print(f"{count} kills over {ends} whole runs; files that differ: {len(differing)}", *differing[:10])
    sys.exit(bool(differing))
