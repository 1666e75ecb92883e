"""A classifier that the bench has trained, as one file of plain arrays."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mtriage.classifiers.judges import JUDGES, softmax
from mtriage.classifiers.members import Array, Arrays, Cnn, Drawing, Member, members
from mtriage.errors import SetupError
from mtriage.media.boxes import Floats
from mtriage.media.ink import Pixels
from mtriage.store.files import replacing

FORMAT = 1
KNOWN = 0.5
"""A shape whose best class has a smaller chance is rejected as unknown."""

Seen = dict[str, list[Array]]
"""By member, what it sees of each drawing."""


@dataclass
class Winner:
    """`kind` names a member, or a judge over all of them. `learnt` is by those names."""

    kind: str
    names: list[str]
    members: list[Member]
    learnt: dict[str, Arrays]

    def __post_init__(self) -> None:
        self.members = [member for member in self.members if self.kind in (member.name, *JUDGES)]

    def chances(self, seen: Seen) -> Array:
        logits = np.array(
            [member.logits(seen[member.name], self.learnt[member.name]) for member in self.members]
        )
        judge = JUDGES.get(self.kind)
        return judge.chances(logits, self.learnt[self.kind]) if judge else softmax(logits[0])

    def scores(self, picture: Pixels) -> Floats:
        drawing = Drawing(picture)
        (chances,) = self.chances({member.name: [member.see(drawing)] for member in self.members})
        return np.asarray(chances * (chances.max() >= KNOWN and drawing.cut(32).any()))

    def save(self, path: Path, trunk: bytes) -> None:
        parts = {self.kind, *(member.name for member in self.members)}
        arrays = {
            f"{part}/{key}": value for part in sorted(parts) for key, value in self.learnt[part].items()
        }
        arrays |= {"format": FORMAT, "kind": self.kind, "names": self.names}
        with replacing(path) as file:
            np.savez_compressed(file, trunk=np.frombuffer(trunk * (Cnn.name in parts), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path, device: str) -> "Winner":
        try:
            with np.load(path, allow_pickle=False) as stored:
                if stored["format"] > FORMAT:
                    raise SetupError(f"{path.name} is from a newer mtriage; upgrade to open it")
                learnt: dict[str, Arrays] = {}
                for part, _, key in (name.partition("/") for name in stored if "/" in name):
                    learnt.setdefault(part, {})[key] = stored[f"{part}/{key}"]
                everyone = members(stored["trunk"].tobytes(), device)
                return cls(str(stored["kind"]), stored["names"].tolist(), everyone, learnt)
        except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
            raise SetupError(f"{path.name} is damaged, or was not written by `mtriage bench`") from error
