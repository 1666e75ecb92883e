"""Other people's networks: timm's by name, and ONNX files."""

import os
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np
from PIL import Image, ImageOps

from mtriage.errors import SetupError, describe
from mtriage.media import ink
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.pack.inference import Network
from mtriage.pack.stacking import softmax
from mtriage.plugins.devices import require_torch_on

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
DEFAULT_SIDE = 224

Colour = tuple[float, float, float]


class Classifier(Protocol):
    names: list[str]

    def scores(self, picture: Pixels) -> Floats:
        """Probabilities of shape (classes,), for a uint8 picture of shape (h, w) or (h, w, 3)."""


def downscaled(picture: Pixels, side: int) -> Image.Image:
    """Shrink the shorter side to twice `side` pixels, so that the network's own resizing is cheap."""
    return Image.fromarray(ink.resize(picture, min(1, 2 * side / min(picture.shape[:2])))).convert("RGB")


def as_probabilities(output: Floats) -> Floats:
    """Apply softmax to an output of shape (classes,), unless the network has already done so."""
    if output.min() >= 0 and abs(output.sum() - 1) < 0.01:
        return output.clip(0, 1)
    return np.asarray(softmax(output))


class Timm:
    def __init__(self, name: str, device: str) -> None:
        os.environ.update(
            HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1", HF_HUB_VERBOSITY="error"
        )
        import timm
        import torch

        require_torch_on(device)
        torch.set_num_threads(cv2.getNumThreads())
        name = name.removeprefix("timm/")
        try:
            self.model = timm.create_model(
                f"hf-hub:{name}" if "/" in name and ":" not in name else name, True
            )
        except Exception as error:
            remedy = "check its name; its first use needs the network"
            raise SetupError(f"timm cannot load {name}: {describe(error):.200}; {remedy}") from error
        self.model, self.device = self.model.eval().to(device), device
        self.config = timm.data.resolve_model_data_config(self.model)
        self.transform = timm.data.create_transform(**self.config)
        self.names: list[str] = self.model.pretrained_cfg.get("label_names") or self.imagenet_names(timm.data)

    def imagenet_names(self, data: Any) -> list[str]:
        """The class names as Keras spells them: the first synonym of each, with underscores."""
        if not (subset := data.infer_imagenet_subset(self.model)):
            raise SetupError("the model does not record the names of its classes")
        info = data.ImageNetInfo(subset)
        return [
            info.index_to_description(at).partition(",")[0].replace(" ", "_")
            for at in range(info.num_classes())
        ]

    def scores(self, picture: Pixels) -> Floats:
        import torch

        with torch.inference_mode():
            batch = self.transform(downscaled(picture, self.config["input_size"][-1]))[None].to(self.device)
            return np.asarray(self.model(batch)[0].softmax(0).cpu().numpy())


class Exported:
    """An ONNX classifier. It is given a centre crop, in NCHW or NHWC as its input requires."""

    def __init__(
        self, path: Path, device: str, names: list[str], mean: Colour | None, std: Colour | None
    ) -> None:
        self.network = Network(path, device)
        shape, metadata = self.network.input.shape, self.network.metadata
        if len(shape) != 4 or metadata.get("task", "classify") != "classify":
            raise SetupError(f"{path.name} is not a classifier of pictures")
        self.channels_last = shape[1] not in (1, 3) and shape[3] in (1, 3)
        channels, *sides = (shape[3], *shape[1:3]) if self.channels_last else shape[1:]
        self.height, self.width = (side if isinstance(side, int) else DEFAULT_SIDE for side in sides)
        self.mode = "L" if channels == 1 else "RGB"
        default = ((0, 0, 0), (1, 1, 1)) if channels == 1 or "task" in metadata else IMAGENET
        self.mean = np.array(mean or default[0])[: len(self.mode)]
        self.std = np.array(std or default[1])[: len(self.mode)]
        self.names = names or (self.network.names if "names" in metadata else [])
        if (count := len(self.scores(np.zeros((8, 8), np.uint8)))) != len(self.names):
            raise SetupError(f"{path.name} has {count} classes, and `names` lists {len(self.names)}")

    def scores(self, picture: Pixels) -> Floats:
        size = self.width, self.height
        crop = ImageOps.fit(downscaled(picture, max(size)), size).convert(self.mode)
        pixels = (np.atleast_3d(np.asarray(crop)) / 255 - self.mean) / self.std
        pixels = pixels if self.channels_last else pixels.transpose(2, 0, 1)
        return as_probabilities(self.network(pixels[None].astype(np.float32, order="C")).ravel())
