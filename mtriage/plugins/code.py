"""Where a plugin's code is, and hashes of it."""

import hashlib
import importlib
import inspect
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from mtriage.plugins.base import Plugin

FRAMEWORK = Path(__file__).parent.parent
SHAPES_FINDINGS = "media", "pack", "plugins", "engine"


def key_of(*parts: bytes | str) -> bytes:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).digest()


@cache
def code_hash(*sources: Path) -> bytes:
    files = [
        file for source in sources for file in (sorted(source.rglob("*.py")) if source.is_dir() else [source])
    ]
    return key_of(*(file.read_bytes() for file in files))


def source_of(plugin: type) -> Path:
    """The plugin's whole package, or its one file if it is in none."""
    parts = plugin.__module__.split(".")
    for module in (sys.modules[".".join(parts[: depth + 1])] for depth in range(len(parts))):
        if (file := getattr(module, "__file__", None)) and Path(file).name == "__init__.py":
            return Path(file).parent
    return Path(inspect.getfile(plugin))


@cache
def import_source(path: Path, text: bytes) -> ModuleType:
    """Compiled afresh: bytecode is cached by the second, and would hide a quick edit."""
    module = ModuleType(f"mtriage_file_{key_of(text).hex()}")
    vars(module).update(__file__=str(path), __source__=text)
    sys.modules[module.__name__] = module
    exec(compile(text, path, "exec"), vars(module))
    return module


def text_of(plugin: type) -> bytes | None:
    """The file that a config named, as it was when it was loaded; None for an installed plugin."""
    return getattr(sys.modules[plugin.__module__], "__source__", None)


def version_of(plugin: type[Plugin] | None = None) -> bytes:
    """A hash of the code that a step's findings depend on."""
    own = [cls for cls in (plugin.__mro__ if plugin else ()) if issubclass(cls, Plugin)]
    foreign = (
        text_of(cls) or code_hash(source_of(cls)) for cls in own if not cls.__module__.startswith("mtriage.")
    )
    return key_of(code_hash(*(FRAMEWORK / part for part in SHAPES_FINDINGS)), *foreign)


@dataclass(frozen=True)
class Address:
    """Where a plugin's class is, so that another process, or another machine, can load it."""

    module: str
    name: str
    text: bytes | None

    @classmethod
    def of(cls, plugin: type) -> "Address":
        text = text_of(plugin)
        return cls(inspect.getfile(plugin) if text else plugin.__module__, plugin.__name__, text)

    def load(self) -> type[Plugin]:
        module = (
            import_source(Path(self.module), self.text) if self.text else importlib.import_module(self.module)
        )
        plugin: type[Plugin] = getattr(module, self.name)
        return plugin
