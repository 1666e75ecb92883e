"""Runs one plugin in one line, through the real engine, for a plugin's own tests."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mtriage.config.document import Document
from mtriage.config.loading import Overrides, load_workflow
from mtriage.engine.jobs import id_of
from mtriage.engine.run import Run, Settings
from mtriage.model.results import Result
from mtriage.plugins.base import Analyser, Selector
from mtriage.plugins.element import SourceFile
from mtriage.plugins.registry import Registry, options_of


def analyse(
    plugin: type[Analyser], image: np.ndarray | Path | str, after: Sequence[str] = (), **options: Any
) -> Result:
    """The analyser's line of results.jsonl for a picture. `after` names the steps that come before it.

    `files` maps the name of each file that was written to its content.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(image, np.ndarray):
            Image.fromarray(image).save(image := Path(scratch, "image.png"))
        document = Document("the test's options", b"{}", Path.cwd())
        document.value |= {
            "folder": str(Path(scratch, "results")),
            "select": {"name": "local", "config": {"source": str(image)}},
            "analyse": [*after, {"name": plugin.name, "config": options}],
        }
        registry = Registry()
        registry.plugins = {
            known: package for known, package in registry.plugins.items() if known.name != plugin.name
        }
        registry.plugins[plugin] = None
        workflow = load_workflow(document, Overrides(), registry)
        with Run(workflow, Settings(debug=True)).opened() as run:
            run.once(lambda tally: None)
            result = run.cache.results_of(id_of(Path(image).resolve().name))[0]
        return result | {
            "files": {Path(f).name: (workflow.folder / f).read_bytes() for f in result.get("files", [])}
        }


def select(plugin: type[Selector], **options: Any) -> list[SourceFile]:
    """The files that the selector yields."""
    selector = plugin(options_of(plugin).model_validate(options))
    with tempfile.TemporaryDirectory() as scratch:
        selector.folder = Path(scratch)
        selector.check()
        return list(selector.select())
