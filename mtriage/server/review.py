"""What the review page asks of the archive."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from mtriage.archive.archive import KEYS, Archive, Row
from mtriage.archive.confirming import checked
from mtriage.archive.editing import Conflict, Edit, Editor
from mtriage.archive.outputs import RETRY_SECONDS, is_published, publish
from mtriage.errors import describe
from mtriage.files import stamp_of
from mtriage.model.corrections import Correction
from mtriage.model.marks import DETECTION
from mtriage.model.results import Result
from mtriage.store.cache import CACHE
from mtriage.store.cards import doubt_of
from mtriage.store.rows import Stored

QUIET_SECONDS = 0.3


class Review:
    """Each call opens the archive afresh, because calls come on many threads and a run may be going."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.folder, self.warn = folder, warn
        with closing(Archive(folder)) as archive:
            self.steps, self.analysers = archive.config["analyse"], archive.analysers
        self.stale, self.closing = threading.Event(), False
        self.stale.set()  # The last server may have been killed between a correction and its outputs.
        self.latest: tuple[bytes, Result | None] = b"", None
        """The result that was last worked out, with its version. The next edit mostly starts from it."""
        self.turn = threading.Lock()
        self.publisher = threading.Thread(target=self.keep_outputs_current, daemon=True)
        self.publisher.start()

    def archive(self) -> closing[Archive]:
        archive = Archive(self.folder)
        if archive.config["analyse"] != self.steps:  # A run has changed the chain since it was loaded.
            self.analysers, self.steps = archive.analysers, archive.config["analyse"]
        archive.analysers = self.analysers
        return closing(archive)

    def keep_outputs_current(self) -> None:
        held, said = False, set[str]()
        while True:
            changed = self.stale.wait(RETRY_SECONDS if held else None)
            time.sleep(QUIET_SECONDS)
            self.stale.clear()
            last = self.closing  # Read after clearing, or a signal to close could be lost.
            try:
                with self.archive() as archive:
                    problems, held = ([], False) if is_published(archive) else publish(archive)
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
        """The overlays, most doubtful first; each detection label's icon; and all that the steps declare."""
        queue = []
        with self.archive() as archive:
            chain = archive.chain
            icons = {name: label.icon for name, label in chain.labels.kind(DETECTION).labels.items()}
            for result in archive.results():
                if "content" in result:
                    queue.append((result.get("complete", False), doubt_of(result), result["id"]))
                    icons |= {
                        mark["label"]: "" for mark in result["detections"] if mark["label"] not in icons
                    }
        queue.sort(key=lambda one: (one[0], -one[1]))
        return {
            "overlays": [
                {"id": name, "doubt": doubt, "complete": complete} for complete, doubt, name in queue
            ],
            "labels": icons,
            "kinds": chain.labels.model_dump(mode="json")["kinds"],
            "derived": chain.derived,
        }

    def index(self, since: str = "") -> bytes:
        """The cards that have changed since a `version`. It is `whole` if a run or a capture may have."""
        known, _, revision = since.rpartition("/")
        stamp = stamp_of((self.folder / CACHE).stat())
        with self.archive() as archive:
            latest = archive.corrections.latest()
            whole = known != stamp or not revision.isdecimal() or int(revision) > latest
            if whole:
                cards = [card for card, _ in archive.column("card")]
            else:
                changed = archive.corrections.changed(int(revision))
                cards = [card for content in changed for card in self.cards_of(archive, content)]
            kinds = archive.labels.model_dump(mode="json")["kinds"] if whole else {}
        head = json.dumps({"version": f"{stamp}/{latest}", "whole": whole, "kinds": kinds}).encode()
        return head[:-1] + b', "cards": [' + b",".join(filter(None, cards)) + b"]}"

    def cards_of(self, archive: Archive, content: str) -> list[bytes]:
        correction = archive.corrections.of(content)[1].model_dump_json(exclude_defaults=True)
        return [
            archive.form_of(Row(correction, *keys), "card") for keys in archive.cache.rows_of(content, KEYS)
        ]

    def picture(self, name: str) -> Stored:
        with self.archive() as archive:
            return archive.cache.picture(name)

    def current(self, archive: Archive, name: str) -> tuple[Result, Correction, int]:
        """The corrected result, the correction as it fits that, and the correction's revision."""
        keys = archive.cache.picture_row(name, KEYS)
        revision, correction = archive.corrections.of(keys[1])
        version = archive.version(Row(correction.model_dump_json(), *keys))
        known, result = self.latest
        if result is None or known != version:
            result, is_whole = archive.revised(archive.cache.picture(name), correction)
            self.latest = version, result if is_whole else None
        return (
            result,
            correction.fitted(result["width"], result["height"], archive.labels).with_ids(),
            revision,
        )

    def overlay(self, name: str) -> dict[str, Any]:
        with self.archive() as archive:
            result, correction, revision = self.current(archive, name)
        shown = correction.model_dump(mode="json", exclude_none=True, exclude={"size"})
        for mark, kept in zip(shown["kept"], correction.kept, strict=True):
            mark |= kept.attributes  # A null among these says that there is none.
        return {"result": result, "correction": shown, "revision": revision}

    def correct(self, name: str, revision: int, correction: Correction) -> dict[str, Any]:
        with self.turn, self.archive() as archive:
            result, last, newest = self.current(archive, name)
            if revision != newest or not archive.corrections.save(
                result["content"], checked(correction, result, last, archive.labels), revision
            ):
                raise Conflict("somebody else has just corrected this overlay; load it again")
            archive.corrections.link(archive.cache.pictures(result["content"]))
        self.stale.set()
        return self.overlay(name)

    def edit(self, name: str, edit: Edit) -> dict[str, Any]:
        """An edit that was saved already, and whose reply was lost, changes nothing the second time."""
        with self.turn, self.archive() as archive:
            while True:  # Another process may save in between.
                result, last, revision = self.current(archive, name)
                editor = Editor(archive, result, last)
                if editor.has_seen(edit) or archive.corrections.save(
                    result["content"], editor.after(edit), revision, edit.key
                ):
                    break
            archive.corrections.link(archive.cache.pictures(result["content"]))
        self.stale.set()
        return self.overlay(name)
