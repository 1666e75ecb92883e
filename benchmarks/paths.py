"""Times the other ways in and out, small and large. Runs stop short of the networks, to show the rest.

python -m benchmarks.paths IMAGES
"""

import json
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from urllib.request import urlopen

import av
import numpy as np
from PIL import Image, ImageOps

from benchmarks.photos import photograph
from benchmarks.timing import CONFIG, seconds, serving
from mtriage.media.decode import read_picture


def film(path: Path, pages: list[Path]) -> None:
    """1080p at 25 frames a second, with each page held for three seconds."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=25, options={"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        for page in pages:
            shown = np.asarray(ImageOps.pad(Image.open(page).convert("L"), (1920, 1080), color=255))
            frame = av.VideoFrame.from_ndarray(shown, format="gray").reformat(format="yuv420p")
            for _ in range(75):
                frame.pts = None
                container.mux(stream.encode(frame))
        container.mux(stream.encode())


def run(root: Path, source: str, *analyse: object) -> float:
    select = {"name": "local", "config": {"source": source}}
    config = {"folder": tempfile.mkdtemp(dir=root), "select": select, "analyse": analyse}
    (root / "config.yml").write_text(json.dumps(config))
    return seconds("mtriage", "run", root / "config.yml")


def served(results: Path, page: Path) -> float:
    waits = []
    with serving(results) as address:
        for _ in range(4):
            began = time.perf_counter()
            urlopen(f"{address}/api/read", page.read_bytes()).read()
            waits.append(time.perf_counter() - began)
    return median(waits[1:])


def measure(root: Path, pages: list[Path]) -> dict[str, float]:
    for folder in ("photos", "scans"):
        (root / folder).mkdir(parents=True)
    for number, page in enumerate(pages):
        (root / f"scans/{number}{page.suffix}").write_bytes(page.read_bytes())
        Image.open(page).save(root / "book.pdf", append=number > 0, resolution=300)
        Image.fromarray(photograph(read_picture(page), Random(number))[0]).save(root / f"photos/{number}.jpg")
    film(root / "film.mp4", pages)
    results = root / "results"
    seconds(
        "mtriage", "run", CONFIG, "--source", root / "scans", "--folder", results, "--set", "yolo.effort=fast"
    )
    return {
        "Scans, threshold": run(root, "scans", "threshold"),
        "A PDF, threshold": run(root, "book.pdf", "threshold"),
        "Photos, threshold": run(root, "photos", "threshold"),
        "Video, held sheets, threshold": run(root, "film.mp4", "threshold"),
        "Video, frames, image-dedup": run(root, "film.mp4", "frames", "image-dedup"),
        "Scans, ocr of the page": run(root, "scans", {"name": "ocr", "config": {"read": "page"}}),
        "Photos, classify": run(
            root, "photos", {"name": "classify", "config": {"model": "resnet18.a1_in1k"}}
        ),
        **{
            f"export {kind}": seconds("mtriage", "export", results, "--format", kind, "--output", root / kind)
            for kind in ("pdf", "coco")
        },
        "synth": seconds("mtriage", "synth", root / "synth", "--count", len(pages)),
        "serve, one upload, fast": served(results, pages[-1]),
    }


def main(images: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            measure(Path(folder, str(count)), list(islice(cycle(sorted(images.iterdir())), count)))
            for count in (1, 20)
        )
    print(f"{'':32}1 page  20 pages")
    for name in small:
        print(f"{name:30}{small[name]:6.1f} s{large[name]:8.1f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
