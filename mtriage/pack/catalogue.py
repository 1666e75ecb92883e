"""The catalogue: what each symbol of a pack is called, what it means and how it is drawn."""

from functools import cached_property
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from mtriage.pack.briefing import Briefing, Entry

Span = float | tuple[float, float, float]
"""A fixed number, or the least, usual and greatest value of a free one."""

ORIGIN = "o"
TWIN = "'"
Kind = Literal["unit", "text", "line", "area", "point", "obstacle", "grid"]
UNNAMED = "other"
"""The label of a mark of which only the kind is known."""
BOUNDARY = "boundary"
"""The label of a line with an echelon mark in it."""
STRENGTHS = {"+": "reinforced", "(+)": "reinforced", "(-)": "reduced"}
"""What may stand at the upper right of a unit."""
PREFIX_WEIGHT = 4
"""A prefix such as OBJ is written as often as this many names."""
KINDS: tuple[Kind, ...] = get_args(Kind)
"""What the ink that is no task symbol can be."""


Sketch = Annotated[str, Field(pattern=r"^~?\d\d(( |,~?|\|~?)\d\d)*$")]
"""Strokes on a grid of 0 to 8. A point is two digits, x then y. Commas part strokes, "~" starts a curve,
and "|" parts the different ways of drawing it."""


class Ticks(Entry):
    """Marks along a stroke. A positive length is to the left of the pen's travel."""

    count: Span
    length: Span
    shape: Literal["line", "tooth", "scallop"] = "line"
    angle: float | None = None


class Stroke(Entry):
    """One movement of the pen through named control points, with what is added to it."""

    line: str | None = None
    curve: str | None = None
    arc: tuple[str, str, Span] | None = None
    beside: str | None = None
    both: bool = False
    head: Literal["arrow", "cross", "slash"] | None = None
    ticks: Ticks | None = None
    zigzag: Ticks | None = None
    letter: Span | None = None
    write: str | None = None
    dashed: bool = False
    hidden: bool = False
    chance: float = 1

    @model_validator(mode="after")
    def has_one_path(self) -> Self:
        if [self.line, self.curve, self.arc].count(None) != 2:
            raise ValueError("a stroke needs exactly one of line, curve and arc")
        return self

    @property
    def names(self) -> list[str]:
        return list(self.arc[:2]) if self.arc else (self.line or self.curve or "").split()


class Form(Entry):
    """One way to draw a shape, pointing up. A point is (parent, compass angle, distance)."""

    points: dict[str, tuple[str, Span, Span]]
    strokes: list[Stroke] = Field(min_length=1)
    near: dict[str, str] = {}
    weight: float = 1

    @model_validator(mode="after")
    def names_known_points(self) -> Self:
        known = {ORIGIN}
        for name, (parent, _, _) in self.points.items():
            if parent not in known:
                raise ValueError(f"point {name} starts from {parent}, which is not defined before it")
            known.add(name)
        used = [name for stroke in self.strokes for name in (*stroke.names, stroke.beside or ORIGIN)]
        for name in (*used, *self.near):
            if name.removesuffix(TWIN) not in known:
                raise ValueError(f"there is no point {name}")
        return self


class Symbol(Entry):
    meaning: str
    letter: str | None = Field(None, pattern="^[A-Z]{1,5}$")
    """Or a short word, which a stroke of its forms must `write`."""
    family: str | None = None
    directed: bool = False
    always_dashed: bool = False
    """Whether dashes are part of its form, and so do not mean that it is planned."""
    size: Span = (13, 30, 110)
    """Its longer side on a plan, in pen widths."""
    forms: list[Form] = []


class Clutter(Entry):
    """A shape that is drawn on sheets and is no symbol. Its size is in pen widths."""

    size: Span
    kind: Kind = "line"
    upright: bool = False
    weight: float = 1
    forms: list[Form] = Field(min_length=1)


class Frame(Entry):
    """A unit's frame. `inner` is the share of its width and height that the icon takes."""

    outline: Sketch
    aspect: Span = 1
    inner: float = 1
    weight: float = 1


class Units(Entry):
    """How units are drawn: a frame for each side, an icon for each type, and a mark for each echelon."""

    size: Span
    frames: dict[str, Frame] = Field(min_length=1)
    types: dict[str, Sketch] = Field(min_length=1)
    echelons: dict[str, Sketch] = Field(min_length=1)
    weights: dict[str, float] = {}
    """How often each type and echelon is drawn. The rest have 1."""
    boundaries: dict[str, str] = {}
    """The echelon of each row of bars ("|") or dots (".") that may stand in a boundary."""
    lettered: list[str] = []
    """The echelons whose designation is a letter. The rest have numbers."""
    tables: list[str] = []
    """The titles of a task-organisation table."""


class Writing(Entry):
    """What is written on sheets. In a pattern "?" is a made-up word, "#" a short tag and "%" a digit."""

    alphabet: str = Field(min_length=2)
    patterns: list[str] = ["?"]
    """What the recogniser practises on, besides the vocabulary and the prefixes."""
    vocabulary: list[str] = []
    """Words that are likely on any sheet, with spaces between them. Others are read too, if less readily."""


class Catalogue(Entry):
    """Symbols in label order. `lettered` names the families whose letter tells them apart."""

    format: Literal[1, 2]
    symbols: dict[str, Symbol] = Field(min_length=1)
    clutter: dict[str, Clutter] = {}
    units: Units | None = None
    writing: Writing | None = None
    lettered: list[str] = []
    briefing: Briefing | None = None

    @model_validator(mode="after")
    def refers_to_what_exists(self) -> Self:
        for label, symbol in self.symbols.items():
            if symbol.family in self.lettered and not self.look_alikes(label):
                raise ValueError(f"{label} is in a lettered family in which no symbol has a letter")
            for name in (name for form in symbol.forms for name in form.near.values()):
                if name not in self.clutter and not (name == "unit" and self.units):
                    raise ValueError(f"{label} is drawn near {name}, which is not under clutter")
        return self

    @cached_property
    def labels(self) -> list[str]:
        return list(self.symbols)

    @cached_property
    def families(self) -> list[str]:
        """The detector's classes. A symbol with no look-alike is a family of its own."""
        return list(dict.fromkeys(self.family(label) for label in self.symbols))

    @cached_property
    def letters(self) -> list[str]:
        """The glyph reader's classes."""
        letters = {letter for label in self.symbols for letter in self.look_alikes(label)}
        return sorted(letters, key=lambda letter: (len(letter), letter))

    @cached_property
    def prefixes(self) -> list[str]:
        return list(self.briefing.prefixes) if self.briefing else []

    @cached_property
    def words(self) -> list[str]:
        """What the recogniser expects to read."""
        return (
            " ".join(self.writing.vocabulary if self.writing else []).split() + PREFIX_WEIGHT * self.prefixes
        )

    @cached_property
    def segment_classes(self) -> list[str]:
        """The stroke networks' classes."""
        return [*self.labels, *KINDS]

    def classes_of(self, network: str) -> list[str]:
        """What one of a pack's networks tells apart, in the order of its output."""
        named = {"detector": self.families, "glyphs": self.letters, "classifier": [*self.labels, "clutter"]}
        named["masks"] = named["classifier"]
        if self.writing:
            named["words"] = ["", *self.writing.alphabet]
        if self.units:
            named["units"] = list(self.units.types)
        return named.get(network, self.segment_classes)

    def family(self, label: str) -> str:
        return self.symbols[label].family or label

    def look_alikes(self, label: str) -> dict[str, str]:
        """Letter to label for the family of `label`; empty unless letters tell that family apart."""
        family = self.family(label)
        return {
            symbol.letter: name
            for name, symbol in self.symbols.items()
            if symbol.letter and symbol.family == family and family in self.lettered
        }
