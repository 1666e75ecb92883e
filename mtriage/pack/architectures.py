"""A pack's convolutional networks in PyTorch, for training and for CUDA, and the loading of their weights."""

import copy
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import onnx
import timm
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from mtriage.errors import SetupError
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.ultralytics import import_ultralytics
from mtriage.pack.views import CROP_SIDE

PRETRAINED_TRUNK = "resnet18.a1_in1k"


def residual(channels: int, repeats: int) -> list[Any]:
    return [-1, repeats, "Bottleneck", [channels, True, 1, [3, 3], 1.0]]


def halve(channels: int) -> list[Any]:
    return [-1, 1, "Conv", [channels, 3, 2]]


DOUBLE = [-1, 1, "nn.Upsample", [None, 2, "nearest"]]
# Plain 3x3 convolutions and ReLU: on a CPU they do twice the arithmetic a second that depthwise
# ones and SiLU do. One output grid is enough, because a page is read at several scales.
DETECTOR = [
    [-1, 1, "TorchVision", [256, "resnet18", None, True, 3, True]],
    *(
        [0, 1, "Index", [128, 6]],
        [0, 1, "Index", [256, 7]],
        [-1, 1, "Conv", [128, 1]],
        halve(128),
        residual(128, 1),
    ),
    *(DOUBLE, [[-1, 3], 1, "Concat", [1]], [-1, 1, "Conv", [128, 1]], [-1, 1, "Conv", [128, 3]]),
    *(DOUBLE, [[-1, 1], 1, "Concat", [1]], [-1, 1, "Conv", [64, 1]]),
]
GLYPH_READER = [halve(16), halve(32), residual(32, 1), halve(64), residual(64, 2)]


def yolo(layers: list[Any], names: list[str], channels: int = 1) -> Any:
    import_ultralytics()
    from ultralytics.nn.tasks import DetectionModel

    head = [[[-1], 1, "Detect", ["nc"]]]
    layout = {"nc": len(names), "activation": "torch.nn.ReLU(inplace=True)", "backbone": layers, "head": head}
    model: Any = DetectionModel(copy.deepcopy(layout), ch=channels, verbose=False)
    model.names = dict(enumerate(names))
    model.args = SimpleNamespace(box=5.0, cls=1.0, dfl=1.0)
    for module in model.modules():
        if hasattr(module, "add") and module.add:  # Each residual block starts near the identity.
            nn.init.constant_(module.cv2.bn.weight, 0.2)
    return model


def convolution(channels: int, stride: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, channels, 3, stride, 1, bias=False),
        nn.BatchNorm2d(channels),
        nn.ReLU(inplace=True),
    )


class Classifier(nn.Module):
    """Takes crops of shape (n, 1, CROP_SIDE, CROP_SIDE).

    For each it gives a logit for every label and for clutter, 4 box edges, a heading vector, and a logit
    that it is dashed.
    """

    def __init__(self, labels: int, pretrained: bool) -> None:
        super().__init__()
        resnet: Any = timm.create_model(PRETRAINED_TRUNK, pretrained=pretrained, in_chans=1)
        stem = resnet.conv1, resnet.bn1, resnet.maxpool, resnet.act1
        self.trunk = nn.Sequential(*stem, resnet.layer1, resnet.layer2, resnet.layer3)
        for early in (*stem, resnet.layer1[0]):  # Edges are edges, and these layers cost a third of a step.
            early.requires_grad_(False)
        self.whole = nn.Sequential(convolution(256, 2), convolution(256, 1))
        self.layout = nn.Sequential(
            nn.Conv2d(256, 256, CROP_SIDE // 32, bias=False), nn.BatchNorm2d(256), nn.ReLU(inplace=True)
        )
        self.out = nn.Linear(3 * 256, labels + 8)
        nn.init.zeros_(self.out.weight)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        parts = self.trunk(crops)
        whole = self.whole(parts)
        features = [level.mean(dim=(2, 3)) for level in (parts, whole, self.layout(whole))]
        return tuple(self.out(torch.cat(features, dim=1)).split([self.out.out_features - 7, 4, 2, 1], dim=1))


def detector(families: list[str], classifier: Classifier) -> Any:
    """A YOLO head on the classifier's trunk, which learns several times as fast as one from nothing."""
    model = yolo(DETECTOR, families, channels=3)
    model.model[0].m = classifier.trunk
    classifier.trunk[4].requires_grad_(False)
    return model


def stored_weights(path: Path) -> dict[str, torch.Tensor]:
    exported = onnx.load(path).graph
    stored = {weight.name: torch.tensor(numpy_helper.to_array(weight)) for weight in exported.initializer}
    # The exporter stores equal tensors once, and links the other names to it.
    for node in exported.node:
        if node.op_type in ("Cast", "Identity") and node.input[0] in stored:
            stored[node.output[0]] = stored[node.input[0]].float()
    return stored


def restore(model: nn.Module, path: Path, new_classes: bool = False) -> None:
    """Load every weight, or fail. With `new_classes`, the layers that name classes keep their own."""
    stored, state = stored_weights(path), model.state_dict()
    for name, tensor in state.items():
        names_classes = name.startswith(("out.", "classes.")) or ".cv3." in name
        if not tensor.is_floating_point() or (new_classes and names_classes):
            continue
        if name not in stored or stored[name].shape != tensor.shape:
            found = f"has the shape {tuple(stored[name].shape)}" if name in stored else "is missing"
            raise SetupError(
                f"{path}: the weight {name} {found}, and must have the shape {tuple(tensor.shape)}"
            )
        tensor.copy_(stored[name])


def restored(path: Path, catalogue: Catalogue) -> Any:
    """One of a pack's convolutional networks, by its file's name."""
    model = (
        yolo(GLYPH_READER, catalogue.letters)
        if path.stem == "glyphs"
        else Classifier(len(catalogue.labels), False)
    )
    model = detector(catalogue.families, model) if path.stem == "detector" else model
    restore(model, path)
    return model
