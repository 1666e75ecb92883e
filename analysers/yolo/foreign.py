"""Reads a picture with somebody else's ultralytics detector."""

from importlib.util import find_spec
from pathlib import Path

from mtriage import Detection, Element, Findings, LabelSet, SetupError, digest_of

CUTOFF = 0.25
CERTAIN = 0.5
WEAKEST = 0.01


class ForeignReader:
    def __init__(self, weights: Path, confidence: float | None, size: int | None) -> None:
        self.weights, self.size = weights, size
        self.cutoff = CUTOFF if confidence is None else confidence

    def check(self) -> None:
        if self.weights.suffix.lower() not in (".onnx", ".pt"):
            raise SetupError(f"{self.weights.name} is no .onnx file, .pt file or model pack")
        if self.weights.suffix.lower() == ".pt" and not find_spec("ultralytics"):
            raise SetupError(
                "a .pt model needs the extra `train`: pip install 'mtriage[train]'; or export it to ONNX"
            )

    def fingerprint(self) -> str:
        return digest_of(self.weights)

    def label_set(self) -> LabelSet:
        """Its labels are within the weights, which only the workers load."""
        return LabelSet()

    def load(self, device: str) -> None:
        from mtriage.pack import foreign

        self.detector = foreign.load(self.weights, self.size, device)

    def read(self, element: Element) -> Findings:
        return Findings(
            detections=[
                Detection(
                    label=label,
                    score=round(score, 4),
                    box=element.to_source(box),
                    uncertain=score < CERTAIN,
                    cutoff=self.cutoff,
                )
                for label, score, box in self.detector.detect(element.image, min(self.cutoff, WEAKEST))
            ]
        )
