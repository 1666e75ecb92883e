"""The record of the files that mtriage wrote at the top of a results folder. It changes no others."""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mtriage.files import digest_of, read_record, replacing, stamp_of, write_record
from mtriage.model.layout import PRIVATE_FOLDER

RESULTS, REPORT, SUMMARY = "results.jsonl", "report.html", "summary.md"
FRAMEWORK = ""
"""The owner of the files that no step writes. A step's name as an owner is its `derived` folder."""
ANY = "*"
"""Stands for the digest of a file that is being rewritten in place."""
LARGE_BYTES = 10_000_000
"""A larger file is not read again while its size and times are as they were."""


def opening_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(1 << 16)
    except OSError:
        return b""


def not_ours(path: Path) -> str:
    return f"{path} was made or edited by someone else, and is left as it is; move it away and run again"


class Ledger:
    """For each file, its owner and the digests that it may have. Hold the lock on the outputs to use it."""

    def __init__(self, folder: Path, last_steps: list[dict[str, Any]]) -> None:
        self.folder, self.path = folder, folder / PRIVATE_FOLDER / "outputs.json"
        record = read_record(self.path)
        self.is_new = not record
        self.files: dict[str, dict[str, Any]] = record.get("files", {})
        self.trusted: list[str] = record.get("trusted", [])
        """Steps that last ran before there was a ledger. What they write now, they wrote then."""
        self.revision: str = record.get("revision", "")
        """That of the results and corrections when the outputs were last written whole."""
        self.written: set[str] = set()
        self.problems: list[str] = []
        self.held = False
        """Whether another program kept a file from being written."""
        self.abandoned: set[str] = set()
        self.turn = threading.Lock()
        if self.is_new:
            self.adopt(last_steps)

    def adopt(self, last_steps: list[dict[str, Any]]) -> None:
        """Recognise by their content the files of a folder that has no ledger."""
        owners = {}
        first = opening_of(self.folder / RESULTS).partition(b"\n")[0]
        if first.startswith(b'{"id": ') and all(key in first for key in (b'"source": ', b'"status": ')):
            owners[RESULTS] = FRAMEWORK
        if b'<p class="brand">mtriage report</p>' in opening_of(self.folder / REPORT):
            owners[REPORT] = FRAMEWORK
        summarisers = [step["derived"] for step in last_steps if "summary" in step["gives"]]
        if (
            owners
            and (summarisers or not last_steps)
            and opening_of(self.folder / SUMMARY)[:8] == b"# Plans\n"
        ):
            owners[SUMMARY] = summarisers[-1] if summarisers else "unknown"
        self.trusted = [step["derived"] for step in last_steps] if owners else []
        for name, owner in owners.items():
            self.files[name] = {"owner": owner, "digests": [digest_of(self.folder / name)]}

    def save(self) -> None:
        write_record(self.path, {"files": self.files, "trusted": self.trusted, "revision": self.revision})

    def settle(self, revision: str) -> None:
        self.revision = revision
        self.save()

    def digest(self, name: str) -> str | None:
        """None if there is nothing to lose."""
        path = self.folder / name
        if path.is_file():
            entry, status = self.files.get(name, {}), path.stat()
            if status.st_size > LARGE_BYTES and entry.get("stamp") == stamp_of(status):
                return str(entry["digests"][0])
            return digest_of(path) if status.st_size else None
        return "no file" if os.path.lexists(path) else None

    def knows(self, name: str, digest: str | None) -> bool:
        return digest is None or not {digest, ANY}.isdisjoint(self.files.get(name, {}).get("digests", ()))

    def is_ours(self, name: str) -> bool:
        return self.knows(name, self.digest(name))

    def write(self, owner: str, name: str, blocks: Iterable[bytes]) -> None:
        """What stands in the way is noted in `problems`, so that the other files are still written."""
        hashed = hashlib.sha256()
        with replacing(
            self.folder / name, put=lambda *paths: self.put(owner, hashed.hexdigest(), *paths)
        ) as file:
            for block in blocks:
                hashed.update(block)
                file.write(block)

    def put(self, owner: str, digest: str, new: Path, path: Path) -> None:
        def note(*digests: str | None) -> None:
            entry = {"owner": owner, "digests": list(filter(None, digests))}
            entry |= (
                {"stamp": stamp_of(path.stat())} if entry["digests"] == [digest] and path.exists() else {}
            )
            if entry != self.files.get(path.name):
                self.files[path.name] = entry
                self.save()

        name = path.name
        with self.turn:
            if owner in self.abandoned:
                return
            self.written.add(name)
            try:
                old = self.digest(name)
                inherited = owner in self.trusted and name not in (*self.files, RESULTS, REPORT, SUMMARY)
                if old == digest:
                    note(digest)
                elif inherited or self.knows(name, old):
                    note(old, digest)  # First, so that a kill cannot leave a file that looks foreign.
                    replace_or_rewrite(new, path, lambda: note(ANY))
                    note(digest)
                else:
                    self.problems.append(not_ours(path))
            except PermissionError:
                self.problems.append(f"{path} is open in another program, or read-only, and is out of date")
                self.held = True

    def abandon(self, owner: str) -> None:
        """A step that has run out of time may go on in the background, but it writes no more."""
        with self.turn:
            self.abandoned.add(owner)

    def files_of_steps(self, is_settled: Callable[[str], bool]) -> list[str]:
        """The files that steps wrote, less those that `withdraw` will remove."""
        return sorted(
            name
            for name, entry in self.files.items()
            if entry["owner"] != FRAMEWORK
            and (name in self.written or not is_settled(entry["owner"]))
            and (self.folder / name).is_file()
        )

    def withdraw(self, is_settled: Callable[[str], bool]) -> None:
        """Remove the files that were not written this time, if their owner will write no more."""
        before = len(self.files), len(self.trusted)
        for name, entry in list(self.files.items()):
            if name not in self.written and is_settled(entry["owner"]):
                with suppress(PermissionError):  # It is open in another program, and goes next time.
                    if self.is_ours(name):
                        (self.folder / name).unlink(missing_ok=True)
                    del self.files[name]
        self.trusted = [owner for owner in self.trusted if not is_settled(owner)]
        if before != (len(self.files), len(self.trusted)):
            self.save()


def replace_or_rewrite(new: Path, path: Path, before_rewriting: Callable[[], None]) -> None:
    """Windows cannot replace a file that is open, but most programs let it be written to."""
    try:
        new.replace(path)
    except PermissionError:
        with path.open("r+b") as target, new.open("rb") as source:
            before_rewriting()
            shutil.copyfileobj(source, target)
            target.truncate()
