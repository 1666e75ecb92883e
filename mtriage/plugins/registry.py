"""Finds plugins: installed ones through their entry points, others in a Python file."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable
from importlib.metadata import Distribution, entry_points
from pathlib import Path
from typing import TypeVar, get_type_hints

import pluggy

from mtriage.errors import SetupError, describe
from mtriage.plugins.base import Analyser, Plugin, Selector
from mtriage.plugins.code import import_source
from mtriage.plugins.options import Options, canonical, nearest

hookspec = pluggy.HookspecMarker("mtriage")
Kind = TypeVar("Kind", bound=Plugin)
INSTEAD = {
    "twitter": "`url` with the addresses of the posts",
    "fourchan": "`url` with the addresses of the attachments",
    "torchhub": "`yolo` with an ultralytics detector as its `model`, or `classify`",
    "pytorchfasterrcnn": "`yolo` with an ultralytics detector as its `model`",
    "protestspretrained": "`classify` with the network, exported to ONNX, as its `model`",
    "twinttogephi": "`mtriage export --format csv`, which Gephi imports",
}
"""Components of Forensic Architecture's mtriage that have no counterpart of the same name."""


class Hooks:
    @hookspec
    def register_plugins(self) -> Iterable[type[Plugin]]:
        """Return selector and analyser classes. Runs in the main process."""
        raise NotImplementedError


def kind_of(plugin: type[Plugin]) -> str:
    return "selector" if issubclass(plugin, Selector) else "analyser"


def options_of(plugin: type[Plugin]) -> type[Options]:
    model: type[Options] = get_type_hints(plugin)["options"]
    return model


def checked(plugin: object) -> type[Plugin]:
    if not (isinstance(plugin, type) and issubclass(plugin, Selector | Analyser)):
        raise SetupError(f"{plugin!r} is not a subclass of mtriage.Selector or mtriage.Analyser")
    if not re.fullmatch(r"\w[\w-]*", getattr(plugin, "name", "")):
        raise SetupError(f"{plugin.__name__} needs a `name` of letters, digits and hyphens")
    if inspect.isabstract(plugin):
        raise SetupError(f"{plugin.__name__} has no method {min(plugin.__abstractmethods__)}")
    if not issubclass(options_of(plugin), Options):
        raise SetupError(f"the `options` of {plugin.__name__} must be a subclass of mtriage.Options")
    return plugin


def defined_in(path: Path, text: bytes, kinds: Iterable[type[Kind]]) -> list[type[Kind]]:
    """The plugins of these kinds that a Python file defines: at least one, and at most one of each."""
    try:
        module = import_source(path, text)
        classes = [value for value in vars(module).values() if isinstance(value, type)]
        own = [cls for cls in classes if cls.__module__ == module.__name__]
        by_kind = {kind.__name__: [cls for cls in own if issubclass(cls, kind)] for kind in kinds}
        if (most := max(map(len, by_kind.values()))) != 1:
            raise SetupError(f"it must define one {' or '.join(by_kind)}, and defines {most}")
        found = [plugin for plugins in by_kind.values() for plugin in plugins]
        for plugin in found:
            checked(plugin)
    except (Exception, SystemExit) as error:
        raise SetupError(f"{path.name} cannot be used: {describe(error)}") from error
    return found


def from_source(path: Path, text: bytes, kind: type[Kind]) -> type[Kind]:
    return defined_in(path, text, [kind])[0]


def package_name(package: Distribution | None) -> str:
    return f"{package.name} {package.version}" if package else "no package"


class Registry:
    """The installed plugins, and why any other could not be loaded."""

    def __init__(self) -> None:
        self.plugins: dict[type[Plugin], Distribution | None] = {}
        self.broken: dict[str, str] = {}
        for point in entry_points(group="mtriage"):
            # Each entry point gets its own manager, so that a broken hook stops no other.
            manager = pluggy.PluginManager("mtriage")
            manager.add_hookspecs(Hooks)
            try:
                manager.register(point.load())
                found = [checked(plugin) for plugins in manager.hook.register_plugins() for plugin in plugins]
                if not found:
                    raise SetupError("it has no register_plugins hook that returns a plugin")
                self.plugins |= dict.fromkeys(found, point.dist)
            except (Exception, SystemExit) as error:
                package = package_name(point.dist)
                self.broken[point.name] = f"the plugin {point.name} of {package} is broken: {describe(error)}"

    def find(self, name: str, kind: type[Kind]) -> type[Kind]:
        named = defaultdict(list)
        for plugin in self.plugins:
            named[canonical(plugin.name)].append(plugin)
        alike = named[canonical(name)]
        found = [plugin for plugin in alike if issubclass(plugin, kind)]
        if len(found) == 1:
            return found[0]
        if found:
            packages = " and ".join(package_name(self.plugins[plugin]) for plugin in found)
            raise SetupError(f"{packages} both have a plugin named {name}; uninstall one of them")
        for point, problem in self.broken.items():
            if canonical(point) == canonical(name):
                raise SetupError(problem)
        if instead := INSTEAD.get(canonical(name)):
            raise SetupError(
                f"{name} is a component of the original mtriage that this one lacks; use {instead}"
            )
        wanted = kind.__name__.lower()
        if alike:
            raise SetupError(f"{name} is no {wanted}: it is one of the {kind_of(alike[0])}s")
        names = sorted(plugin.name for plugin in self.plugins if issubclass(plugin, kind))
        raise SetupError(
            f"there is no {wanted} named {name}{nearest(name, names) or '; there are ' + ', '.join(names)}"
        )
