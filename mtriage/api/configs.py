"""Turns the arguments of the Python API into what the config loader takes."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mtriage.config.document import Document

StrPath = str | os.PathLike[str]
ConfigLike = StrPath | Mapping[str, Any]


def copied(value: Any) -> Any:
    """A copy of nested mappings and lists, which the loader is free to change. Other values are shared."""
    if isinstance(value, Mapping):
        return {key: copied(item) for key, item in value.items()}
    return [copied(item) for item in value] if type(value) is list else value


def document_of(config: ConfigLike, name: str = "the config") -> Document:
    """The paths in a mapping start at the working directory, and `name` stands for it in messages."""
    if not isinstance(config, Mapping):
        return Document.read(Path(config).expanduser())
    document = Document(name, b"{}", Path.cwd())
    document.places[()] = name
    document.value |= copied(config)
    return document


def as_settings(settings: Mapping[str, object] | None) -> list[str]:
    """Each item in the form that `--set` takes."""

    def plain(value: Any) -> object:
        return value.tolist() if hasattr(value, "tolist") else os.fspath(value)

    return [
        f"{key}={json.dumps(value, default=plain, ensure_ascii=False)}"
        for key, value in (settings or {}).items()
    ]


def warn_of(notes: Iterable[str]) -> None:
    """What the command prints as notes, a public function gives its caller as warnings."""
    for note in notes:
        warnings.warn(note, stacklevel=3)
