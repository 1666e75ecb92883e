"""A config file, resolved into plugins with checked options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mtriage.config.elements_in import ElementsIn
from mtriage.config.schema import Config, StepConfig
from mtriage.containers import engine
from mtriage.containers.proxies import Proxy, paths_in
from mtriage.plugins.base import Analyser, Selector
from mtriage.plugins.element import Sampling
from mtriage.plugins.options import canonical, fixed_part


def as_written(step: dict[str, Any]) -> dict[str, Any]:
    """A step of a resolved config, as a config file would give it."""
    return {key: value for key, value in step.items() if key in StepConfig.model_fields}


@dataclass
class Workflow:
    config: Config
    selector: Selector
    analysers: list[Analyser]
    notes: list[str]
    run: str
    """What this run's containers are labelled with."""
    chosen_by: str = ""
    """The config's file name, and what the command line set of the selector's options."""

    @property
    def folder(self) -> Path:
        return self.config.folder

    @property
    def root(self) -> Path | None:
        """The file or folder that the selector's `source` starts from."""
        source = getattr(self.selector.options, "source", None)
        return fixed_part(source) if isinstance(source, Path) else None

    @property
    def sampling(self) -> Sampling:
        asked = [analyser.sampling for analyser in self.analysers if analyser.sampling]
        return asked[-1] if asked else self.selector.sampling

    @property
    def proxies(self) -> list[Proxy]:
        return [plugin for plugin in (self.selector, *self.analysers) if isinstance(plugin, Proxy)]

    def enter_containers(self) -> None:
        """Let the containers see the results folder, which now exists, and the sources."""
        if self.proxies:
            self.close()
            shared = paths_in([plugin.options for plugin in (self.selector, *self.proxies)])
            for proxy in self.proxies:
                proxy.enter(self.folder, shared)

    def close(self) -> None:
        if self.proxies:
            engine.release(self.run)

    def resolved(self) -> dict[str, Any]:
        """The config with every default filled in."""
        resolved = self.config.model_dump(mode="json", exclude_none=True)
        resolved["select"]["config"] = self.selector.options.model_dump(mode="json")
        for step, analyser in zip(resolved["analyse"], self.analysers, strict=True):
            step["config"] = analyser.options.model_dump(mode="json")
            step |= {"gives": analyser.gives, "derived": analyser.derived}
        return resolved

    def stages(self) -> dict[str, Any]:
        """What `elements_in` can name after this run: the selector, and each step after it."""
        assert self.config.select
        selector, steps = self.selector, [as_written(step) for step in self.resolved()["analyse"]]
        selectors = selector.selectors if isinstance(selector, ElementsIn) else [selector.name]
        head = self.config.select.spelling(selector.name)
        names = [
            f"{head}/{step.spelling(analyser.name)}"
            for step, analyser in zip(self.config.analyse, self.analysers, strict=True)
        ]
        return {
            canonical(name): {
                "name": name,
                "selectors": selectors,
                "sampling": selector.sampling,
                "steps": steps[:at],
            }
            for at, name in enumerate([head, *names])
            if at or not isinstance(selector, ElementsIn)
        }
