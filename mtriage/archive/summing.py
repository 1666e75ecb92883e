"""Runs a folder's analysers again, to sum up its results as they have been corrected."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from mtriage.errors import SetupError
from mtriage.model.results import Result
from mtriage.plugins.base import Analyser
from mtriage.plugins.element import Element, Place
from mtriage.plugins.findings import as_findings
from mtriage.plugins.registry import Registry, from_source, options_of
from mtriage.text import all_readable


def summing_analysers(steps: list[dict[str, Any]]) -> list[Analyser]:
    """Those that load here and sum up. The archive must open even if a model has been moved."""
    registry, found = Registry(), []
    kind: Any = Analyser
    for step in steps:
        with suppress(SetupError, OSError, ValueError):
            file = Path(step["name"])
            plugin = (
                from_source(file, file.read_bytes(), kind)
                if file.suffix == ".py"
                else registry.find(step["name"], kind)
            )
            if "summary" in plugin.gives or plugin.finish is not Analyser.finish:
                found.append(plugin(options_of(plugin).model_validate(step["config"])))
                found[-1].derived = step["derived"]
    return found


def summary_of(result: Result, path: Path, analysers: list[Analyser]) -> list[dict[str, Any]]:
    sentences: list[dict[str, Any]] = []
    element = Element(
        Place(result["id"], result["source"], path), result | {"marks": result["detections"]}, None
    )
    for analyser in analysers:
        sentences += [
            s.model_dump(exclude_defaults=True) for s in as_findings(analyser.analyse(element)).summary
        ]
    return list(map(all_readable, sentences))
