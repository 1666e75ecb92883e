"""A model pack: a folder with a catalogue, three networks and the weights of the final score."""

import zlib
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from pydantic import ValidationError

from mtriage.config.document import Document
from mtriage.errors import SetupError
from mtriage.pack.catalogue import Catalogue

if TYPE_CHECKING:  # These load numpy, which a search does without.
    from mtriage.pack.fusion import Calibration
    from mtriage.pack.inference import Network

SHIPPED = Path(__file__).parent / "nato"
CATALOGUE = "catalogue.yml"
CALIBRATION = "pack.json"
NETWORKS = "detector", "classifier", "glyphs"


@lru_cache(maxsize=4)
def parsed(text: bytes) -> Catalogue:
    return Catalogue.model_validate(yaml.load(text, yaml.CSafeLoader))


def read_catalogue(path: Path) -> Catalogue:
    try:  # The quick parser first, since every worker does this. Document can name a wrong line.
        return parsed(path.read_bytes())
    except (OSError, yaml.YAMLError, ValidationError):
        return Document.read(path).check(Catalogue)


def quantised_copy(weights: Path) -> Path:
    """Where a network's 8-bit copy is, if it has one."""
    return weights.with_suffix(".int8.onnx")


class Pack:
    """Without a folder, the pack that ships. Each part loads when it is first used."""

    def __init__(self, folder: Path | None = None, device: str = "cpu") -> None:
        self.folder, self.device = folder or SHIPPED, device
        self.networks: dict[str, Network] = {}

    @property
    def name(self) -> str:
        """How a detection refers to it."""
        return "" if self.folder == SHIPPED else str(self.folder)

    @cached_property
    def catalogue(self) -> Catalogue:
        return read_catalogue(self.folder / CATALOGUE)

    @cached_property
    def calibration(self) -> "Calibration":
        from mtriage.pack.fusion import Calibration

        return Document.read(self.folder / CALIBRATION).check(Calibration)

    def network(self, name: str) -> "Network":
        from mtriage.pack.cuda import TorchNetwork
        from mtriage.pack.inference import Network

        if name not in self.networks:
            path = self.folder / f"{name}.onnx"
            if self.device == "cpu":
                self.networks[name] = Network(copy if (copy := quantised_copy(path)).exists() else path)
            else:
                self.networks[name] = TorchNetwork(path, self.catalogue, self.device)
        return self.networks[name]

    def load(self, *networks: str) -> None:
        """Read these parts now, so that a damaged pack stops the run and does not fail each element."""
        _ = self.catalogue, self.calibration, [self.network(name) for name in networks]

    def files(self) -> list[Path]:
        """What reading depends on. A pack with no lettered family has no glyph reader."""
        required = [
            self.folder / name for name in (CALIBRATION, CATALOGUE, "detector.onnx", "classifier.onnx")
        ]
        for path in required:
            if not path.is_file():
                raise SetupError(f"{self.folder} is not a model pack: it has no {path.name}")
        return [*required, *self.folder.glob("glyphs.onnx"), *sorted(self.folder.glob("*.int8.onnx"))]

    def fingerprint(self) -> str:
        """Checksums, since hashing the weights would add a tenth of a second to each run."""
        return " ".join(f"{zlib.crc32(path.read_bytes()):08x}" for path in self.files())
