"""Kills a run at random moments, and compares what it ends with to an undisturbed run.

python -m benchmarks.soak [KILLS [SEED]]
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from benchmarks.timing import seconds

CONFIG = """
folder: results
select: {name: camera, config: {source: card}}
analyse: [threshold, {name: image-dedup, config: {format: png}}, darkest.py, plan-summary, flatten]
"""
DARKEST = """
from mtriage import Analyser, Detection, Findings

class Darkest(Analyser):
    name, gives = "darkest", ("detections",)

    def analyse(self, element):
        row = int(element.image.mean(axis=1).argmin())
        found = Detection(label="line", score=0.9, box=(0, row, element.width, row + 1))
        return Findings(detections=[found], files={"row.bin": element.image[row].tobytes()})
"""


def prepare(root: Path) -> None:
    """Pictures with repeats among them, and documents of several pages."""
    (root / "card/day").mkdir(parents=True)
    cells = (np.random.default_rng(number % 50).random((12, 16)) > 0.8 for number in range(150))
    pages = [Image.fromarray(~one).resize((800, 600)) for one in cells]
    for number, page in enumerate(pages[:90]):
        page.save(root / f"card/day/{number}.png", dpi=(100 + number,) * 2)
    for number in range(90, 150, 10):
        pages[number].save(
            root / f"card/{number}.tif", save_all=True, append_images=pages[number + 1 : number + 10]
        )
    (root / "config.yml").write_text(CONFIG)
    (root / "darkest.py").write_text(DARKEST)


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
    count, seed = int(sys.argv[1]) if sys.argv[1:] else 100, int(sys.argv[2]) if sys.argv[2:] else 0
    with tempfile.TemporaryDirectory() as folder:
        ends, differing = soak(Path(folder), count, seed)
    print(f"{count} kills over {ends} whole runs; files that differ: {len(differing)}", *differing[:10])
    sys.exit(bool(differing))
