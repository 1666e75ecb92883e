"""Finds plugins: installed ones through their entry points, others in a Python file."""

import hashlib
import importlib
import inspect
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import TypeVar, get_type_hints

import pluggy

from mtriage.errors import SetupError, describe
from mtriage.plugins.base import Analyser, Plugin, Selector
from mtriage.plugins.options import Options, nearest

hookspec = pluggy.HookspecMarker("mtriage")
Kind = TypeVar("Kind", bound=Plugin)


class Hooks:
    @hookspec
    def register_plugins(self) -> Iterable[type[Plugin]]:
        """Return selector and analyser classes. Runs in the main process."""
        raise NotImplementedError


def canonical(name: str) -> str:
    return re.sub("[-_ ]", "", name).lower()


def kind_of(plugin: type[Plugin]) -> str:
    return "selector" if issubclass(plugin, Selector) else "analyser"


def options_of(plugin: type[Plugin]) -> type[Options]:
    model: type[Options] = get_type_hints(plugin)["options"]
    return model


@cache
def import_file(path: Path) -> ModuleType:
    """Compiled afresh each time: bytecode is cached by the second, and would hide a quick edit."""
    module = ModuleType(f"mtriage_file_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


@dataclass(frozen=True)
class Address:
    """Where a plugin's class is, so that another process can load it."""

    module: str | Path
    name: str

    @classmethod
    def of(cls, plugin: type) -> "Address":
        from_file = plugin.__module__.startswith("mtriage_file_")
        return cls(Path(inspect.getfile(plugin)) if from_file else plugin.__module__, plugin.__name__)

    def load(self) -> type[Plugin]:
        module = (
            import_file(self.module)
            if isinstance(self.module, Path)
            else importlib.import_module(self.module)
        )
        plugin: type[Plugin] = getattr(module, self.name)
        return plugin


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


def from_file(path: Path, kind: type[Kind]) -> type[Kind]:
    try:
        module = import_file(path)
        classes = [value for value in vars(module).values() if isinstance(value, type)]
        found = [cls for cls in classes if issubclass(cls, kind) and cls.__module__ == module.__name__]
        if len(found) != 1:
            raise SetupError(f"it must define one {kind.__name__}, and defines {len(found)}")
        checked(found[0])
    except (Exception, SystemExit) as error:
        raise SetupError(f"{path.name} cannot be used: {describe(error)}") from error
    return found[0]


class Registry:
    """The installed plugins, and why any other could not be loaded."""

    def __init__(self) -> None:
        self.plugins: dict[type[Plugin], str] = {}
        self.broken: dict[str, str] = {}
        for point in entry_points(group="mtriage"):
            package = f"{point.dist.name} {point.dist.version}" if point.dist else point.value
            manager = pluggy.PluginManager("mtriage")  # One each, so that a broken hook stops no other.
            manager.add_hookspecs(Hooks)
            try:
                manager.register(point.load())
                found = [checked(plugin) for plugins in manager.hook.register_plugins() for plugin in plugins]
                if not found:
                    raise SetupError("it has no register_plugins hook that returns a plugin")
                self.plugins |= dict.fromkeys(found, package)
            except (Exception, SystemExit) as error:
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
            packages = " and ".join(self.plugins[plugin] for plugin in found)
            raise SetupError(f"{packages} both have a plugin named {name}; uninstall one of them")
        for point, problem in self.broken.items():
            if canonical(point) == canonical(name):
                raise SetupError(problem)
        wanted = kind.__name__.lower()
        if alike:
            raise SetupError(f"{name} is no {wanted}: it is one of the {kind_of(alike[0])}s")
        names = sorted(plugin.name for plugin in self.plugins if issubclass(plugin, kind))
        raise SetupError(
            f"there is no {wanted} named {name}{nearest(name, names) or '; there are ' + ', '.join(names)}"
        )
