"""What `mtriage doctor` checks."""

import platform
import shutil
from importlib import import_module
from importlib.util import find_spec

from mtriage.cli.console import table
from mtriage.errors import SetupError, describe

EXTRAS = {
    "cluster": ("distributed", "--cluster"),
    "heic": ("pillow_heif", "HEIC photos"),
    "raw": ("rawpy", "camera RAW files"),
    "web": ("yt_dlp", "the selector url"),
    "train": ("ultralytics", "training and .pt models"),
}
LOW_DISK = 10**9

Row = tuple[str, str, str]


def check_pack() -> Row:
    import numpy as np

    from mtriage.engine.pool import core_count
    from mtriage.pack.pack import Pack
    from mtriage.pack.reading import read_page

    try:
        import_module("mtriage.pack.inference")
    except SetupError as error:  # It names a remedy of its own.
        return "broken", "Model pack", str(error)
    pack = Pack()
    pack.load()
    read_page(np.pad(np.full((4, 80), 255, np.uint8), 40), pack)
    return (
        "ok",
        "Model pack",
        f"{len(pack.catalogue.labels)} symbols; its networks run, on {core_count()} cores",
    )


def check_tesseract() -> Row:
    from mtriage.media import tesseract

    if found := tesseract.version():
        return "ok", "Tesseract", found
    return "optional", "Tesseract", f"missing, so the glyph reader reads letters alone; {tesseract.REMEDY}"


def check_docker() -> Row:
    from mtriage.containers.engine import client, require_posix_host

    try:
        require_posix_host()
    except SetupError as error:
        return "optional", "Docker", str(error)
    try:
        return "ok", "Docker", client().version()["Version"]
    except SetupError:
        return "optional", "Docker", "for --runtime docker: start Docker, or set DOCKER_HOST"


def check_gpu() -> Row:
    from mtriage.plugins.devices import has_cuda, require_torch_on

    if not has_cuda():
        return "optional", "GPU", "for --gpu: an NVIDIA card and driver"
    if not find_spec("torch"):
        return "optional", "GPU", "a CUDA device; for --gpu: pip install 'mtriage[train]'"
    try:
        require_torch_on("cuda")
    except SetupError as error:
        return "optional", "GPU", f"for --gpu: {error}"
    return "ok", "GPU", "a CUDA device, which PyTorch can use"


def examine() -> int:
    from mtriage.plugins.registry import Registry

    registry = Registry()
    rows: list[Row] = [
        ("ok", "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}")
    ]
    rows += [
        ("broken", "Plugin", f"{problem}; reinstall or remove it") for problem in registry.broken.values()
    ]
    rows.append(("ok", "Plugins", ", ".join(sorted(plugin.name for plugin in registry.plugins))))
    for subject, check in (
        ("Model pack", check_pack),
        ("Tesseract", check_tesseract),
        ("Docker", check_docker),
        ("GPU", check_gpu),
    ):
        try:
            rows.append(check())
        except (Exception, SystemExit) as error:
            rows.append(("broken", subject, f"{describe(error)}; reinstall it"))
    for extra, (module, purpose) in EXTRAS.items():
        remedy = f"for {purpose}: pip install 'mtriage[{extra}]'"
        rows.append(
            ("ok", f"Extra {extra}", purpose) if find_spec(module) else ("optional", f"Extra {extra}", remedy)
        )
    free = shutil.disk_usage(".").free
    rows.append(
        (
            "ok" if free > LOW_DISK else "low",
            "Disk",
            f"{free / 1e9:.1f} GB free here; a result takes about 0.3 MB",
        )
    )
    table(("State", "Part", "Detail"), rows)
    return 2 if any(state == "broken" for state, _, _ in rows) else 0
