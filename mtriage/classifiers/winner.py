"""A classifier that the bench has trained, as one file of plain arrays."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtriage.classifiers.base_classifiers import (
    Array,
    BaseClassifier,
    Drawing,
    LinearProbe,
    Parameters,
    base_classifiers,
)
from mtriage.classifiers.meta_classifiers import META_CLASSIFIERS
from mtriage.errors import SetupError
from mtriage.files import replacing
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.pack.stacking import softmax

FORMAT = 1
REJECTION_THRESHOLD = 0.5
"""A drawing whose best class has a lower probability is rejected as unknown."""

Features = dict[str, list[Array]]
"""The features of each drawing, by the name of the base classifier."""


@dataclass
class Winner:
    """`kind` names a base classifier or a meta-classifier, and `parameters` is keyed by such names."""

    kind: str
    names: list[str]
    bases: list[BaseClassifier]
    parameters: dict[str, Parameters]

    def __post_init__(self) -> None:
        self.bases = [base for base in self.bases if self.kind in (base.name, *META_CLASSIFIERS)]

    def probabilities(self, features: Features) -> Array:
        """Returns shape (samples, classes)."""
        logits = np.array(
            [base.logits(features[base.name], self.parameters[base.name]) for base in self.bases]
        )
        meta = META_CLASSIFIERS.get(self.kind)
        return meta.probabilities(logits, self.parameters[self.kind]) if meta else softmax(logits[0])

    def scores(self, picture: Pixels) -> Floats:
        """Probabilities of shape (classes,), which are all 0 for a blank or rejected picture."""
        drawing = Drawing(picture)
        (scores,) = self.probabilities({base.name: [base.features(drawing)] for base in self.bases})
        return np.asarray(scores * (scores.max() >= REJECTION_THRESHOLD and drawing.crop(32).any()))

    def save(self, path: Path, backbone: bytes) -> None:
        parts = {self.kind, *(base.name for base in self.bases)}
        arrays = {
            f"{part}/{key}": value for part in sorted(parts) for key, value in self.parameters[part].items()
        }
        arrays |= {"format": FORMAT, "kind": self.kind, "names": self.names}
        arrays["trunk"] = np.frombuffer(backbone if LinearProbe.name in parts else b"", np.uint8)
        with replacing(path) as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    def load(cls, path: Path, device: str) -> "Winner":
        try:
            with np.load(path, allow_pickle=False) as stored:
                if stored["format"] > FORMAT:
                    raise SetupError(f"{path.name} is from a newer mtriage; upgrade to open it")
                parameters: dict[str, Parameters] = {}
                for part, _, key in (name.partition("/") for name in stored if "/" in name):
                    parameters.setdefault(part, {})[key] = stored[f"{part}/{key}"]
                bases = base_classifiers(stored["trunk"].tobytes(), device)
                return cls(str(stored["kind"]), stored["names"].tolist(), bases, parameters)
        except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise SetupError(f"{path.name} is damaged, or was not written by `mtriage bench`") from error
