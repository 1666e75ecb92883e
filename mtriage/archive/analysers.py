"""Loads the analysers of a folder's last run from its stored config."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mtriage.errors import SetupError
from mtriage.model.chain import ChainRecord
from mtriage.model.labels import LabelSet
from mtriage.plugins.base import Analyser
from mtriage.plugins.chains import reruns_among, step_names
from mtriage.plugins.registry import Registry, from_source, options_of

UNLOADABLE = SetupError, OSError, ValueError


def stored_analysers(steps: list[dict[str, Any]]) -> list[Analyser | None]:
    """None for one that does not load here. The archive must open even if a model has been moved."""
    registry = Registry()
    kind: Any = Analyser

    def load(step: dict[str, Any]) -> Analyser | None:
        with suppress(*UNLOADABLE):
            file = Path(step["name"])
            plugin: type[Analyser] = (
                from_source(file, file.read_bytes(), kind)
                if file.suffix == ".py"
                else registry.find(step["name"], kind)
            )
            analyser = plugin(options_of(plugin).model_validate(step["config"]))
            analyser.derived = step["derived"]
            return analyser
        return None

    return list(map(load, steps))


def format_1_labels(steps: list[dict[str, Any]]) -> LabelSet:
    """Format 1 stored no label set, so the installed plugins are asked. No plugin in a file had one."""
    sets = []
    for analyser in filter(None, stored_analysers([s for s in steps if not s["name"].endswith(".py")])):
        with suppress(*UNLOADABLE):
            sets.append(analyser.label_set())
    return LabelSet.union(sets)


def format_1_chain(analysers: Sequence[Analyser | None], labels: LabelSet) -> ChainRecord:
    names = step_names(analyser.name if analyser else "" for analyser in analysers)
    return ChainRecord(labels=labels, steps=names, reruns=reruns_among(analysers), settled=len(analysers))
