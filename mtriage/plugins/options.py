"""What a plugin's options are made of."""

import glob
import re
from collections.abc import Iterable
from difflib import get_close_matches
from fractions import Fraction
from pathlib import Path
from types import UnionType
from typing import Annotated, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo
from pydantic.fields import FieldInfo


class Options(BaseModel):
    """Subclass this with one field an option. A field's docstring is its help."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False)


def canonical(name: str) -> str:
    """The same for a name in any letter case, with or without spaces, `_` and `-`."""
    return re.sub("[-_ ]", "", name).lower()


def nearest(word: str, choices: Iterable[str]) -> str:
    """A question to end a message with, or nothing if no choice is like the word."""
    by_case = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_case, n=1, cutoff=0.6)
    return f"; did you mean {by_case[close[0]]}?" if close else ""


def locate(path: Path, info: ValidationInfo) -> Path:
    base: Path = (info.context or {}).get("base", Path())
    try:
        return (base / path.expanduser()).resolve()
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be followed: {error}") from error


def must_exist(path: Path) -> Path:
    try:
        if path.exists():
            return path
        missing = next(part for part in (*reversed(path.parents), path) if not part.exists())
        beside = [entry.name for entry in missing.parent.iterdir()]
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from error
    raise ValueError(f"{path} does not exist{nearest(missing.name, beside)}")


Location = Annotated[Path, AfterValidator(locate)]
"""A path that starts at the config file, with `~` expanded."""

ExistingPath = Annotated[Location, AfterValidator(must_exist)]


def fraction(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"\d{1,9} */ *[1-9]\d{0,8}", value):
        return float(Fraction(value.replace(" ", "")))
    return value


Rate = Annotated[float, BeforeValidator(fraction), Field(gt=0)]
"""So many a second, as in 2, 0.5 or 1/10."""


def holds_a_path(field: FieldInfo) -> bool:
    members = get_args(field.annotation) if get_origin(field.annotation) in (Union, UnionType) else ()
    return Path in (field.annotation, *(getattr(member, "__origin__", member) for member in members))


def fixed_part(path: Path) -> Path:
    """The path itself or, for a pattern, the folder that it starts from."""
    return next(part for part in (path, *path.parents) if not glob.has_magic(str(part)) or part.exists())
