"""A YAML file that knows the line of each value, and checks its parts against pydantic models."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from mtriage.errors import SetupError
from mtriage.plugins.options import holds_a_path, nearest

MOST_BYTES = 1_000_000
MOST_VALUES = 200_000
"""Counted with aliases followed, since a few lines of them can stand for billions of values."""
MOST_CHARACTERS = 10_000_000
"""Of all keys and values, counted in the same way."""
MOST_DEPTH = 40
NOT_YAML = re.compile(r"[*~]|\{\w+\}")
"""A pattern or a path can start like this, which YAML would take for something else."""

Trail = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)


def field_names(annotation: Any) -> Iterator[str]:
    """The keys of a model, and of the models inside it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield from annotation.model_fields
        inner = [field.annotation for field in annotation.model_fields.values()]
    else:
        inner = list(get_args(annotation))
    for part in inner:
        if part is not annotation:
            yield from field_names(part)


class Document:
    def __init__(self, name: str, text: bytes, base: Path) -> None:
        self.name, self.base = name, base
        self.places: dict[Trail, str] = {}
        self.spellings: dict[Trail, str] = {}
        self.bases: dict[Trail, Path] = {}
        self.value: Any = self.parse(text, (), None)
        if not isinstance(self.value, dict):
            raise SetupError(
                f"{name} {'is empty' if self.value is None else 'must hold keys and their values'}"
            )

    @classmethod
    def read(cls, path: Path) -> "Document":
        try:
            with path.open("rb") as file:
                text = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise SetupError(f"{path}: {error.strerror}") from error
        if len(text) > MOST_BYTES:
            raise SetupError(f"{path} is larger than the limit of {MOST_BYTES:,} bytes")
        return cls(str(path), text, path.absolute().parent)

    def parse(self, text: bytes | str, root: Trail, origin: str | None) -> Any:
        """The value of some YAML, noting where each part of it stands."""
        characters = 0

        def spelling(node: yaml.ScalarNode, trail: Trail) -> str:
            nonlocal characters
            if (characters := characters + len(node.value)) > MOST_CHARACTERS:
                self.fail(trail[:1], f"is past the limit of {MOST_CHARACTERS:,} characters")
            return str(node.value)

        def note(node: yaml.Node, trail: Trail, line: int) -> None:
            self.places[trail] = origin or f"{self.name}, line {line + 1}"
            if len(self.places) > MOST_VALUES or len(trail) > MOST_DEPTH:
                self.fail(trail[:1], f"is past the limit of {MOST_VALUES:,} values or {MOST_DEPTH} levels")
            if isinstance(node, yaml.ScalarNode):
                self.spellings[trail] = spelling(node, trail)
            elif isinstance(node, yaml.SequenceNode):
                for index, item in enumerate(node.value):
                    note(item, (*trail, index), item.start_mark.line)
            else:
                keys = set()
                for key, item in node.value:
                    if not isinstance(key, yaml.ScalarNode):
                        problem = "a key must be plain text, not a list or a mapping"
                        raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                    name: str | int = spelling(key, trail)
                    if key.tag == "tag:yaml.org,2002:int":
                        name = loader.construct_yaml_int(key)
                    note(item, (*trail, name), key.start_mark.line)
                    if name in keys:
                        self.fail((*trail, name), "is given twice")
                    keys.add(name)

        try:
            loader = yaml.SafeLoader(text)
            if (node := loader.get_single_node()) is None:
                return None
            note(node, root, node.start_mark.line)
            return loader.construct_document(node)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            where = origin or f"{self.name}, line {mark.line + 1 if mark else 1}"
            problem = ", ".join(filter(None, [error.context, error.problem]))
            if "escape" in problem:
                problem += "; put a Windows path in single quotes"
            elif r"'\t'" in problem:
                problem = "there is a tab; indent with spaces"
            elif isinstance(text, bytes) and "\N{NO-BREAK SPACE}".encode() in text:
                problem += "; the file has no-break spaces, which must be plain ones"
            elif "alias" in problem:
                problem += "; put a pattern that starts with * in quotes"
            elif isinstance(text, bytes) and re.search(rb"[:\-\[,] *\{\w+\}", text):
                problem += "; put a pattern that has braces in quotes"
            raise SetupError(f"{where}: not valid YAML: {problem}") from error
        except yaml.reader.ReaderError as error:
            raise SetupError(
                f"{self.name} is not UTF-8 text (at position {error.position}); save it as UTF-8"
            ) from error
        except (ValueError, RecursionError) as error:
            raise SetupError(f"{origin or self.name}: not valid YAML: {error}") from error

    def get(self, trail: Trail) -> Any:
        value = self.value
        for step in trail:
            value = value[step]
        return value

    def put(self, trail: Trail, value: Any) -> None:
        self.get(trail[:-1])[trail[-1]] = value

    def override(self, trail: Trail, text: str, origin: str, literal: bool = False) -> None:
        """Set a value from the command line, where paths start at the working directory."""
        self.places[trail], self.spellings[trail], self.bases[trail] = origin, text, Path.cwd()
        self.put(trail, text if literal or NOT_YAML.match(text) else self.parse(text, trail, origin))

    def wrap(self, trail: Trail) -> None:
        """Make a lone value a list of one."""
        self.put(trail, [self.get(trail)])
        for notes in (self.places, self.spellings):
            for old in [old for old in notes if old[: len(trail)] == trail]:
                notes[(*trail, 0, *old[len(trail) :])] = notes[old]

    def fail(self, trail: Trail, problem: str, named: bool = True) -> NoReturn:
        known = next(trail[:length] for length in range(len(trail), -1, -1) if trail[:length] in self.places)
        key = next((step for step in reversed(trail) if isinstance(step, str)), "the file")
        raise SetupError(f"{self.places[known]}: {f'{key} ' if named else ''}{problem}")

    def check(self, model: type[Model], trail: Trail = ()) -> Model:
        """The part at `trail` as a model. What people type for short is first spelt out."""
        for overridden, base in self.bases.items():
            field = model.model_fields.get(str(overridden[-1])) if overridden[:-1] == trail else None
            if field and holds_a_path(field) and self.get(overridden) is not None:
                self.put(overridden, str(base / Path(self.spellings[overridden]).expanduser()))
        while True:
            try:
                return model.model_validate(self.get(trail), context={"base": self.base})
            except ValidationError as invalid:
                errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
                at = self.reach((*trail, *errors[0]["loc"]))
                if not self.mend(at, errors[0], trail):
                    self.explain(at, errors[0], model)

    def reach(self, trail: Trail) -> Trail:
        """The trail without the steps that pydantic adds for the members of a union."""
        reached: Trail = ()
        for step in trail:
            value = self.get(reached)
            if step in (
                value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
            ):
                reached = (*reached, step)
        return reached

    def mend(self, at: Trail, error: ErrorDetails, root: Trail) -> bool:
        value, kind = self.get(at), error["type"]
        if at == root or kind in ("extra_forbidden", "missing"):
            return False
        if value is None and isinstance(at[-1], str):
            del self.get(at[:-1])[at[-1]]
        elif (
            kind in ("string_type", "path_type")
            and at in self.spellings
            and not isinstance(value, str | None)
        ):
            self.put(at, self.spellings[at])  # A folder named 2024, 010 or no.
        elif kind == "list_type" and not isinstance(value, list):
            self.wrap(at)
        else:
            return False
        return True

    def explain(self, at: Trail, error: ErrorDetails, model: type[BaseModel]) -> NoReturn:
        kind, given = error["type"], self.spellings.get(at, error["input"])
        if kind in ("extra_forbidden", "invalid_key"):
            key, keys = str(error["loc"][-1]), list(model.model_fields)
            hint = nearest(key, keys if len(error["loc"]) == 1 else ()) or nearest(key, field_names(model))
            listed = f"; the keys are {', '.join(keys)}" if keys else "; this takes no keys"
            self.fail(
                at, f"unknown key {key}{hint or (listed if len(error['loc']) == 1 else '')}", named=False
            )
        if kind == "missing":
            self.fail((*at, error["loc"][-1]), "is required, and has no value")
        if kind == "value_error":
            self.fail(at, error["msg"].removeprefix("Value error, "), named=False)
        if kind in ("model_type", "dict_type"):
            self.fail(at, "must hold keys and their values")
        choices = re.findall("'(.*?)'", error.get("ctx", {}).get("expected", ""))
        wanted = error["msg"].removeprefix("Input ").partition(", unable to")[0].partition(" for <class")[0]
        self.fail(at, f"{wanted[0].lower()}{wanted[1:]}, got {given!r:.80}{nearest(str(given), choices)}")
