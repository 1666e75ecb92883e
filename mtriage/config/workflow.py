"""A config file, resolved into plugins with checked options."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from mtriage.config.document import Document, Trail
from mtriage.errors import SetupError, describe
from mtriage.plugins.base import Analyser, Selector
from mtriage.plugins.options import Location, Options, nearest
from mtriage.plugins.registry import Kind, Registry, canonical, from_file, options_of


class StepConfig(Options):
    name: str
    config: dict[str, Any] = {}


class Config(Options):
    folder: Location
    select: StepConfig
    analyse: list[StepConfig] = []
    timeout: float = Field(600, gt=0)


@dataclass
class Overrides:
    """What the command line changes. `settings` are KEY=VALUE."""

    source: Path | None = None
    folder: Path | None = None
    settings: Sequence[str] = ()


@dataclass
class Workflow:
    folder: Path
    selector: Selector
    analysers: list[Analyser]
    timeout: float
    notes: list[str]

    def resolved(self) -> dict[str, Any]:
        """The config with every default filled in."""
        steps = [
            {"name": plugin.name, "config": plugin.options.model_dump(mode="json")}
            for plugin in (self.selector, *self.analysers)
        ]
        return {"folder": str(self.folder), "select": steps[0], "analyse": steps[1:], "timeout": self.timeout}


def spell_out(document: Document) -> None:
    """Let a step be its bare name."""
    if isinstance(document.value.get("analyse"), str | dict):
        document.wrap(("analyse",))
    steps = document.value.get("analyse")
    trails: list[Trail] = [
        ("analyse", index) for index in range(len(steps) if isinstance(steps, list) else 0)
    ]
    for trail in trails + [("select",)] * ("select" in document.value):
        if isinstance(document.get(trail), str):
            document.put(trail, {"name": document.get(trail)})


def find_plugin(document: Document, trail: Trail, kind: type[Kind], registry: Registry) -> type[Kind]:
    name = document.get(trail)["name"]
    document.put((*trail, "config"), dict(document.get(trail).get("config", {})))
    try:
        if name.endswith(".py"):
            return from_file(document.base / Path(name).expanduser(), kind)
        return registry.find(name, kind)
    except SetupError as error:
        document.fail((*trail, "name"), str(error), named=False)


def start_plugin(
    document: Document, trail: Trail, plugin: type[Kind], folder: Path, notes: list[str]
) -> Kind:
    options = document.check(options_of(plugin), (*trail, "config"))
    try:
        started = plugin(options)
        if isinstance(started, Selector):
            started.folder = folder
        notes += started.check()
    except Exception as error:
        document.fail(trail, f"{plugin.name}: {describe(error)}", named=False)
    return started


def load_workflow(document: Document, overrides: Overrides, registry: Registry) -> Workflow:
    spell_out(document)
    step_settings = []
    for setting in overrides.settings:
        key, equals, text = setting.partition("=")
        if not equals:
            raise SetupError(f"--set {setting}: expected KEY=VALUE, as in yolo.confidence=0.01")
        if "." in key:
            step_settings.append((key.strip().split("."), text, f"--set {setting}"))
        else:
            document.override((key.strip(),), text, f"--set {setting}")
    if overrides.folder:
        document.override(("folder",), str(overrides.folder), "--folder", literal=True)
    config = document.check(Config)

    selector = find_plugin(document, ("select",), Selector, registry)  # type: ignore[type-abstract]
    trails: list[Trail] = [("analyse", index) for index in range(len(config.analyse))]
    analysers = {trail: find_plugin(document, trail, Analyser, registry) for trail in trails}  # type: ignore[type-abstract]
    names: list[tuple[str, Trail]] = [("select", ("select",)), (selector.name, ("select",))]
    names += [(plugin.name, trail) for trail, plugin in analysers.items()]
    for (step, *_, option), text, origin in step_settings:
        targets = [trail for name, trail in names if canonical(name) == canonical(step)]
        if not targets:
            raise SetupError(f"{origin}: the config has no step {step}{nearest(step, dict(names))}")
        for trail in targets:
            document.override((*trail, "config", option), text, origin)
    if overrides.source:
        document.override(("select", "config", "source"), str(overrides.source), "--source", literal=True)

    given = {"image"}
    for trail, plugin in analysers.items():
        for need in sorted(set(plugin.needs) - given):
            givers = [
                other.name
                for other in registry.plugins
                if issubclass(other, Analyser) and need in other.gives
            ]
            hint = f"; put {' or '.join(givers)} before it" if givers else ""
            document.fail(
                trail, f"{plugin.name} needs {need}, which no earlier step gives{hint}", named=False
            )
        given |= set(plugin.gives)

    notes = list(registry.broken.values())
    started = start_plugin(document, ("select",), selector, config.folder, notes)
    chain = [
        start_plugin(document, trail, plugin, config.folder, notes) for trail, plugin in analysers.items()
    ]
    return Workflow(config.folder, started, chain, config.timeout, list(dict.fromkeys(notes)))
