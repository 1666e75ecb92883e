"""The steps of a run, in the form that is sent to workers, and the keys of their findings."""

import hashlib
import inspect
import json
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mtriage.errors import SetupError, describe
from mtriage.plugins.base import Analyser
from mtriage.plugins.registry import Address

FRAMEWORK = Path(__file__).parent.parent

EXPAND, DECODE = -2, -1
"""The engine's own steps. They come before the first analyser that needs pixels."""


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


@dataclass(frozen=True)
class Step:
    """A recipe for an analyser. `name` is unique in the chain."""

    name: str
    needs_image: bool
    signature: bytes
    address: Address | None = None
    options: dict[str, Any] | None = None


class Chain:
    def __init__(self, analysers: list[Analyser]) -> None:
        shared = code_hash(*(FRAMEWORK / part for part in ("media", "pack", "plugins", "engine")))
        self.steps: list[Step] = []
        uses: Counter[str] = Counter()
        for analyser in analysers:
            uses[analyser.name] += 1
            name = analyser.name if uses[analyser.name] == 1 else f"{analyser.name}-{uses[analyser.name]}"
            options, kind = analyser.options.model_dump(mode="json", by_alias=True), type(analyser)
            try:
                fingerprint = analyser.fingerprint()
            except Exception as error:
                raise SetupError(f"{name}: {describe(error)}") from error
            code = [
                code_hash(source_of(cls))
                for cls in kind.__mro__
                if issubclass(cls, Analyser) and cls is not Analyser
            ]
            signature = key_of(name, json.dumps(options, sort_keys=True), shared, fingerprint, *code)
            options = analyser.options.model_dump(by_alias=True)
            self.steps.append(Step(name, "image" in analyser.needs, signature, Address.of(kind), options))
        self.count = len(self.steps)
        self.steps += [Step(name, False, key_of(name, shared)) for name in ("expand", "decode")]

    def route(self, first: int) -> tuple[int, ...]:
        """The steps for a file that joins the chain at the analyser `first`."""
        indexes = range(first, self.count)
        pixels = next((index for index in indexes if self.steps[index].needs_image), None)
        if pixels is None:
            return tuple(indexes)
        return *range(first, pixels), EXPAND, DECODE, *range(pixels, self.count)
