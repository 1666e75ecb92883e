"""Turns a config file into a workflow, or into one message on what is wrong with it."""

import copy
import os
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mtriage.config.document import Document, Trail
from mtriage.config.elements_in import ElementsIn
from mtriage.config.schema import Config, Pace, StepConfig
from mtriage.config.workflow import Workflow
from mtriage.containers import engine, images
from mtriage.containers.proxies import Remote, proxy_class
from mtriage.errors import SetupError, describe
from mtriage.plugins.base import Analyser, Plugin, Selector
from mtriage.plugins.devices import require_cuda
from mtriage.plugins.options import canonical, nearest
from mtriage.plugins.registry import Registry, from_source, options_of

SELECT: Trail = ("select",)
ELEMENTS_IN: Trail = ("elements_in",)


@dataclass
class Overrides:
    """What the command line changes. `settings` are KEY=VALUE, and `flags` are keys of the config."""

    source: str | None = None
    settings: Sequence[str] = ()
    flags: dict[str, object] = field(default_factory=dict)


def name_folders(selector: str, steps: list[StepConfig], analysers: list[Analyser]) -> None:
    uses: Counter[str] = Counter()
    for step, analyser in zip(steps, analysers, strict=True):
        uses[analyser.name] += 1
        again = uses[analyser.name] > 1 and not analyser.files_by_parent
        name = step.spelling(analyser.name) + f"-{uses[analyser.name]}" * again
        analyser.derived = f"{selector}/derived/{name}"


class Loader:
    def __init__(self, document: Document, overrides: Overrides, registry: Registry) -> None:
        self.document, self.overrides, self.registry = document, overrides, registry
        self.run, self.notes = uuid.uuid4().hex, list(registry.broken.values())
        self.spell_out()
        self.step_settings, self.chosen_by = [], Path(document.name).name
        for setting in overrides.settings:
            key, equals, text = setting.partition("=")
            if not equals:
                raise SetupError(f"--set {setting}: expected KEY=VALUE, as in yolo.confidence=0.01")
            if "." in key:
                self.step_settings.append((key.strip().split("."), text, f"--set {setting}"))
            else:
                document.override((key.strip(),), text, f"--set {setting}")
        for key, value in overrides.flags.items():
            if value:
                document.override((key,), str(value), f"--{key}", literal=True)
        self.config = document.check(Config)
        self.elements_in: ElementsIn | None = None
        self.steps = {SELECT: self.config.select} if self.config.select else self.earlier_steps()
        self.steps |= {("analyse", at): step for at, step in enumerate(self.config.analyse)}
        if self.config.select and self.config.elements_in:
            self.notes.append("`elements_in` is passed over, because the config has `select`")

    def earlier_steps(self) -> dict[Trail, StepConfig]:
        """The steps that the elements of `elements_in` have been through."""
        if not self.config.elements_in:
            self.document.fail(SELECT, "is required, and has no value")
        if self.overrides.source:
            raise SetupError("--source needs a config with `select`, and this one has `elements_in`")
        try:
            self.elements_in = ElementsIn(self.config.folder, self.config.elements_in)
        except SetupError as error:
            self.document.fail(ELEMENTS_IN, f"cannot be used: {error}")
        steps = self.elements_in.stage["steps"]
        self.document.put(ELEMENTS_IN, copy.deepcopy(steps))
        return {(*ELEMENTS_IN, at): StepConfig.model_validate(step) for at, step in enumerate(steps)}

    def spell_out(self) -> None:
        """Let a step be its bare name."""
        document = self.document
        if isinstance(document.value.get("analyse"), str | dict):
            document.wrap(("analyse",))
        steps = document.value.get("analyse")
        trails: list[Trail] = [
            ("analyse", index) for index in range(len(steps) if isinstance(steps, list) else 0)
        ]
        for trail in trails + [SELECT] * ("select" in document.value):
            if isinstance(document.get(trail), str):
                document.put(trail, {"name": document.get(trail)})

    def on_host(self, trail: Trail) -> type[Plugin] | None:
        """The step's plugin. None if the host has none of that name, and the step has an image to look in."""
        step = self.steps[trail]
        kind: Any = Selector if trail == SELECT else Analyser
        try:
            if step.name.endswith(".py"):
                return from_source(Path(step.name), Path(step.name).read_bytes(), kind)
            return self.registry.find(step.name, kind)
        except (SetupError, OSError) as error:
            if step.image and step.is_contained(self.config):
                return None
            self.document.fail((*trail, "name"), describe(error), named=False)

    def wants_cuda(self, step: StepConfig, plugin: type[Plugin] | None) -> bool:
        return bool(step.gpus) or (self.config.gpu and (plugin is None or plugin.gpu))

    def find(self, trail: Trail) -> type[Plugin]:
        step, plugin = self.steps[trail], self.on_host(trail)
        self.document.put((*trail, "config"), dict(step.config))
        if plugin and not step.is_contained(self.config):
            return plugin
        cuda = self.wants_cuda(step, plugin)
        image = step.image or images.tag_for(
            plugin or Plugin, self.registry.plugins.get(plugin or Plugin), cuda
        )
        spec = engine.Spec(self.run, image, step.gpus or ("all" if cuda else None), step.memory)
        try:
            text = Path(step.name).read_text("utf-8") if step.name.endswith(".py") else None
            return proxy_class(
                Remote(spec, "selector" if trail == SELECT else "analyser", step.name, text), plugin
            )
        except (SetupError, OSError) as error:
            self.document.fail(trail, f"{step.name}: {describe(error)}", named=False)

    def apply_settings(self, plugins: dict[Trail, type[Plugin]]) -> None:
        names = [(plugin.name, trail) for trail, plugin in plugins.items()]
        names += [("select", SELECT)] * (SELECT in plugins)
        for (step, *_, option), text, origin in self.step_settings:
            targets = [trail for name, trail in names if canonical(name) == canonical(step)]
            if not targets:
                raise SetupError(f"{origin}: the config has no step {step}{nearest(step, dict(names))}")
            for trail in targets:
                self.document.override((*trail, "config", option), text, origin)
            self.chosen_by += f" {origin}" * (SELECT in targets)
        if source := self.overrides.source:
            source = str(Path(source).absolute()) if os.path.lexists(source) else source
            self.document.override((*SELECT, "config", "source"), source, "--source", literal=True)

    def check_order(self, plugins: dict[Trail, Plugin]) -> None:
        given = {"image"}
        for trail, plugin in plugins.items():
            for need in sorted(set(getattr(plugin, "needs", ())) - given):
                givers = [
                    other.name for other in self.registry.plugins if need in getattr(other, "gives", ())
                ]
                hint = f"; put {' or '.join(givers)} before it" if givers else ""
                self.document.fail(
                    trail, f"{plugin.name} needs {need}, which no earlier step gives{hint}", named=False
                )
            given |= set(getattr(plugin, "gives", ()))

    def start(self, trail: Trail, plugin: type[Plugin]) -> Any:
        given = self.document.get((*trail, "config"))
        for key in (set(Pace.model_fields) & set(given)) - set(options_of(plugin).model_fields):
            try:
                pace = Pace.model_validate({key: given.pop(key)})
            except ValueError:
                self.document.fail((*trail, "config", key), "should be true or false")
            self.config = self.config.model_copy(update=pace.model_dump(exclude_defaults=True))
        options = self.document.check(options_of(plugin), (*trail, "config"))
        try:
            started = plugin(options)
            started.device = "cuda" if plugin.gpu and self.wants_cuda(self.steps[trail], plugin) else "cpu"
            if isinstance(started, Selector):
                started.folder = self.config.folder
            self.notes += started.check()
        except Exception as error:
            self.document.fail(trail, f"{plugin.name}: {describe(error)}", named=False)
        return started

    def load(self) -> Workflow:
        contained = any(step.is_contained(self.config) for step in self.steps.values())
        try:
            if self.config.gpu and not (self.config.cluster or contained):
                require_cuda()
            plugins = {trail: self.find(trail) for trail in self.steps}
            self.apply_settings(plugins)
            started = {trail: self.start(trail, plugin) for trail, plugin in plugins.items()}
            self.check_order(started)
            selector, analysers = self.elements_in or started.pop(SELECT), list(started.values())
            if self.config.gpu and not any(analyser.device == "cuda" for analyser in analysers):
                raise SetupError("a GPU was asked for, and no step of this workflow can use one")
        except BaseException:
            if contained:
                engine.release(self.run)
            raise
        steps = [self.steps[trail] for trail in started]
        select = self.config.select or StepConfig(name=selector.stage["name"].partition("/")[0])
        name_folders(select.spelling(selector.name), steps, analysers)
        entries = self.config.elements_in if self.elements_in else None
        config = self.config.model_copy(update={"select": select, "analyse": steps, "elements_in": entries})
        return Workflow(
            config, selector, analysers, list(dict.fromkeys(self.notes)), self.run, self.chosen_by
        )


def load_workflow(document: Document, overrides: Overrides, registry: Registry) -> Workflow:
    return Loader(document, overrides, registry).load()
