"""Reads an A0 sheet at 600 dpi in several formats, and gives the peak memory of all processes together.

python -m benchmarks.huge
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from PIL import Image

from mtriage.cli.starter import write_starter

A0 = 28_087, 19_866
FORMS: dict[str, tuple[str, dict[str, Any]]] = {
    "bilevel.tif": ("1", {"compression": "group4"}),
    "colour.jpg": ("RGB", {}),
    "colour.png": ("RGB", {"compress_level": 1}),
    "scan.pdf": ("L", {"resolution": 600}),
}


def peak_of(command: list[str]) -> int:
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
            )
        time.sleep(0.05)
    assert process.returncode == 0
    return peak


def main() -> None:
    Image.MAX_IMAGE_PIXELS = None
    with tempfile.TemporaryDirectory() as scratch:
        write_starter(folder := Path(scratch))
        sheet = Image.open(folder / "samples/defence.png").resize(A0, Image.Resampling.NEAREST)
        for name, (mode, options) in FORMS.items():
            sheet.convert(mode, dither=Image.Dither.NONE).save(folder / name, **options)
            began = time.perf_counter()
            peak = peak_of(
                [
                    sys.executable,
                    "-m",
                    "mtriage",
                    "run",
                    str(folder / "config.yml"),
                    "--source",
                    str(folder / name),
                ]
            )
            found = (folder / "results/results.jsonl").read_text().count('"label"')
            print(
                f"{name}: {peak / 1e9:.2f} GB, {time.perf_counter() - began:.0f} s, {found} symbols",
                flush=True,
            )


if __name__ == "__main__":
    main()
