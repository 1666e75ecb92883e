"""Reads a page with a model pack."""

import math
from pathlib import Path

from mtriage import Detection, Element, Findings, Kind, Label, LabelSet
from mtriage.media import ink
from mtriage.pack.pack import Pack
from mtriage.pack.reading import EffortName, read_page
from mtriage.pack.symbol import Found, fields_of


class PackReader:
    def __init__(self, folder: Path | None, confidence: float | None, effort: EffortName) -> None:
        self.pack, self.confidence, self.effort = Pack(folder), confidence, effort

    def check(self) -> None:
        self.pack.files()

    def fingerprint(self) -> str:
        return self.pack.fingerprint()

    def label_set(self) -> LabelSet:
        from mtriage.synth.textbook import textbook_path  # Workers do without the generator.

        catalogue = self.pack.catalogue
        labels = {
            label: Label(meaning=symbol.meaning, icon=textbook_path(catalogue, label))
            for label, symbol in catalogue.symbols.items()
        }
        return LabelSet(kinds={"detection": Kind(labels=labels, noun="task", prefix="t")})

    def load(self, device: str) -> None:
        self.pack.device = device
        self.pack.load()

    def read(self, element: Element) -> Findings:
        candidates = read_page(ink.checked_coverage(element.image), self.pack, self.effort)
        return Findings(detections=[self.detection(candidate, element) for candidate in candidates])

    def detection(self, candidate: Found, element: Element) -> Detection:
        verdict = fields_of(candidate.decision, self.pack)
        symbol = self.pack.catalogue.symbols[verdict["label"]]
        left, top, right, bottom = candidate.box
        x, y = element.direction_in_source(((left + right) / 2, (top + bottom) / 2), candidate.heading)
        return Detection(
            **verdict,
            box=element.to_source(candidate.box),
            strokes=element.strokes_to_source(candidate.strokes),
            heading=round(math.degrees(math.atan2(x, -y))) % 360 if symbol.directed else None,
            dashed=None if symbol.always_dashed else candidate.dashed,
            cutoff=self.pack.manifest.cutoff if self.confidence is None else self.confidence,
            evidence=dict(candidate.evidence),
            pack=self.pack.name,
        )
