"""Runs one plugin in one line, through the real engine, for a plugin's own tests."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mtriage.api.configs import document_of
from mtriage.api.pictures import as_image
from mtriage.api.reading import with_contents
from mtriage.api.running import run_workflow
from mtriage.config.loading import Overrides, load_workflow
from mtriage.engine.run import Settings
from mtriage.plugins.base import Analyser, Selector
from mtriage.plugins.element import SourceFile
from mtriage.plugins.registry import Registry, options_of
from mtriage.store.ledger import Ledger


@dataclass
class Trial:
    """All that a run of one analyser gave."""

    results: list[dict[str, Any]]
    """A line of results.jsonl for each page or frame. Its `files` map names to contents."""
    files: dict[str, bytes]
    """What `finish` wrote with `batch.write` and `batch.write_bytes`, by name."""
    derived: dict[str, str]
    """What `finish` put in `batch.derived`, by path."""


def run(
    plugin: type[Analyser], image: np.ndarray | Path | str, after: Sequence[str] = (), **options: Any
) -> Trial:
    """Run the analyser on an array, a file or a folder. `after` names the steps that come before it."""
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(image, np.ndarray):
            as_image(image).save(image := Path(scratch, "image.png"))
        config = {
            "folder": str(Path(scratch, "results")),
            "select": {"name": "local", "config": {"source": str(image)}},
            "analyse": [*after, {"name": plugin.name, "config": options}],
        }
        registry = Registry()
        registry.plugins = {
            known: package for known, package in registry.plugins.items() if known.name != plugin.name
        }
        registry.plugins[plugin] = None
        workflow = load_workflow(document_of(config, "the test's options"), Overrides(), registry)
        results = run_workflow(workflow, Settings(debug=True))
        folder, owner = workflow.folder, workflow.analysers[-1].derived
        written = [name for name, entry in Ledger(folder, []).files.items() if entry["owner"] == owner]
        of_elements = {folder / file for result in results for file in result.get("files", [])}
        derived = sorted(set(filter(Path.is_file, (folder / owner).rglob("*"))) - of_elements)
        return Trial(
            [with_contents(result, folder) for result in results],
            {name: (folder / name).read_bytes() for name in written},
            {path.relative_to(folder / owner).as_posix(): path.read_bytes().decode() for path in derived},
        )


def analyse(
    plugin: type[Analyser], image: np.ndarray | Path | str, after: Sequence[str] = (), **options: Any
) -> dict[str, Any]:
    """The first of the results that `run` gives, which for a single picture is the only one."""
    return run(plugin, image, after, **options).results[0]


def select(plugin: type[Selector], **options: Any) -> list[SourceFile]:
    """The files that the selector yields."""
    selector = plugin(options_of(plugin).model_validate(options))
    with tempfile.TemporaryDirectory() as scratch:
        selector.folder = Path(scratch)
        selector.check()
        files = list(selector.select())
        for file in files:
            file.provenance = file.provenance | selector.facts_about(file.source)
        return files
