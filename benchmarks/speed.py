"""Times the default chain against the earlier work, interleaved, on JPEG and on PNG.

python -m benchmarks.speed IMAGES [ROUNDS]
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

from PIL import Image

from benchmarks.timing import CONFIG, seconds


def commands(source: Path, scratch: Path) -> dict[str, tuple[object, ...]]:
    ours = "mtriage", "run", CONFIG, "--source", source, "--folder"
    return {
        "Ours": (*ours, tempfile.mkdtemp(dir=scratch)),
        "Ours, fast": (*ours, tempfile.mkdtemp(dir=scratch), "--set", "yolo.effort=fast"),
        "Earlier work": ("benchmarks.rivals", source),
    }


def main(images: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        pages = [
            path for path in sorted(images.iterdir()) if path.suffix.lower() in Image.registered_extensions()
        ]
        for suffix in ("jpg", "png"):
            (scratch / suffix).mkdir()
            for number, page in enumerate(pages):
                copy = scratch / suffix / f"{number:05}.{suffix}"
                if page.suffix == copy.suffix:
                    copy.write_bytes(page.read_bytes())
                else:
                    picture = Image.open(page)
                    picture.convert("L" if picture.mode in "1L" else "RGB").save(
                        copy, quality=90, compress_level=3
                    )
        times: dict[tuple[str, str], list[float]] = defaultdict(list)
        for suffix in ("jpg", "png") * rounds:
            for line, command in commands(scratch / suffix, scratch).items():
                times[suffix, line].append(seconds(str(command[0]), *command[1:]))
    print(f"{len(pages)} pages, median of {rounds}")
    for (suffix, line), taken in times.items():
        total, ours = median(taken), median(times[suffix, "Ours"])
        each = 1000 * total / len(pages)
        print(f"{suffix}  {line:19}{total:7.1f} s{each:7.0f} ms a page{total / ours:6.2f} x ours")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 3)
