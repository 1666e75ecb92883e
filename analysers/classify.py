from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from mtriage import (
    Analyser,
    Batch,
    Detection,
    Element,
    ExistingPath,
    Findings,
    Options,
    SetupError,
    canonical,
    digest_of,
    hookimpl,
    locate,
    must_exist,
    nearest,
)
from mtriage.datasets.predictions import write_meta, write_predictions

CERTAIN = 0.5
KERAS_MODELS = {"ResNet50": "resnet50.a1_in1k", "VGG16": "vgg16.tv_in1k", "VGG19": "vgg19.tv_in1k"}


class LabelOptions(Options):
    labels: list[str] = []
    """Keep only these, in any letter case. By default, all."""
    top: int = Field(10, ge=1)
    """How many of the best labels to consider."""
    confidence: float = Field(0.1, ge=0, le=1)
    """The minimum score."""


class ClassifyOptions(LabelOptions):
    model: ExistingPath | str = Field(union_mode="left_to_right")
    """A timm model's name, as in timm/resnet18.a1_in1k; an .onnx file; or the winner of `mtriage bench`."""
    names: list[str] = []
    """For an .onnx file that does not record them: its classes, in order."""
    mean: tuple[float, float, float] | None = None
    """For an .onnx file: the RGB mean to subtract, on a scale of 0 to 1. By default ImageNet's."""
    std: tuple[float, float, float] | None = None
    """For an .onnx file: the standard deviation to divide by. By default ImageNet's."""

    @field_validator("model")
    @classmethod
    def is_there_if_a_file(cls, model: Path | str, info: ValidationInfo) -> Path | str:
        looks_like_a_file = isinstance(model, str) and model.lower().endswith((".onnx", ".npz"))
        return must_exist(locate(Path(model), info)) if looks_like_a_file else model


class Classify(Analyser):
    """Labels each whole picture, and writes preds.json for each video, document and folder."""

    name = "classify"
    gives = ("detections",)
    gpu = network = True
    python_packages = ("timm",)
    options: ClassifyOptions

    @property
    def settings(self) -> ClassifyOptions:
        return self.options

    def check(self) -> list[str]:
        model = self.settings.model
        if isinstance(model, Path) and not model.is_file():
            raise SetupError(f"{model} is a folder; name an .onnx file, or the winner.npz of `mtriage bench`")
        if isinstance(model, str) and not find_spec("timm"):
            raise SetupError("a timm model needs the extra `train`: pip install 'mtriage[train]'")
        return []

    def fingerprint(self) -> str:
        return digest_of(model) if isinstance(model := self.settings.model, Path) else ""

    def setup(self) -> None:
        from mtriage.classifiers import networks, winner

        options = self.settings
        self.model: networks.Classifier
        if isinstance(options.model, str):
            self.model = networks.Timm(options.model, self.device)
        elif options.model.suffix.lower() == ".npz":
            self.model = winner.Winner.load(options.model, self.device)
        else:
            self.model = networks.Exported(
                options.model, self.device, options.names, options.mean, options.std
            )
        known = set(map(canonical, self.model.names))
        for label in options.labels:
            if canonical(label) not in known:
                raise SetupError(f"the model has no label {label}{nearest(label, self.model.names)}")

    def analyse(self, element: Element) -> Findings:
        options, scores = self.settings, self.model.scores(element.image)
        wanted = set(map(canonical, options.labels))
        best = [(self.model.names[at], float(scores[at])) for at in np.argsort(-scores)[: options.top]]
        box = 0, 0, element.width, element.height
        return Findings(
            detections=[
                Detection(label=label, score=round(score, 4), box=box, uncertain=score < CERTAIN)
                for label, score in best
                if score > 0 and score >= options.confidence and (not wanted or canonical(label) in wanted)
            ]
        )

    def finish(self, batch: Batch) -> None:
        write_predictions(batch, self.name)


class KerasOptions(LabelOptions):
    model: Literal["ResNet50", "VGG16", "VGG19"]
    """The network, with timm's ImageNet weights."""


class KerasPretrained(Classify):
    """`classify` with the options of the original mtriage. Also writes flattened.json and rankings.json."""

    name = "keras-pretrained"
    options: KerasOptions  # type: ignore[assignment]

    @property
    def settings(self) -> ClassifyOptions:
        return ClassifyOptions.model_validate(
            dict(self.options) | {"model": KERAS_MODELS[self.options.model]}
        )

    def finish(self, batch: Batch) -> None:
        write_meta(batch, self.name)


@hookimpl
def register_plugins() -> list[type]:
    return [Classify, KerasPretrained]
