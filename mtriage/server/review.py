"""What the review page asks of the archive."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from mtriage.archive.archive import Archive
from mtriage.archive.outputs import RETRY_SECONDS, publish
from mtriage.errors import InputError, describe
from mtriage.model.marks import Detection
from mtriage.store.corrections import Correction
from mtriage.synth.textbook import textbook_path

QUIET_SECONDS = 0.3


class Conflict(Exception):
    """Somebody else has corrected the picture in the meantime."""


class Review:
    """Each call opens the archive afresh, because calls come on many threads and a run may be going."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.folder, self.warn = folder, warn
        with closing(Archive(folder)) as archive:
            self.analysers, self.catalogue = archive.analysers, archive.catalogue
            self.pack = archive.pack.name if archive.pack else None
        self.stale, self.closing = threading.Event(), False
        self.publisher = threading.Thread(target=self.keep_outputs_current, daemon=True)
        self.publisher.start()

    def archive(self) -> closing[Archive]:
        return closing(Archive(self.folder, self.analysers))

    def keep_outputs_current(self) -> None:
        held, said = False, set[str]()
        while True:
            changed = self.stale.wait(RETRY_SECONDS if held else None)
            time.sleep(QUIET_SECONDS)
            self.stale.clear()
            last = self.closing  # Read after clearing, or a signal to close could be lost.
            try:
                with self.archive() as archive:
                    problems, held = publish(archive)
            except Exception as error:
                problems = [f"the report could not be written: {describe(error)}"]
            for problem in problems:
                if changed or problem not in said:
                    self.warn(f"Note: {problem}")
            said = set(problems)
            if last:
                return

    def close(self) -> None:
        self.closing = True
        self.stale.set()
        self.publisher.join()

    def overview(self) -> dict[str, Any]:
        """The overlays, most doubtful first, and every label with its drawing."""
        labels = (
            {label: textbook_path(self.catalogue, label) for label in self.catalogue.labels}
            if self.catalogue
            else {}
        )
        queue = []
        with self.archive() as archive:
            for result, _ in archive.entries(summed_up=False):
                if "content" in result:
                    doubt = sum(1 - found["score"] for found in result["detections"] if found["uncertain"])
                    queue.append(
                        {
                            "id": result["id"],
                            "doubt": round(doubt, 3),
                            "complete": result.get("complete", False),
                        }
                    )
                    labels |= {
                        found["label"]: "" for found in result["detections"] if found["label"] not in labels
                    }
        return {"overlays": sorted(queue, key=lambda one: (one["complete"], -one["doubt"])), "labels": labels}

    def overlay(self, name: str) -> dict[str, Any]:
        with self.archive() as archive:
            result, path = archive.cache.result(name)
            revision, correction = archive.corrections.of(result["content"])
            shown = archive.revised(result, correction, path)
        fitted = correction.fitted(result["width"], result["height"]).model_dump(
            exclude_none=True, exclude={"size"}
        )
        return {"result": shown, "correction": fitted, "revision": revision}

    def confirmed(self, found: Detection, width: int, height: int) -> Detection:
        if self.catalogue and found.label not in self.catalogue.symbols:
            raise InputError(f"{found.label} is not a label of this folder's pack")
        left, top, right, bottom = found.box
        box = max(round(left), 0), max(round(top), 0), min(round(right), width), min(round(bottom), height)
        if box[0] >= box[2] or box[1] >= box[3]:
            raise InputError("a box must cover some of the picture")
        meaning = self.catalogue.symbols[found.label].meaning if self.catalogue else None
        drawn = {"heading": found.heading, "dashed": found.dashed, "letter": found.letter}
        return Detection(
            label=found.label, score=1, box=box, meaning=meaning, pack=self.pack, corrected=True, **drawn
        )

    def correct(self, name: str, revision: int, correction: Correction) -> dict[str, Any]:
        with self.archive() as archive:
            result, _ = archive.cache.result(name)
            size = result["width"], result["height"]
            kept = [self.confirmed(found, *size) for found in correction.kept]
            rejected = [Detection(label=found.label, score=0, box=found.box) for found in correction.rejected]
            checked = Correction(kept=kept, rejected=rejected, complete=correction.complete, size=size)
            if not archive.corrections.save(result["content"], checked, revision):
                raise Conflict("somebody else has just corrected this overlay; it has been loaded again")
            archive.corrections.link(archive.cache.pictures(result["content"]))
        self.stale.set()
        return self.overlay(name)
