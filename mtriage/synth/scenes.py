"""Composes symbols and clutter into scenes, all drawn with one unsteady marker."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import log2
from random import Random

import cv2
import numpy as np

from mtriage.media.boxes import Box
from mtriage.media.ink import Pixels
from mtriage.pack.catalogue import Catalogue, Form
from mtriage.synth import units, writing
from mtriage.synth.figures import Figure, Hand, value
from mtriage.synth.sheet import Mark, Sheet, box_of, ink_strokes
from mtriage.synth.strokes import STEP, Path, compass, dense, log_uniform, longer_side
from mtriage.synth.tracing import Tracing

Stock = dict[tuple[str, int, int], list[Figure]]
"""Figures to use again, by name, size and pen: turning one costs far less than drawing one."""

GRAIN_SIDE = 1024
SMALLEST_IN_PENS = 9.5
DASHED_SHARE = 0.17
TRACED_SHARE = 0.27
PAIRED_SHARE = 0.3
ATTEMPTS = 6
COLLISIONS = {"unit": 0.1, "text": 0.13}
"""The share of a mark's ink that may fall on earlier ink. People write and draw units where there is room."""
SPIRAL = np.linspace(0, 1, 12) ** 0.7 * np.exp(2.4j * np.arange(12))


@cache
def grain(coarseness: int) -> Pixels:
    """A field of thresholds that gives strokes ragged edges and a width that comes and goes."""
    generator = np.random.default_rng(coarseness)

    def noise(cell: int) -> Pixels:
        cells = generator.standard_normal((GRAIN_SIDE // cell,) * 2, np.float32)
        return cv2.resize(cells, (GRAIN_SIDE,) * 2, interpolation=cv2.INTER_CUBIC)

    return np.asarray(np.clip(118 + 26 * noise(64) + coarseness * 9 * noise(3), 25, 250), np.uint8)


def overlap(first: Box, second: Box) -> float:
    """The share of the larger box that the two have in common."""
    width = min(first[2], second[2]) - max(first[0], second[0])
    height = min(first[3], second[3]) - max(first[1], second[1])
    larger = max((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second))
    return max(width, 0) * max(height, 0) / max(larger, 1)


class Scene:
    """Adds to a sheet, blank or real, with a pen `pen` pixels wide."""

    def __init__(
        self,
        catalogue: Catalogue,
        random: Random,
        sheet: Sheet,
        pen: float,
        tracings: Mapping[str, Sequence[Tracing]] | None = None,
        stock: Stock | None = None,
    ) -> None:
        self.catalogue, self.random, self.sheet, self.pen = catalogue, random, sheet, pen
        self.tracings, self.stock = tracings or {}, stock
        self.canvas = np.zeros_like(sheet.ink)
        # How much more foreign line each symbol's box can take before nobody could read it.
        self.room = [0.8 * (mark.box[2] - mark.box[0]) for mark in sheet.marks]
        self.carelessness = value((0.6, 1, 2.2), random.random())
        self.unit_size = pen * value(catalogue.units.size, random.random()) if catalogue.units else 0
        self.text_height = pen * value((3.5, 6, 12), random.random())

    def anywhere(self, inset: float = 0) -> complex:
        height, width = self.canvas.shape
        x, y = (
            self.random.uniform(min(inset, side / 2), max(side - inset, side / 2)) for side in (width, height)
        )
        return complex(x, y)

    def partner(self, label: str) -> Mark | None:
        """The last symbol, if it is of this kind. Neighbouring units have like tasks, side by side."""
        return next((mark for mark in self.sheet.marks[-1:] if mark.label == label), None)

    def place_for(self, label: str, size: float) -> complex:
        if last := self.partner(label):
            middle = complex(last.box[0] + last.box[2], last.box[1] + last.box[3]) / 2
            aside = (last.heading or 0) + self.random.choice([90, -90]) + self.random.gauss(0, 45)
            spot = middle + compass(aside) * size * self.random.uniform(0.4, 1.1)
            height, width = self.canvas.shape
            if min(spot.real, spot.imag, width - spot.real, height - spot.imag) > size * 0.45:
                return spot
        return self.anywhere(size * 0.45)

    def form(self, forms: list[Form]) -> Form:
        return self.random.choices(forms, [form.weight for form in forms])[0]

    def collisions(self, points: Path) -> float:
        """The share of these points that lie on ink, or nearly."""
        near = points[:, None] + self.pen * np.array([0, 0.8, -0.8, 0.8j, -0.8j])
        x, y = near.real.astype(int), near.imag.astype(int)
        on_sheet = (x >= 0) & (y >= 0) & (x < self.canvas.shape[1]) & (y < len(self.canvas))
        x, y = x * on_sheet, y * on_sheet
        return float((on_sheet & ((self.canvas[y, x] | self.sheet.ink[y, x]) > 127)).any(axis=1).mean())

    def draw(self, strokes: list[Path], kind: str) -> bool:
        """Ink the strokes, unless they would be hard to read there or would bury a symbol."""
        if not strokes:
            return False
        points = dense(strokes)
        if self.collisions(points) > COLLISIONS.get(kind, 0.2) * self.carelessness:
            return False
        x, y = points.real, points.imag
        room = [
            spare - STEP * ((x > left) & (x < right) & (y > top) & (y < bottom)).sum()
            for spare, (left, top, right, bottom) in zip(
                self.room, (m.box for m in self.sheet.marks), strict=True
            )
        ]
        if min(room, default=0) < 0:
            return False
        self.room = room
        width = self.pen * (self.random.uniform(0.55, 1.35) if self.random.random() < 0.25 else 1)
        ink_strokes(self.canvas, strokes, width)
        return True

    def add(self, kind: str, label: str, strokes: list[Path], **attributes: str) -> Mark | None:
        """Draw a mark that is no task symbol, and keep its label."""
        if not self.draw(strokes, kind):
            return None
        name = f"m{len(self.sheet.others) + 1}"
        mark = Mark(
            label, box_of(strokes, self.pen / 2), strokes, kind=kind, id=name, attributes={**attributes}
        )
        self.sheet.others.append(mark)
        return mark

    def clear_spot(self, points: Path, at: complex, reach: float, kind: str) -> complex:
        """The nearest of some places within reach where a mark is clear of other ink; else the clearest."""
        turn, tried = compass(self.random.uniform(0, 360)), list[tuple[float, int, complex]]()
        for spot in at + reach * turn * SPIRAL:
            tried.append((self.collisions(points + spot), len(tried), spot))
            if tried[-1][0] < 0.4 * COLLISIONS[kind] * self.carelessness:
                break
        return complex(min(tried)[2])

    def add_words(self, figure: Figure, at: complex, owner: Mark | None) -> None:
        for text, strokes in figure.words:
            link = {"of": owner.id} if owner else {}
            self.add("text", "text", [stroke + at for stroke in strokes], text=text, **link)

    def write(self, pattern: str, at: complex, along: complex, **link: str) -> None:
        text, height = (
            writing.invent(pattern, self.random),
            self.text_height * self.random.uniform(0.8, 1.3),
        )
        if strokes := writing.word(text, 0, along, height, self.random):
            at = self.clear_spot(dense(strokes), at, 2 * height, "text")
            self.add("text", "text", [stroke + at for stroke in strokes], text=text, **link)

    def add_unit(self, at: complex, largest: float = np.inf) -> Mark | None:
        assert self.catalogue.units
        size = min(self.unit_size * self.random.uniform(0.85, 1.2), largest)
        if size < 7 * self.pen:
            return None
        unit = units.draw_unit(self.catalogue.units, self.random, size, self.pen)
        # The whole of a frame must be clear, and not only its lines.
        area = np.concatenate([dense([unit.frame * share]) for share in (1, 0.7, 0.4)])
        at = self.clear_spot(area, at, 0.9 * size, "unit")
        if self.collisions(area + at) > COLLISIONS["unit"] * self.carelessness:
            return None
        if mark := self.add(
            "unit", unit.label, [stroke + at for stroke in unit.figure.strokes], **unit.fields
        ):
            mark.box = box_of([unit.frame + at], self.pen / 2)
            self.add_words(unit.figure, at, mark)
        return mark

    def inked(self, box: Box) -> float:
        """The share of the box that has ink on it already."""
        left, top, right, bottom = (max(0, int(edge)) for edge in box)
        region = slice(top, bottom + 1, 2), slice(left, right + 1, 2)
        return float(np.maximum(self.canvas[region], self.sheet.ink[region]).mean()) / 255

    def stocked(self, name: str, size: float, draw: Callable[[], Figure], upright: bool = False) -> Figure:
        if self.stock is None:
            return draw()
        spare = self.stock.setdefault((name, round(2 * log2(size)), round(2 * log2(self.pen))), [])
        if not spare:
            spare += [draw()] * 3
        any_angle = len(spare) == 2 and not upright
        return spare.pop().turned(self.random.uniform(0, 360) if any_angle else self.random.gauss(0, 8))

    def figure(self, label: str, size: float) -> Figure:
        random, symbol = self.random, self.catalogue.symbols[label]
        tracings = [
            one for one in self.tracings.get(label, ()) if one.suits(size / self.pen) or not symbol.forms
        ]
        if tracings and (not symbol.forms or random.random() < TRACED_SHARE):
            return random.choices(tracings, [one.weight for one in tracings])[0].figure(random, size)
        dashed = not symbol.always_dashed and size > 13 * self.pen and random.random() < DASHED_SHARE
        unlettered = not self.catalogue.look_alikes(label) and random.random() < 0.05
        heading = (
            random.uniform(0, 360) if random.random() < 0.7 else random.gauss(90 * random.randrange(4), 6)
        )
        if (last := self.partner(label)) and last.heading is not None and random.random() < 0.6:
            heading = random.gauss(last.heading, 30)
        letter = None if unlettered else symbol.letter
        for _ in range(ATTEMPTS):  # One that would clog comes back empty.
            figure = Hand(random, size, self.pen, dashed).figure(
                self.form(symbol.forms), heading % 360, letter
            )
            if figure.strokes:
                break
        return figure

    def add_symbol(self, label: str, size: float, crowding: float, at: complex | None = None) -> None:
        """Draw the symbol unless there is no room. `crowding` runs from 0, alone, to 1."""
        figure = self.figure(label, size)
        if not figure.strokes:
            return
        left, top, right, bottom = box_of(figure.strokes, self.pen * 0.8 + size * 0.01)
        for _ in range(ATTEMPTS):
            centre = self.place_for(label, size) if at is None else at
            box = left + centre.real, top + centre.imag, right + centre.real, bottom + centre.imag
            apart = all(overlap(box, mark.box) <= 0.35 * crowding for mark in self.sheet.marks)
            if (
                apart
                and self.inked(box) <= 0.12 * crowding
                and self.draw(strokes := [s + centre for s in figure.strokes], "task")
            ):
                break
        else:
            return
        self.room.append(size * (1 + 5 * crowding) * min(1.6, 0.2 + size / self.pen / 30))
        symbol = self.catalogue.symbols[label]
        mark = Mark(
            label,
            box,
            strokes,
            [[stroke + centre for stroke in letter] for letter in figure.letters] if figure.points else None,
            figure.heading if symbol.directed else None,
            None if symbol.always_dashed else figure.dashed,
            id=f"t{len(self.sheet.marks) + 1}",
        )
        self.sheet.marks.append(mark)
        self.add_words(figure, centre, mark)
        self.surround(mark, figure, centre, crowding)

    def surround(self, mark: Mark, figure: Figure, centre: complex, crowding: float) -> None:
        """Put beside a symbol what usually stands there, and some clutter."""
        size = longer_side(figure.strokes)
        for point, name in figure.near.items():
            if self.random.random() < 0.75 * crowding**0.3:
                spot = figure.points[point]
                room = min((abs(spot - s[0]) for letter in figure.letters for s in letter), default=size)
                near = self.add_clutter(name, centre + spot, 1.5 * room if point == "o" else 1.3 * size)
                if near and near.kind == "unit":
                    mark.attributes["units"] = [*mark.attributes.get("units", []), near.id]
                elif near and near.kind == "area":
                    mark.attributes["target"] = near.id
        for _ in range(round(self.random.uniform(0, 2.6) * crowding)):
            beside = compass(self.random.uniform(0, 360)) * self.pen * self.random.uniform(4, 20)
            self.add_clutter(None, centre + self.point_on(figure.strokes) + beside)

    def point_on(self, strokes: list[Path]) -> complex:
        stroke = self.random.choices(strokes, [len(stroke) for stroke in strokes])[0]
        return complex(stroke[self.random.randrange(len(stroke))])

    def writing_direction(self) -> complex:
        level = self.random.random() < 0.7
        return writing.slant(self.random) if level else compass(self.random.uniform(0, 180))

    def add_clutter(self, name: str | None, at: complex, largest: float = np.inf) -> Mark | None:
        """Draw a unit, a word, or one of the catalogue's `clutter`; without a name, any of them."""
        random, kinds = self.random, self.catalogue.clutter
        if name is None and (not kinds or random.random() < 0.25):
            self.write("?|?|?|#|? ?", at, self.writing_direction())
            return None
        if self.catalogue.units and (name == "unit" or (name is None and random.random() < 0.27)):
            return self.add_unit(at, largest)
        name = name or random.choices(list(kinds), [kind.weight for kind in kinds.values()])[0]
        kind = kinds[name]
        size = min(self.pen * value(kind.size, random.random()), largest, 2 * max(self.canvas.shape))
        if size < 5 * self.pen:
            return None
        heading = random.gauss(0, 5) if kind.upright and random.random() < 0.85 else random.uniform(0, 360)
        hand = Hand(random, size, self.pen, dashed=random.random() < 0.08)
        hand.height = self.text_height * 0.8
        figure = self.stocked(name, size, lambda: hand.figure(self.form(kind.forms), heading), kind.upright)
        mark = self.add(kind.kind, name, [stroke + at for stroke in figure.strokes])
        if mark or not figure.strokes:
            self.add_words(figure, at, mark)
        return mark

    def add_writing(self) -> None:
        """Lines of text, which must not be taken for symbols."""
        random = self.random
        height, start, printed = self.pen * random.uniform(5, 12), self.anywhere(), random.random() < 0.5
        for row in range(random.randint(1, 8 if printed else 4)):
            text = " ".join(writing.invent("?", random) for _ in range(3))
            at = start + 1.7j * height * row
            if not printed:
                self.add("text", "text", writing.word(text, at, 1, height, random), text=text)
            elif not any(mark.box[1] < at.imag < mark.box[3] + height for mark in self.sheet.marks):
                text = random.choice([text, text.lower(), text.title()]) * 2
                corner = round(at.real - 8 * height), round(at.imag)
                cv2.putText(
                    self.canvas,
                    text,
                    corner,
                    random.choice([0, 2, 3, 4]),
                    height / 22,
                    (255,),
                    round(self.pen / 2 + 0.5),
                )

    def scan(self) -> Sheet:
        """Give the new strokes the look of a scanned marker, and lay them on the sheet."""
        random, canvas = self.random, self.canvas
        specks = [np.array([self.anywhere()] * 2) for _ in range(random.choice([0, 0, 3, 25]))]
        ink_strokes(canvas, specks, self.pen * 0.7)
        if self.pen > 2.5 and random.random() < 0.85:
            reach = 2 * round(self.pen * random.uniform(0.25, 0.42)) + 1
            height, width = canvas.shape
            field = (
                np.tile(grain(random.randrange(5)), (2 + height // GRAIN_SIDE, 2 + width // GRAIN_SIDE))
                if max(height, width) > GRAIN_SIDE
                else grain(random.randrange(5))
            )
            top, left = random.randint(0, len(field) - height), random.randint(0, field.shape[1] - width)
            soft = cv2.blur(canvas, (reach, reach))
            if random.random() < 0.2:  # A marker that is running dry.
                soft = cv2.convertScaleAbs(soft, alpha=random.uniform(0.66, 0.9))
            canvas = cv2.compare(soft, field[top : top + height, left : left + width], cv2.CMP_GT)
        return Sheet(np.maximum(self.sheet.ink, canvas), self.sheet.marks, self.sheet.others)

    def add_symbols(self, labels: Sequence[str], sizes: tuple[float, float], crowding: float) -> None:
        for label in labels:
            smallest = min(max(sizes[0], SMALLEST_IN_PENS * self.pen), sizes[1])
            # Symbols with letters or teeth are not drawn as small as plain ones: they would clog.
            smallest = min(smallest * (1.55 if self.catalogue.symbols[label].letter else 1), sizes[1])
            size = log_uniform(self.random, smallest, sizes[1])
            for _ in range(1 + (self.random.random() < PAIRED_SHARE * crowding**0.5)):
                self.add_symbol(label, size, crowding)

    def fill(self, labels: Sequence[str], sizes: tuple[float, float], crowding: float, clutter: int) -> Sheet:
        self.add_symbols(labels, sizes, crowding)
        for _ in range(clutter):
            self.add_clutter(None, self.anywhere())
        if clutter and self.random.random() < (0.08 if self.sheet.marks else 0.3):
            self.add_writing()
        return self.scan()
