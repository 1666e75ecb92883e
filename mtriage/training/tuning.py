"""Searches the hyperparameters of a user's own ultralytics detector, with ultralytics' tuner."""

import shutil
from pathlib import Path

import reportlab
import yaml

from mtriage.datasets.yolo import read_split
from mtriage.errors import SetupError, describe
from mtriage.pack.ultralytics import import_ultralytics


def tune(data: Path, model: str, output: Path, iterations: int, settings: dict[str, object]) -> Path:
    """The best weights. A search that was stopped goes on where it was."""
    ultralytics = import_ultralytics()
    if not data.is_file():
        raise SetupError(f"{data} is not a YOLO data.yaml")
    for split in ("train", "val"):
        read_split(data, split)
    if "download" in yaml.safe_load(data.read_bytes()):
        raise SetupError(f"{data} has a `download` entry, which ultralytics would run; take it out")
    if not model.endswith(".yaml") and not Path(model).is_file():
        raise SetupError(f"{model} does not exist; name a .pt file, or a layout such as yolo11n.yaml")
    for font in ("Arial.ttf", "Arial.Unicode.ttf"):  # It would download these.
        shutil.copy(
            Path(reportlab.__file__).with_name("fonts") / "Vera.ttf", ultralytics.utils.USER_CONFIG_DIR / font
        )
    output = output.resolve()
    try:
        detector = ultralytics.YOLO(model)
    except Exception as error:
        raise SetupError(f"{model} cannot be loaded: {describe(error)}") from error
    # The check of mixed precision downloads a model.
    fixed = {"amp": False, "plots": False, "resume": True, "project": str(output.parent), "name": output.name}
    detector.tune(data=str(data.resolve()), iterations=iterations, optimizer="AdamW", **fixed | settings)
    if not (best := output / "weights" / "best.pt").exists():
        raise SetupError(f"no trial ended well; {output / 'tune_results.ndjson'} lists them")
    return best
