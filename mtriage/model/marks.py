"""The one type for everything that is found on a picture."""

from typing import Annotated, Any, Required, Self, TypedDict, cast

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from mtriage.model.values import Data, Model, plain

DETECTION = "detection"
"""The kind of a mark that is given none."""

Edges = tuple[float, float, float, float]
Pixel = Annotated[int, BeforeValidator(lambda value: round(value) if isinstance(value, float) else value)]
Stroke = Annotated[list[tuple[Pixel, Pixel]], Field(min_length=1)]


class MarkRecord(TypedDict, total=False):
    """A Detection as JSON. Its attributes and links are further keys."""

    id: Required[str]
    kind: str
    label: Required[str]
    score: Required[float]
    box: Required[list[float]]
    strokes: list[list[list[int]]]
    letter: str | None
    letter_box: list[float]
    uncertain: bool
    corrected: bool
    heading: float
    dashed: bool
    meaning: str
    alternative: str
    cutoff: float
    evidence: dict[str, Any]
    pack: str


def in_order(box: Edges) -> Edges:
    if box[0] > box[2] or box[1] > box[3]:
        raise ValueError(f"a box is left, top, right, bottom, which {box} is not")
    return box


class Detection(Model):
    """A mark of any kind. Any further keyword is an attribute or a link, which its kind must declare."""

    model_config = ConfigDict(extra="allow")

    id: str = Field("", pattern=r"^[\w-]{0,40}$")
    """Unique on its picture. Give one if another mark or a sentence refers to it; otherwise the run does."""
    kind: str = DETECTION
    """One that the chain declares. Results list every kind but the default under `marks`."""
    label: str
    """What it is, within its kind."""
    score: float = Field(ge=0, le=1)
    """The probability that the label and the box are right."""
    box: Annotated[Edges, AfterValidator(in_order)]
    """Left, top, right and bottom, in the pixels of the source as a viewer shows it."""
    strokes: list[Stroke] = []
    """Its own ink, as polylines of x, y in the source's whole pixels."""
    letter: str | None = None
    """The letter that tells it from its look-alikes."""
    letter_box: Edges | None = None
    """Where that letter is."""
    uncertain: bool = False
    """Whether a person should look at it."""
    corrected: bool = False
    """Whether a person has confirmed it, or put it there."""
    heading: float | None = None
    """Degrees clockwise from the top of the sheet."""
    dashed: bool | None = None
    """Whether it is drawn with dashes."""
    meaning: str | None = None
    """What its label means."""
    alternative: str | None = None
    """Another label that it may well be."""
    cutoff: float = 0
    """With a score below this it is a weak candidate: later steps see it, and output leaves it out."""
    evidence: Data = {}
    """What the score rests on, as JSON."""
    pack: str | None = None
    """The folder of the model pack that the evidence belongs to; empty for the one that ships."""

    @model_validator(mode="after")
    def holds_only_json(self) -> Self:
        if self.model_extra:
            self.model_extra.update(plain(self.model_extra))
        return self

    @property
    def weak(self) -> bool:
        """Whether its score is below its cut-off."""
        return self.score < self.cutoff

    @property
    def attributes(self) -> dict[str, Any]:
        """The attributes and links that it has been given, by name."""
        return dict(self.model_extra or {})

    def get(self, name: str) -> Any:
        """An attribute, or None if it has not been given."""
        return (self.model_extra or {}).get(name)

    def linked(self, name: str) -> list[str]:
        """The ids in a link, whether it holds one, several or none."""
        return ids_in(self.get(name))

    def record(self) -> MarkRecord:
        """The form in which it is stored. Fields that have their default are left out."""
        return cast(MarkRecord, {"id": self.id} | self.model_dump(mode="json", exclude_defaults=True))


def ids_in(link: Any) -> list[str]:
    return [link] if isinstance(link, str) else list(link or ())


def kind_of(mark: MarkRecord) -> str:
    return mark.get("kind", DETECTION)


def is_weak(mark: MarkRecord) -> bool:
    return mark["score"] < mark.get("cutoff", 0)


def attributes_of(mark: MarkRecord) -> dict[str, Any]:
    return {name: value for name, value in mark.items() if name not in MarkRecord.__annotations__}


def updated(mark: MarkRecord, changes: dict[str, Any]) -> MarkRecord:
    """The mark with new values. A field that is set to None is left out, as in `Detection.record`."""
    unset = {name for name, value in changes.items() if value is None} & MarkRecord.__annotations__.keys()
    return cast(MarkRecord, {name: value for name, value in {**mark, **changes}.items() if name not in unset})
