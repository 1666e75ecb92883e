"""Where a plugin's code is, and hashes of it."""

import hashlib
import importlib
import inspect
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType

from mtriage.plugins.base import Plugin

FRAMEWORK = Path(__file__).parent.parent
SHAPES_FINDINGS = "media", "model", "plugins", "engine"
IMPORTED = re.compile(rb"^\s*(?:from|import) mtriage(?:\.| import )(\w+)", re.MULTILINE)


def key_of(*parts: bytes | str) -> bytes:
    return hashlib.blake2b(repr(parts).encode(), digest_size=16).digest()


@cache
def code_in(source: Path) -> bytes:
    """The text of a Python file, or of all those in a package."""
    return b"\0".join(
        file.read_bytes() for file in (sorted(source.rglob("*.py")) if source.is_dir() else [source])
    )


@cache
def code_hash(*sources: Path) -> bytes:
    return key_of(*(hashlib.blake2b(code_in(source)).digest() for source in sources))


def packages_used(code: bytes) -> list[Path]:
    """The packages of mtriage that the code imports, directly or not, other than those of every step."""
    found: set[Path] = set()
    unread = [code]
    while unread:
        names = {name.decode() for name in IMPORTED.findall(unread.pop())} - set(SHAPES_FINDINGS)
        new = {FRAMEWORK / name for name in names if (FRAMEWORK / name).is_dir()} - found
        found |= new
        unread += map(code_in, new)
    return sorted(found)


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
    texts = [
        text_of(cls) or code_in(source_of(cls)) for cls in own if not cls.__module__.startswith("mtriage.")
    ]
    used = packages_used(b"\n".join(texts))
    return key_of(code_hash(*(FRAMEWORK / part for part in SHAPES_FINDINGS)), code_hash(*used), *texts)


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
