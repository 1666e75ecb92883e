import math
from collections import Counter
from typing import Any

import numpy as np

from mtriage import (
    Analyser,
    Attribute,
    Detection,
    Element,
    ExistingPath,
    Findings,
    Kind,
    Label,
    LabelSet,
    Options,
    hookimpl,
)
from mtriage.media import ink
from mtriage.media.segments import as_xy
from mtriage.pack.catalogue import BOUNDARY, STRENGTHS, UNNAMED
from mtriage.pack.cutouts import corners
from mtriage.pack.pack import Pack
from mtriage.pack.page import SheetMark
from mtriage.pack.sheet import read_sheet

SIDES = "friendly", "enemy", "neutral", "unknown"
PREFIXES = {"unit": "u", "text": "w", "line": "l", "area": "a", "point": "p", "obstacle": "o", "grid": "g"}


class MarksOptions(Options):
    model: ExistingPath | None = None
    """A model pack's folder. By default, the NATO pack."""


class Marks(Analyser):
    """Reads the rest of the sheet: units, words, lines, areas, points, obstacles and grid marks."""

    name = "marks"
    gives = ("marks",)
    options: MarksOptions

    def __init__(self, options: MarksOptions) -> None:
        super().__init__(options)
        self.pack = Pack(options.model)

    def check(self) -> list[str]:
        self.pack.files()
        if self.pack.reads_sheets:
            return []
        return [f"the pack in {self.pack.folder} has no networks for words and units, so only tasks are read"]

    def fingerprint(self) -> str:
        return self.pack.fingerprint()

    def label_set(self) -> LabelSet:
        if not self.pack.reads_sheets or not (units := self.pack.catalogue.units):
            return LabelSet()
        flag, number, point = Attribute(type="flag"), Attribute(type="number"), Attribute(type="point")
        echelon = Attribute(type="choice", choices=list(units.echelons))
        labels = {
            "unit": [*units.types, UNNAMED],
            "text": ["text", "heading", "scale"],
            "line": [BOUNDARY, UNNAMED],
            "grid": ["cross", "square"],
        }
        attributes = {
            "unit": {
                "side": Attribute(type="choice", choices=list(dict.fromkeys([*SIDES, *units.frames]))),
                "echelon": echelon,
                "designation": Attribute(),
                "parent": Attribute(),
                "strength": Attribute(type="choice", choices=sorted(set(STRENGTHS.values()), reverse=True)),
                "stacked": flag,
                "table": flag,
            },
            "text": {"text": Attribute(), "scale": number, "of": Attribute(type="link")},
            "line": {"echelon": echelon},
            "point": {"point": point},
            "grid": {"point": point, "easting": number, "northing": number},
        }
        kinds = {
            kind: Kind(
                labels=dict.fromkeys(labels.get(kind, [UNNAMED]), Label()),
                attributes=attributes.get(kind, {}),
                noun={"text": "word", "grid": "grid mark"}.get(kind, ""),
                prefix=prefix,
            )
            for kind, prefix in PREFIXES.items()
        }
        return LabelSet(kinds=kinds)

    def setup(self) -> None:
        if self.pack.reads_sheets:
            self.pack.load_for_sheets()

    def analyse(self, element: Element) -> Findings:
        if not self.pack.reads_sheets:
            return Findings()
        tasks = element.strokes_to_image(stroke for task in element.detections for stroke in task.strokes)
        marks, counts, ids = read_sheet(ink.coverage(element.image), self.pack, tasks), Counter[str](), {}
        for mark in marks:
            counts[mark.kind] += 1
            ids[mark] = f"{PREFIXES[mark.kind]}{counts[mark.kind]}"
        return Findings(marks=[self.detection(mark, ids, element) for mark in marks])

    def detection(self, mark: SheetMark, ids: dict[SheetMark, str], element: Element) -> Detection:
        low, high = corners(mark.outline)
        fields: dict[str, Any] = dict(mark.attributes)
        if mark.of:
            fields["of"] = ids[mark.of]
        if (point := mark.point) is not None:
            fields["point"] = list(map(int, element.to_source((point.real, point.imag) * 2)[:2]))
        if mark.up is not None:
            x, y = element.direction_in_source((low.real, low.imag), (mark.up.real, mark.up.imag))
            fields["heading"] = round(math.degrees(math.atan2(x, -y))) % 360
        return Detection(
            id=ids[mark],
            kind=mark.kind,
            label=mark.label,
            score=round(mark.score, 3),
            box=element.to_source((low.real, low.imag, high.real, high.imag)),
            strokes=element.strokes_to_source(as_xy(np.asarray(mark.strokes))),
            uncertain=mark.uncertain,
            evidence=mark.evidence,
            pack=self.pack.name,
            **fields,
        )


@hookimpl
def register_plugins() -> list[type]:
    return [Marks]
