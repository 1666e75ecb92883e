"""The steps of a run, in the form that is sent to workers, and the keys of their findings."""

import json
from dataclasses import dataclass, field
from typing import Any

from mtriage.containers.proxies import Proxy, Remote
from mtriage.errors import SetupError, describe
from mtriage.model.chain import ChainRecord
from mtriage.model.labels import LabelSet
from mtriage.plugins.base import Analyser
from mtriage.plugins.chains import reruns_among, step_names
from mtriage.plugins.code import Address, key_of, version_of

EXPAND, DECODE = -2, -1
"""The engine's own steps. They come before the first analyser that needs pixels."""


@dataclass(frozen=True)
class Step:
    """A recipe for an analyser: its `address`, or its `remote` if it runs in a container."""

    name: str
    """Unique in the chain."""
    signature: bytes
    needs_image: bool = False
    device: str = "cpu"
    address: Address | None = None
    options: dict[str, Any] | None = None
    version: bytes = b""
    remote: Remote | None = None
    labels: LabelSet = field(default_factory=LabelSet)
    """What it and the steps before it declare."""


def version(analyser: Analyser) -> bytes:
    return key_of(version_of(type(analyser)), analyser.fingerprint())


def whole(number: str) -> float:
    return int(value) if (value := float(number)).is_integer() else value


def step_for(analyser: Analyser, name: str, earlier: LabelSet) -> Step:
    try:
        own, labels = version(analyser), LabelSet.union([earlier, analyser.label_set()])
    except Exception as error:
        raise SetupError(f"{name}: {describe(error)}") from error
    # A default of 1 and a given 1.0 are the same option.
    settings = json.dumps(json.loads(analyser.options.model_dump_json(), parse_float=whole), sort_keys=True)
    common = name, key_of(name, settings, analyser.device, own), "image" in analyser.needs, analyser.device
    if isinstance(analyser, Proxy):
        return Step(*common, remote=analyser.remote, labels=labels)
    return Step(
        *common, Address.of(type(analyser)), analyser.options.model_dump(by_alias=True), own, labels=labels
    )


class Chain:
    def __init__(self, analysers: list[Analyser]) -> None:
        self.analysers = analysers
        self.comparing = {index for index, analyser in enumerate(analysers) if analyser.compares}
        self.steps: list[Step] = []
        self.labels = LabelSet.union([])
        for analyser, name in zip(analysers, step_names(one.name for one in analysers), strict=True):
            self.steps.append(step_for(analyser, name, self.labels))
            self.labels = self.steps[-1].labels
        self.record = self.described()
        self.count = len(self.steps)
        self.steps += [Step(name, key_of(name, version_of())) for name in ("expand", "decode")]

    def described(self) -> ChainRecord:
        reruns = reruns_among(self.analysers)
        derived = LabelSet.union(self.analysers[index].label_set() for index in reruns)
        return ChainRecord(
            labels=self.labels,
            steps=[step.name for step in self.steps],
            reruns=reruns,
            settled=max(set(range(len(self.steps))) - set(reruns), default=-1) + 1,
            derived={name: list(kind.attributes) for name, kind in derived.kinds.items() if kind.attributes},
            signature=key_of(*(step.signature for step in self.steps)).hex(),
        )

    def route(self, first: int) -> tuple[int, ...]:
        """The steps for a file that joins the chain at the analyser `first`."""
        indexes = range(first, self.count)
        pixels = next((index for index in indexes if self.steps[index].needs_image), None)
        if pixels is None:
            return tuple(indexes)
        return *range(first, pixels), EXPAND, DECODE, *range(pixels, self.count)
