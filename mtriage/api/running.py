"""`mtriage.run`: what the command `mtriage run` does, with the results handed back."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, overload

from mtriage.api.configs import ConfigLike, StrPath, as_settings, document_of, warn_of
from mtriage.archive.archive import Archive
from mtriage.config.loading import Overrides, load_workflow
from mtriage.config.workflow import Workflow
from mtriage.engine.run import Run, Settings
from mtriage.engine.scheduler import ENDINGS
from mtriage.model.results import Result
from mtriage.plugins.registry import Registry


@dataclass(frozen=True)
class Results(Sequence[Result]):
    """The lines of results.jsonl as a run left them. It is a sequence, which later runs do not change."""

    folder: Path
    """The results folder, from which the paths in each result start."""
    counts: dict[str, int]
    """How many elements were done, reused, skipped and failed."""
    problems: list[str]
    """What went wrong with the batch as a whole, such as an output file that could not be written."""
    notes: list[str]
    """What the command prints as notes, such as what was left out, or whether a card is safe to wipe."""
    _lines: list[str] = field(repr=False)

    def __len__(self) -> int:
        return len(self._lines)

    @overload
    def __getitem__(self, index: int) -> Result: ...

    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...

    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        if isinstance(index, slice):
            return [json.loads(line) for line in self._lines[index]]
        result: Result = json.loads(self._lines[index])
        return result


def run_workflow(workflow: Workflow, settings: Settings) -> Results:
    with Run(workflow, settings).opened() as running:
        tally = running.once(lambda tally: None)
        with closing(Archive(workflow.folder, workflow.analysers)) as archive:
            lines = list(archive.lines())
    assert tally
    counts = {ending: tally.counts[ending] for ending in ENDINGS}
    return Results(
        workflow.folder, counts, tally.problems, workflow.notes + tally.notes + running.notes, lines
    )


def run(
    config: ConfigLike,
    *,
    source: StrPath | None = None,
    folder: StrPath | None = None,
    settings: Mapping[str, object] | None = None,
    workers: int | None = None,
    force: bool = False,
    replace: bool = False,
    debug: bool = False,
    runtime: Literal["local", "docker"] | None = None,
    gpu: bool = False,
    cluster: str | None = None,
) -> Results:
    """Run a workflow to its end, and write its results folder. The keywords are the command's options.

    `config` is the path of a config file, or a mapping with the same keys. A file that cannot be read
    becomes a result whose status is "failed". Raises SetupError if the workflow cannot run.
    """
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, got {workers}")
    flags: dict[str, object] = {"folder": folder, "runtime": runtime, "gpu": gpu, "cluster": cluster}
    overrides = Overrides(str(source) if source else None, as_settings(settings), flags)
    workflow = load_workflow(document_of(config), overrides, Registry())
    results = run_workflow(workflow, Settings(workers, force, debug, replace=replace))
    warn_of(results.problems + results.notes)
    return results
