"""Facts about the files of a folder, from their paths and from a table."""

from datetime import datetime
from pathlib import Path, PurePosixPath

from mtriage.files import stamp_of
from mtriage.media.formats import MEDIA_SUFFIXES, some
from mtriage.plugins.patterns import fields_of, matched
from mtriage.plugins.tables import Table


class FactFinder:
    """It keeps account of the files that get no facts, and of the rows that no file has."""

    def __init__(self, root: Path, patterns: list[str], table_path: Path | None) -> None:
        self.root, self.patterns, self.table_path = root, patterns, table_path
        self.table: Table | None = None
        self.stamp = ""
        self.restart()

    def restart(self) -> None:
        """Begin a pass over the folder. The table is read again if it has changed."""
        self.misses: dict[str, dict[str, None]] = {}
        self.used_lines: set[int] = set()
        if self.table_path and (stamp := stamp_of(self.table_path.stat())) != self.stamp:
            self.table, self.stamp = Table(self.table_path, fields_of(self.patterns)), stamp

    def miss(self, what: str, source: str) -> None:
        if PurePosixPath(source).suffix.lower() in MEDIA_SUFFIXES:
            self.misses.setdefault(what, {})[source] = None

    def about(self, source: str) -> dict[str, str]:
        """Where the table and the path both give a fact, the table's stands."""
        facts = matched(self.patterns, source) or {}
        if self.patterns and not facts:
            self.miss("`facts_pattern` does not fit", source)
        if self.table:
            if row := self.table.row_for(self.root / source, facts):
                self.used_lines.add(row.line)
                facts |= row.facts
            else:
                self.miss(f"{self.table.path.name} has no row for", source)
        if "captured" in facts:  # Results are ordered and dated by it.
            try:
                facts["captured"] = datetime.fromisoformat(facts["captured"]).isoformat()
            except ValueError:
                del facts["captured"]
                self.miss(
                    "`captured` must be like 2024-01-31 or 2024-01-31 14:05, and is left out for", source
                )
        return facts

    def notes(self, with_unused_rows: bool) -> list[str]:
        notes = [f"{what}: {some(list(sources))}" for what, sources in self.misses.items()]
        if not self.table:
            return notes
        unused = [row for row in self.table.rows.values() if row.line not in self.used_lines]
        if unused and with_unused_rows:
            listed = some([f"{row.label} (line {row.line})" for row in unused])
            notes.append(f"{self.table.path.name} has rows that fit no file: {listed}")
        return notes + self.table.notes
