"""`elements_in`: carries on from a stage that an earlier run in the same folder reached."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtriage.errors import SetupError
from mtriage.plugins.base import Selector
from mtriage.plugins.element import Sampling, SourceFile
from mtriage.plugins.options import Options, canonical, nearest
from mtriage.store.cache import CACHE, Cache


@dataclass(slots=True)
class StoredFile(SourceFile):
    id: str = ""


class ElementsIn(Selector):
    """The files that earlier runs selected. Their steps go ahead of the config's, and are not done again."""

    name = "elements-in"

    def __init__(self, folder: Path, entries: list[str]) -> None:
        super().__init__(Options())
        self.folder, known = folder, {}
        if (folder / CACHE).exists():
            with closing(Cache(folder)) as cache:
                known = cache.stages()
        for entry in entries:
            if canonical(entry).strip("/") not in known:
                names = [stage["name"] for stage in known.values()]
                hint = nearest(entry, names) or (f"; it holds {', '.join(names)}" if names else "")
                raise SetupError(f"no run has stored {entry} in {folder}{hint or '; run its config first'}")
        stages = [known[canonical(entry).strip("/")] for entry in entries]
        self.stage: dict[str, Any] = stages[0]
        self.selectors = list(dict.fromkeys(name for stage in stages for name in stage["selectors"]))
        if any(stage["steps"] != self.stage["steps"] for stage in stages):
            raise SetupError("its entries have been through different steps; give each a config of its own")

    @property
    def sampling(self) -> Sampling:
        return Sampling(*self.stage["sampling"])

    def select(self) -> Iterator[SourceFile]:
        files = []
        with closing(Cache(self.folder)) as cache:
            for selector in self.selectors:
                prefix = f"{selector}/" * (len(self.selectors) > 1)
                files += [
                    StoredFile(path, source, provenance, problem, companion, group, prefix + name)
                    for name, path, (source, provenance, problem, companion, group) in cache.selected(
                        selector
                    )
                ]
        if files and not any(file.path.exists() for file in files):
            raise SetupError(f"the files that were selected have gone, such as {files[0].path}")
        return iter(files)
