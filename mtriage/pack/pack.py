"""A model pack: a folder with a catalogue, its networks and the weights of the final score."""

import zlib
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import yaml
from pydantic import ValidationError

from mtriage.config.document import Document
from mtriage.errors import SetupError
from mtriage.pack.catalogue import Catalogue
from mtriage.pack.manifest import SHEET_NETWORKS, STROKE_NETWORKS, Manifest, quantised_copy

if TYPE_CHECKING:  # These load numpy, which a search does without.
    from mtriage.media.boxes import Floats
    from mtriage.pack.inference import Network

SHIPPED = Path(__file__).parent / "nato"
CATALOGUE = "catalogue.yml"
MANIFEST = "pack.json"


@lru_cache(maxsize=4)
def parsed(text: bytes) -> Catalogue:
    return Catalogue.model_validate(yaml.load(text, yaml.CSafeLoader))


def read_catalogue(path: Path) -> Catalogue:
    try:  # The quick parser first, since every worker does this. Document can name a wrong line.
        return parsed(path.read_bytes())
    except (OSError, yaml.YAMLError, ValidationError):
        return Document.read(path).check(Catalogue)


def membership_of(catalogue: Catalogue) -> "Floats":
    """Shape (labels, families): 1 where a label is of a family."""
    import numpy as np

    families = [catalogue.family(label) for label in catalogue.labels]
    return np.asarray(np.equal.outer(families, catalogue.families), np.float32)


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
    def manifest(self) -> Manifest:
        return Document.read(self.folder / MANIFEST).check(Manifest)

    @cached_property
    def membership(self) -> "Floats":
        return membership_of(self.catalogue)

    @property
    def listed(self) -> list[str]:
        """The names of its networks. A pack with no lettered family has no glyph reader."""
        return list(self.manifest.networks) or [
            "detector",
            "classifier",
            *["glyphs"] * bool(self.catalogue.letters),
        ]

    @property
    def reads_strokes(self) -> bool:
        return "strokes" in self.listed

    @property
    def reads_sheets(self) -> bool:
        """Whether it reads units, words and the other marks that are not tasks."""
        return set(SHEET_NETWORKS) <= set(self.listed)

    def network(self, name: str) -> "Network":
        if name not in self.networks:
            self.networks[name] = self.open(name)
        return self.networks[name]

    def open(self, name: str) -> "Network":
        from mtriage.pack.cuda import TorchNetwork
        from mtriage.pack.inference import shared_network

        path = self.folder / f"{name}.onnx"
        # These networks are too small to gain from a GPU.
        if self.device != "cpu" and name not in (*STROKE_NETWORKS, *SHEET_NETWORKS):
            return TorchNetwork(path, self.catalogue, self.device)
        network = shared_network(copy if (copy := quantised_copy(path)).exists() else path)
        listed = {str(key): outputs for key, outputs in self.manifest.networks.items()}.get(
            name, network.outputs
        )
        if network.outputs != listed:
            raise SetupError(
                f"{network.path} has the outputs {network.outputs}, and {MANIFEST} lists {listed}"
            )
        # The one output of a format 1 classifier also holds the 7 numbers of the box, heading and dashes.
        classes = network.class_count - 7 * (name == "classifier" and len(listed) == 1)
        if classes != (expected := len(self.catalogue.classes_of(name))):
            raise SetupError(f"{network.path} knows {classes} classes, and {CATALOGUE} calls for {expected}")
        return network

    def load(self) -> None:
        """Open the networks now, so that a damaged pack stops the run and does not fail each element."""
        for name in self.listed:
            if name not in ("glyphs", *SHEET_NETWORKS):
                self.network(name)

    def load_for_sheets(self) -> None:
        """As `load`, for what is not tasks."""
        if not (units := self.catalogue.units) or not self.catalogue.writing:
            raise SetupError(
                f"{self.folder / CATALOGUE} must have `units` and `writing`, for the networks of {MANIFEST}"
            )
        for name in ("strokes", "groups", *SHEET_NETWORKS):
            self.network(name)
        widths = {output.name: output.shape[-1] for output in self.network("units").session.get_outputs()}
        if (widths["sides"], widths["echelons"]) != (len(units.frames), 1 + len(units.echelons)):
            raise SetupError(f"{self.folder / 'units.onnx'} knows other frames or echelons than {CATALOGUE}")

    def files(self) -> list[Path]:
        """What reading depends on."""

        def present(name: str) -> Path:
            if not (self.folder / name).is_file():
                raise SetupError(f"{self.folder} is not a model pack: it has no {name}")
            return self.folder / name

        described = [present(MANIFEST), present(CATALOGUE)]
        weights = [present(f"{name}.onnx") for name in self.listed]
        return [*described, *weights, *(copy for copy in map(quantised_copy, weights) if copy.exists())]

    @cached_property
    def stroke_checksum(self) -> list[int]:
        return [zlib.crc32((self.folder / f"{name}.onnx").read_bytes()) for name in STROKE_NETWORKS]

    def fingerprint(self) -> str:
        """Checksums, since hashing the weights would add a tenth of a second to each run."""
        return " ".join(f"{zlib.crc32(path.read_bytes()):08x}" for path in self.files())
