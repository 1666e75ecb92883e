"""The 20-digit symbol identification codes of APP-6, from a pack's table."""

from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from mtriage.config.document import Document
from mtriage.model.marks import MarkRecord, kind_of
from mtriage.model.values import Model
from mtriage.pack.pack import SHIPPED
from mtriage.plans.records import attribute

CODES = "codes.yml"


class Entity(NamedTuple):
    code: str
    name: str
    version: str | None = None


class Codes(Model):
    format: Literal[1]
    version: str
    sides: dict[str, str]
    echelons: dict[str, str]
    symbol_sets: dict[str, str]
    entities: dict[str, dict[str, Entity]]
    """By kind and label."""

    def code_of(self, mark: MarkRecord, side: str | None) -> str | None:
        """None if the standard has no symbol for it. A dashed mark has the status "planned"."""
        kind = kind_of(mark)
        if (entity := self.entities.get(kind, {}).get(mark["label"])) is None or kind not in self.symbol_sets:
            return None
        identity = self.sides.get(side or "unknown", "0")
        status, echelon = int(bool(mark.get("dashed"))), self.echelons.get(attribute(mark, "echelon"), "00")
        version, symbol_set = entity.version or self.version, self.symbol_sets[kind]
        return f"{version}0{identity}{symbol_set}{status}0{echelon}{entity.code}0000"


@lru_cache
def codes_of(pack: str) -> Codes:
    """Those of the pack which ships serve one that has none."""
    own = Path(pack, CODES)
    return Document.read(own if pack and own.is_file() else SHIPPED / CODES).check(Codes)
