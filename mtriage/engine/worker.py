"""Takes one element through the chain, in memory."""

import hashlib
import platform
from collections.abc import Callable

import numpy as np

from mtriage.containers.proxies import Remote
from mtriage.engine.chain import DECODE, EXPAND, Step, version
from mtriage.engine.tasks import Outcome, Task, is_final
from mtriage.errors import InputError, SetupError, Skip, describe
from mtriage.files import stamp_of
from mtriage.media import boxes, decode
from mtriage.model.state import Found, State, fold
from mtriage.plugins.base import Analyser, start_analyser
from mtriage.plugins.element import Element, View
from mtriage.plugins.findings import Findings, as_findings
from mtriage.plugins.recording import recorded
from mtriage.plugins.registry import options_of
from mtriage.text import all_readable

MOST_FILE_BYTES = 900_000_000
LARGE_PIXELS = 60_000_000
"""A picture past this goes back to the scheduler, to wait until there is memory for it."""


def keep(outcome: Outcome, content: bytes) -> str:
    if len(content) > MOST_FILE_BYTES:
        raise InputError(f"a file that it made is past the limit of {MOST_FILE_BYTES:,} bytes")
    digest = hashlib.sha256(content).hexdigest()
    outcome.blobs[digest] = content
    return digest


class Worker:
    """`alive` is told the step that is running, whenever that makes progress."""

    def __init__(
        self, steps: list[Step], alive: Callable[[int], None], debug: bool = False, elsewhere: bool = False
    ) -> None:
        self.steps, self.alive, self.debug, self.elsewhere = steps, alive, debug, elsewhere
        self.analysers: dict[int, Analyser | Remote] = {}
        self.view: View | None = None

    def analyser(self, index: int) -> Analyser | Remote:
        if index not in self.analysers:
            self.analysers[index] = self.steps[index].remote or self.start(self.steps[index])
        return self.analysers[index]

    def start(self, step: Step) -> Analyser:
        assert step.address
        try:
            plugin = step.address.load()
            analyser = plugin(options_of(plugin).model_validate(step.options))
            assert isinstance(analyser, Analyser)
            analyser.device = step.device
            if self.elsewhere and version(analyser) != step.version:
                raise SetupError(f"{platform.node()} has other code, weights or programs than this machine")
        except Exception as error:
            raise SetupError(f"cannot start: {describe(error)}") from error
        start_analyser(analyser)
        return analyser

    def run(self, task: Task) -> Outcome:
        outcome, state = Outcome(task.number), task.state
        wants_image = any(self.steps[index].needs_image for index in task.route[len(task.known) :])
        index = task.route[0]
        try:
            for position, index in enumerate(task.route):
                self.alive(index)
                if position < len(task.known):
                    found = task.known[position]
                    if wants_image and found.get("image"):  # Images are not stored.
                        self.step(index, task, state, Outcome(task.number))
                else:
                    found = all_readable(self.step(index, task, state, outcome))
                    outcome.found.append(found)
                if is_final(found):
                    break
                state = fold(state, self.steps[index].name, found)
        except (Exception, SystemExit) as error:
            if self.debug and not isinstance(error, InputError):
                raise
            outcome.failure = (
                f"{self.steps[index].name}: {describe(error)}" if index >= 0 else describe(error)
            )
            outcome.fatal = isinstance(error, SetupError)
        finally:
            self.view = None
        if outcome.fatal or self.is_unchanged(task):
            return outcome
        return Outcome(task.number, failure="the file changed while it was being read")

    def is_unchanged(self, task: Task) -> bool:
        try:
            return stamp_of(task.place.path.stat()) == task.stamp
        except OSError:
            return False

    def step(self, index: int, task: Task, state: State, outcome: Outcome) -> Found:
        if index == EXPAND:
            return self.expand(task)
        if index == DECODE:
            return self.decode(task, outcome)
        element = Element(task.place, state, self.view if self.steps[index].needs_image else None)
        try:
            findings = self.analyser(index).analyse(element)
        except Skip as reason:
            found: Found = {"skip": f"{self.steps[index].name}: {reason}"}
        else:
            findings = as_findings(findings)
            found = recorded(findings, state, self.steps[index].labels) | self.keep_files(findings, outcome)
        if self.steps[index].device != "cpu":
            found["device"] = self.steps[index].device
        if element.used:
            found["used"] = element.used
        return found

    def keep_files(self, findings: Findings, outcome: Outcome) -> Found:
        """What is not JSON: files go into the outcome, and an image into the view."""
        found: Found = {"copies_file": True} if findings.copies_file else {}
        if findings.files:
            found["files"] = {name: keep(outcome, content) for name, content in findings.files.items()}
        if findings.children:
            found["children"] = {name: keep(outcome, content) for name, content in findings.children.items()}
        if findings.image is not None:
            if self.view is None:
                raise InputError('an analyser that gives an image must list "image" in its `needs`')
            resized = boxes.scaling(self.view.image.shape, findings.image.shape)
            transform = resized if findings.transform is None else findings.transform
            self.view = View(read_only(findings.image), self.view.original, transform @ self.view.transform)
            found["image"] = True
        return found

    def expand(self, task: Task) -> Found:
        left_out: list[str] = []
        try:
            parts = decode.list_parts(
                task.place.path, *task.place.sampling, lambda: self.alive(EXPAND), left_out.append
            )
        except Skip as reason:  # Under another name, the same bytes may be a damaged picture.
            return {"skip": str(reason), "used": "name"}
        alone = len(parts) == 1 and parts[0].page is None and parts[0].time is None
        said: Found = {"data": {"left_out": "; ".join(left_out)}} if left_out else {}
        return {} if alone and parts[0].pixels < LARGE_PIXELS else {"parts": list(parts), **said}

    def decode(self, task: Task, outcome: Outcome) -> Found:
        picture = decode.read_part(task.place.path, task.place.page, task.place.time)
        image = read_only(picture.pixels)
        self.view = View(image, image, boxes.scaling((picture.height, picture.width), image.shape))
        size = picture.width, picture.height
        member = decode.member_name(task.place.path, task.place.page)
        said: Found = {"data": {"member": member}} if member else {}
        pixels = hashlib.sha256(repr((size, image.shape)).encode())
        pixels.update(image.data)
        preview = keep(outcome, decode.preview(image))
        return {"size": size, "image": True, "pixels": pixels.hexdigest(), "preview": preview, **said}


def read_only(image: np.ndarray) -> np.ndarray:
    view = np.ascontiguousarray(image).view()
    view.flags.writeable = False
    return view
