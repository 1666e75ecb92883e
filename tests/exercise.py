"""Answers to an exercise, drawn on a known grid; and a step that reads their marks without a model."""

import json

import cv2
import numpy as np
from conftest import ROOT

from mtriage import Analyser, Attribute, Detection, Findings, Kind, LabelSet

SIZE = 1800, 1300


class Sheet:
    """Marks are given in kilometres. `corner` is at the top left, and `onto` turns or warps the sheet."""

    def __init__(self, corner=(88.5, 12.5), spacing=200, onto=None):
        level = np.array([[spacing, 0, -spacing * corner[0]], [0, -spacing, spacing * corner[1]], [0, 0, 1]])
        self.matrix, self.marks = (np.eye(3) if onto is None else np.array(onto)) @ level, []
        self.cell = 200 / spacing

    def pixels(self, points):
        return cv2.perspectiveTransform(np.array([points], float), self.matrix)[0]

    def add(self, kind, label, *lines, **fields):
        strokes = [self.pixels(line).tolist() for line in lines]
        points = np.concatenate(strokes)
        box = *points.min(axis=0).tolist(), *points.max(axis=0).tolist()
        fields = {"id": f"{kind[0]}{len(self.marks)}", "score": 0.9, "strokes": strokes} | fields
        self.marks.append(Detection(kind=kind, label=label, box=box, **fields))
        return self.marks[-1].id

    def ring(self, east, north, width, height, corners=24):
        angles = np.linspace(0, 2 * np.pi, corners + 1) + np.pi / 4
        return np.c_[east + width * np.cos(angles), north + height * np.sin(angles)]

    def word(self, text, east, north, **fields):
        start, end = self.pixels([(east, north), (east, north + 0.01)])
        heading = float(np.degrees(np.arctan2(end[0] - start[0], start[1] - end[1])))
        evidence = {"mirrored": bool(np.linalg.det(self.matrix) > 0), **fields.pop("evidence", {})}
        outline = self.ring(east, north, 0.12 * self.cell, 0.1 * self.cell, 4)
        return self.add("text", "text", outline, text=text, heading=heading, evidence=evidence, **fields)

    def grid(self, eastings, northings, written=None):
        """A cross or a square. `written` takes the place of its numbers, the eastings first."""
        west, east, south, north = (
            eastings[0] - 0.25,
            eastings[-1] + 0.25,
            northings[0] - 0.25,
            northings[-1] + 0.25,
        )
        for x in eastings:
            for y in northings:
                lines = [(x, south), (x, north)], [(west, y), (east, y)]
                self.add("grid", "cross", *lines, point=self.pixels([(x, y)])[0].round().tolist())
        places = [(x, south - 0.12) for x in eastings] + [(west - 0.14, y) for y in northings]
        texts = written or [f"{value % 100:02}" for value in (*eastings, *northings)]
        for text, place in zip(texts, places, strict=True):
            if isinstance(text, list):
                self.word(text[0][0], *place, evidence={"readings": text})
            elif text:
                self.word(text, *place)
        return self

    def usual_grid(self):
        return self.grid([90, 91], [7, 8]).grid([96], [11])

    def area(self, name, east, north):
        return self.add("area", "objective", self.ring(east, north, 0.4, 0.3), name=name)

    def unit(self, east, north, designation, side="friendly", **fields):
        fields |= {"side": side, "echelon": "platoon", "designation": designation}
        return self.add("unit", "infantry", self.ring(east, north, 0.2, 0.14, 4), **fields)

    def task(self, label, east, north, **fields):
        """An arrow that points east, with its middle there."""
        head = [(east + 0.3, north + 0.15), (east + 0.5, north), (east + 0.3, north - 0.15)]
        return self.add("detection", label, [(east - 0.5, north), (east + 0.5, north)], head, **fields)

    def save(self, project, name, size=SIZE):
        page = np.full(size[::-1], 255, np.uint8)
        cv2.polylines(page, [np.array(s, np.int32) for mark in self.marks for s in mark.strokes], False, 0, 5)
        page[0, : len(name)] = 255 - np.frombuffer(name.encode(), np.uint8)[: len(name)] % 4
        (path := project.source / name).parent.mkdir(exist_ok=True)
        cv2.imwrite(str(path), page)
        self.label(project, name)
        return page

    def label(self, project, name):
        (path := project.root / "marks" / f"{name}.json").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([mark.record() for mark in self.marks]))


class Known(Analyser):
    name = "known"
    gives = ("detections", "marks")

    def label_set(self):
        text, number, flag = Attribute(), Attribute(type="number"), Attribute(type="flag")
        attributes = {
            "detection": {"units": Attribute(type="links"), "target": Attribute(type="link")},
            "unit": {"side": text, "echelon": text, "designation": text, "table": flag},
            "text": {"text": text},
            "area": {"name": text},
            "line": {"name": text},
            "grid": {"point": Attribute(type="point"), "easting": number, "northing": number},
        }
        labels = {"unit": {"infantry": {}}}
        return LabelSet(
            kinds={k: Kind(attributes=a, labels=labels.get(k, {})) for k, a in attributes.items()}
        )

    def analyse(self, element):
        root = element.path.parents[element.source.count("/") + 1]
        marks = json.loads((root / "marks" / f"{element.source}.json").read_text())
        return Findings(marks=[Detection(**mark) for mark in marks])


def configure(project, before=(), **options):
    (project.root / "known.py").write_text(
        f"import sys\nsys.path.append({str(ROOT / 'tests')!r})\nimport exercise\n"
        "class Mine(exercise.Known): pass\n"
    )
    project.configure([*before, "known.py", {"name": "place", "config": options}])
