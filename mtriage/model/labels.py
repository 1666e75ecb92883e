"""What an analyser declares of its marks. The report, review, search and exports work from this alone."""

from collections.abc import Callable, Container, Iterable
from itertools import count
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from mtriage.errors import InputError
from mtriage.model.marks import DETECTION, Detection, MarkRecord, attributes_of, ids_in, kind_of, updated
from mtriage.model.values import Model

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
MOST_CHARACTERS = 10_000


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


class Label(Model):
    """One thing that a mark of some kind can be."""

    meaning: str | None = None
    """A phrase for a glossary."""
    icon: str = ""
    """SVG path data within a square from 0 to 100."""


class Attribute(Model):
    """Something that a mark can have. It is null where it is absent or was not read."""

    type: Literal["text", "number", "flag", "choice", "point", "link", "links"] = "text"
    """A point is x, y in the source's pixels. A link is another mark's id, and links are a list of ids."""
    choices: list[str] = []
    """The values of a choice. Each is a search term."""
    to: list[str] = []
    """The kinds that a link may lead to. By default, any."""

    @model_validator(mode="after")
    def has_choices_if_it_is_one(self) -> Self:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError('`choices` go with the type "choice", which needs some')
        return self

    @property
    def is_link(self) -> bool:
        """Whether it holds ids."""
        return self.type in ("link", "links")

    def problem_with(self, value: Any) -> str | None:
        """What the value should have been, if it does not fit."""
        items = value if isinstance(value, list) else None
        fits, wanted = {
            "text": (
                isinstance(value, str) and len(value) <= MOST_CHARACTERS,
                f"text of up to {MOST_CHARACTERS:,} characters",
            ),
            "number": (is_number(value), "a number"),
            "flag": (isinstance(value, bool), "true or false"),
            "choice": (value in self.choices, f"one of {', '.join(self.choices)}"),
            "point": (items and len(items) == 2 and all(map(is_number, items)), "x and y"),
            "link": (isinstance(value, str), "an id"),
            "links": (items is not None and all(isinstance(one, str) for one in items), "a list of ids"),
        }[self.type]
        return None if fits or value is None else wanted


class Kind(Model):
    """One kind of mark."""

    labels: dict[str, Label] = {}
    """What a mark of this kind can be. If there are none, review takes any label."""
    attributes: dict[Name, Attribute] = {}
    """Its attributes and links, by name."""
    noun: str = ""
    """What people call one, if not by the kind's name."""
    prefix: str = Field("", pattern=r"^[a-z]{0,8}$")
    """How the ids that the run gives begin. By default, with the first letter of the kind's name."""

    @model_validator(mode="after")
    def hides_no_field(self) -> Self:
        if taken := self.attributes.keys() & Detection.model_fields.keys():
            raise ValueError(f"every mark has the field {min(taken)}, so no attribute can have that name")
        return self

    def merged(self, later: "Kind") -> "Kind":
        return Kind(
            labels=self.labels | later.labels,
            attributes=self.attributes | later.attributes,
            noun=self.noun or later.noun,
            prefix=self.prefix or later.prefix,
        )


class LabelSet(Model):
    """The kinds of mark that a step gives, and the attributes that it adds to earlier steps' kinds."""

    kinds: dict[Name, Kind] = {}
    """By name. "detection" is the kind of marks that are given none."""

    @classmethod
    def union(cls, sets: Iterable["LabelSet"]) -> "LabelSet":
        """What a whole chain declares."""
        kinds = {DETECTION: Kind()}
        for one in sets:
            kinds |= {
                name: kinds[name].merged(kind) if name in kinds else kind for name, kind in one.kinds.items()
            }
        return cls(kinds=kinds)

    def kind(self, name: str) -> Kind:
        """The kind of that name, or one that declares nothing."""
        return self.kinds.get(name) or Kind()

    def check(self, mark: MarkRecord) -> None:
        """Raises InputError if the mark's kind or attributes are not as they were declared."""
        name = kind_of(mark)
        if name != DETECTION and name not in self.kinds:
            raise InputError(f"no step declares the kind {name} in its `label_set`")
        for key, value in attributes_of(mark).items():
            if (attribute := self.kind(name).attributes.get(key)) is None:
                raise InputError(f"no step declares the attribute {key} of a {name} in its `label_set`")
            if wanted := attribute.problem_with(value):
                raise InputError(f"the {key} of a {name} must be {wanted}, and is {value!r:.60}")

    def new_id(self, kind: str, taken: Container[object]) -> str:
        """The first id of the kind that is free."""
        prefix = self.kind(kind).prefix or kind[0]
        return next(name for number in count(1) if (name := f"{prefix}{number}") not in taken)

    def links_of(self, mark: MarkRecord) -> dict[str, list[str]]:
        """The ids in each of the mark's links that holds any."""
        declared = self.kinds[kind_of(mark)].attributes if kind_of(mark) in self.kinds else {}
        return {
            name: ids_in(mark.get(name)) for name, one in declared.items() if one.is_link and mark.get(name)
        }

    def relinked(self, mark: MarkRecord, renamed: Callable[[str], str | None]) -> MarkRecord:
        """The mark with each id in its links renamed, or dropped where that gives None."""
        changes: dict[str, Any] = {}
        for name, ids in self.links_of(mark).items():
            new = list(dict.fromkeys(filter(None, map(renamed, ids))))
            changes[name] = new if isinstance(mark.get(name), list) else next(iter(new), None)
        return updated(mark, changes) if changes else mark
