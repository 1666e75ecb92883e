"""The part of a catalogue that says how marks are named, tied together and put into words."""

import re
from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Usage(Entry):
    """How a task is used on a sheet and in a sentence."""

    verb: str | None = None
    """In the infinitive. By default, the label."""
    unit: Literal["behind", "tail", "middle", "beside"] = "behind"
    """Where its unit stands. "tail" is for arrows that may be long and bent."""
    name: str = "at"
    """The word before its name."""
    target: str | None = "towards"
    """The word before its target: empty for a direct object, and null if it takes none."""


class Measure(Entry):
    """A control measure that is known by the prefix of its name."""

    kind: Literal["line", "area", "point", "obstacle"]
    prefixes: list[str]
    plural: str | None = None
    """By default, the label and an s."""


class Briefing(Entry):
    tasks: dict[str, Usage] = {}
    measures: dict[str, Measure] = {}
    """By label, in the order in which they are briefed."""
    notes: list[re.Pattern[str]] = []
    """Patterns for whole lines of writing that name nothing."""
    asides: re.Pattern[str] | None = None
    """What may follow a name on its line and is no part of it, such as a time."""
    parents: dict[str, str] = {}
    """For an echelon, the one above it, where that is beyond doubt."""

    @cached_property
    def prefixes(self) -> dict[str, str]:
        """The label that each prefix stands for."""
        return {prefix: label for label, measure in self.measures.items() for prefix in measure.prefixes}
