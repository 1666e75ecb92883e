"""Stand-ins on the host for plugins that run in containers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import BaseModel, TypeAdapter, create_model

from mtriage.containers import wire
from mtriage.containers.engine import Spec, container_for, image_id, require_posix_host
from mtriage.containers.wire import Block, Description
from mtriage.errors import InputError, SetupError, Skip
from mtriage.media.ink import Pixels
from mtriage.model.labels import LabelSet
from mtriage.plugins.base import Analyser, Plugin, Selector
from mtriage.plugins.batch import Batch, Overview
from mtriage.plugins.element import Element, Sampling, SourceFile
from mtriage.plugins.findings import Findings, Verdict
from mtriage.plugins.options import Location, Options, fixed_part
from mtriage.plugins.registry import options_of

OPTION_TYPES: dict[str, Any] = {"path": Location, "text": str, "list": list[Any], "other": Any}


@dataclass(frozen=True)
class Remote:
    """A plugin in a container: by its name there, or as the `text` of its file."""

    spec: Spec
    kind: str
    name: str
    text: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    device: str = "cpu"
    folder: str = ""

    def call(self, call: str, blocks: Sequence[Block] = (), **arguments: Any) -> tuple[Any, list[bytes]]:
        request = {name: value for name, value in vars(self).items() if name != "spec"}
        return container_for(self.spec).call(request | arguments | {"call": call}, blocks)

    def reading(self, *paths: Path) -> "Remote":
        return replace(self, spec=replace(self.spec, reads=tuple(sorted({*self.spec.reads, *paths}))))

    def analyse(self, element: Element) -> Findings:
        place, state, view = element.contents()
        container = container_for(self.spec)
        pictures: list[Pixels] = (
            [] if view is None else [view.original, view.image][: 1 + (view.image is not view.original)]
        )
        held = {(p.ctypes.data, p.shape): at for at, p in enumerate(container.pictures)}
        specs = [held.get((picture.ctypes.data, picture.shape), picture.shape) for picture in pictures]
        answer, blocks = self.call(
            "analyse",
            [
                wire.block_of(picture)
                for picture, spec in zip(pictures, specs, strict=True)
                if not isinstance(spec, int)
            ],
            place=wire.place_as_json(place),
            state=state,
            pictures=specs,
            transform=view and view.transform.tolist(),
        )
        container.pictures = pictures
        element.used = answer.pop("used")
        if "skip" in answer:
            raise Skip(str(answer["skip"]))
        sent = iter(blocks)
        answer |= {kind: {name: next(sent) for name in answer[kind]} for kind in ("files", "children")}
        if "image" in answer:
            answer["image"] = wire.picture_of(next(sent), answer["image"])
            answer["transform"] = answer["transform"] and np.array(answer["transform"], float)
            container.pictures = [*pictures, answer["image"]]
        return Findings.model_validate(answer)


class Checked(BaseModel):
    notes: list[str]
    writes: list[Path]
    fingerprint: str = ""
    sampling: Sampling | None = None
    group: str | None = None
    needs: tuple[str, ...] = ()
    gives: tuple[str, ...] = ()
    compares: bool = False
    labels: LabelSet = LabelSet()


def paths_in(value: object) -> list[Path]:
    """The files and folders that some options name."""
    if isinstance(value, BaseModel | dict):
        value = list(dict(value).values())
    if isinstance(value, list | tuple):
        return [path for item in value for path in paths_in(item)]
    return [fixed_part(value)] if isinstance(value, Path) else []


class Proxy(Plugin):
    template: ClassVar[Remote]
    remote: Remote

    def check(self) -> list[str]:
        options = self.options.model_dump(mode="json", by_alias=True, exclude_unset=True)
        folder = str(getattr(self, "folder", ""))
        self.remote = replace(self.template, options=options, device=self.device, folder=folder).reading(
            *paths_in(self.options)
        )
        self.checked = Checked.model_validate(self.remote.call("check")[0])
        allowed = {*paths_in(self.options), *([self.downloads] if isinstance(self, Selector) else [])}
        if beyond := set(self.checked.writes) - allowed:
            raise SetupError(f"it asks to write to {min(beyond)}, which none of its options names")
        return self.checked.notes

    def enter(self, folder: Path, shared: list[Path]) -> None:
        """The run begins: from now on it also sees the results folder and the sources."""
        for path in self.checked.writes:
            path.mkdir(parents=True, exist_ok=True)
        spec = replace(self.remote.spec, writes=tuple(self.checked.writes))
        self.remote = replace(self.remote, spec=spec, folder=str(folder)).reading(folder, *shared)


class ProxyAnalyser(Proxy, Analyser):
    finishes: ClassVar[bool]

    def check(self) -> list[str]:
        notes = super().check()
        self.needs, self.gives, self.sampling = self.checked.needs, self.checked.gives, self.checked.sampling
        return notes

    @property
    def compares(self) -> bool:
        return self.checked.compares

    def compare(self, group: list[Element]) -> list[Verdict]:
        sent = [(wire.place_as_json(place), state) for place, state, _ in map(Element.contents, group)]
        answers = self.remote.call("compare", group=sent)[0]
        return [Skip(str(one["skip"])) if "skip" in one else dict(one["data"]) for one in answers]

    def label_set(self) -> LabelSet:
        return self.checked.labels

    def fingerprint(self) -> str:
        return f"{image_id(self.remote.spec.image)} {self.checked.fingerprint} {self.remote.text}"

    def analyse(self, element: Element) -> Findings:
        return self.remote.analyse(element)

    def finish(self, batch: Batch) -> Overview | None:
        if not self.finishes:
            return None
        answer, blocks = self.remote.call("finish")
        for name, content in zip(answer["files"], blocks, strict=True):
            batch.write_bytes(name, [content])
        batch.derived |= TypeAdapter(dict[str, str]).validate_python(answer["derived"])
        return TypeAdapter(Overview).validate_python(answer["overview"] or {})


class ProxySelector(Proxy, Selector):
    @property
    def sampling(self) -> Sampling:
        return self.checked.sampling or Sampling()

    @property
    def group(self) -> str | None:
        return self.checked.group

    def select(self) -> Iterator[SourceFile]:
        afresh, given = True, paths_in(self.options) + self.checked.writes
        while listed := self.remote.call("select", afresh=afresh, mode=[self.watching, self.rehearsing])[0]:
            afresh = False
            for file in map(wire.file_from_json, listed):
                # The host reads these files, and must not read for a container what it cannot see.
                if not any(map(file.path.resolve().is_relative_to, given)):
                    file.problem = "it lies outside the folders that the selector's container is given"
                yield file

    def stored(self, files: list[SourceFile]) -> None:
        self.remote.call("stored", files=[wire.file_as_json(file) for file in files])

    def notes(self) -> list[str]:
        return [str(note) for note in self.remote.call("notes")[0]]


def proxy_class(remote: Remote, known: type[Plugin] | None) -> type[Plugin]:
    """A class that declares what the plugin does. `known` is the plugin, if the host has it too."""
    require_posix_host()
    image_id(remote.spec.image)
    try:
        described = Description.model_validate(remote.call("describe")[0])
    except (InputError, SetupError) as error:
        raise SetupError(f"in the image {remote.spec.image}, {error}") from error
    fields: Any = {
        name: (OPTION_TYPES[sort], ...) if required else (OPTION_TYPES[sort] | None, None)
        for name, (sort, required) in described.options.items()
    }
    options = options_of(known) if known else create_model("Options", __base__=Options, **fields)
    template = replace(remote, spec=replace(remote.spec, network=described.network))
    members = dict(described) | {
        "template": template,
        "__annotations__": {"options": options},
        "__module__": __name__,
    }
    return type(described.name, (ProxySelector if remote.kind == "selector" else ProxyAnalyser,), members)
