"""The Python API and the plugin API. Names load on first use, so that importing the package costs nothing."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mtriage.api.reading import read
    from mtriage.api.running import Results, run
    from mtriage.errors import InputError, SetupError, Skip
    from mtriage.files import digest_of, write_lines
    from mtriage.model.labels import Attribute, Kind, Label, LabelSet
    from mtriage.model.marks import Detection
    from mtriage.model.placement import Placement
    from mtriage.model.results import Result
    from mtriage.plugins.base import Analyser, Selector, hookimpl
    from mtriage.plugins.batch import Batch, Overview
    from mtriage.plugins.element import Element, Sampling, SourceFile
    from mtriage.plugins.findings import Findings, Sentence, Verdict
    from mtriage.plugins.folders import FolderOptions, FolderSelector
    from mtriage.plugins.options import (
        ExistingPath,
        Location,
        Options,
        Rate,
        canonical,
        fixed_part,
        locate,
        must_exist,
        nearest,
    )

__all__ = [
    "Analyser",
    "Attribute",
    "Batch",
    "Detection",
    "Element",
    "ExistingPath",
    "Findings",
    "FolderOptions",
    "FolderSelector",
    "InputError",
    "Kind",
    "Label",
    "LabelSet",
    "Location",
    "Options",
    "Overview",
    "Placement",
    "Rate",
    "Result",
    "Results",
    "Sampling",
    "Selector",
    "Sentence",
    "SetupError",
    "Skip",
    "SourceFile",
    "Verdict",
    "canonical",
    "digest_of",
    "fixed_part",
    "hookimpl",
    "locate",
    "must_exist",
    "nearest",
    "read",
    "run",
    "write_lines",
]

_HOMES = [
    "errors",
    "files",
    "model.labels",
    *(f"plugins.{name}" for name in ("options", "findings", "element", "batch", "base", "folders")),
    "api.running",
    "api.reading",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'mtriage' has no attribute {name!r}")
    homes = (import_module(f"mtriage.{home}") for home in _HOMES)
    return next(getattr(home, name) for home in homes if hasattr(home, name))
