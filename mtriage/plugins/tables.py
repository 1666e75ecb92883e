"""Reads a table of facts about files, from a CSV as a spreadsheet saves it."""

import csv
import io
import locale
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NoReturn

from mtriage.errors import SetupError
from mtriage.plugins.options import canonical
from mtriage.plugins.patterns import fact_name

MOST_BYTES = 50_000_000
MOST_TITLE_ROWS = 50
DELIMITERS = ",;\t|"
INVISIBLE = str.maketrans("\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}", "  ", "\0\N{ZERO WIDTH SPACE}")
END = "end of the table"
FILE_HEADINGS = "path", "filepath", "file", "filename"
ANSI = locale.getencoding() if sys.platform == "win32" else "cp1252"
"""The encoding in which Excel on Windows saves a plain CSV."""

Key = tuple[str, ...]


@dataclass
class Row:
    line: int
    label: str
    """The cells that say which file it is about."""
    facts: dict[str, str]


def comparable(value: str) -> str:
    """The same in any letter case, with either slash, and for a whole number written as 7, 007 or 7.0."""
    text = unicodedata.normalize("NFC", value).casefold().replace("\\", "/").removeprefix("./")
    return whole[1] if (whole := re.fullmatch(r"0*(\d{1,30})(\.0)?", text)) else text


def column_names(headings: list[str]) -> list[str]:
    """A second column of the same name is `name_2`, and so on."""
    names, uses = [], Counter[str]()
    for name in map(fact_name, headings):
        uses[name] += 1
        names.append(f"{name}_{uses[name]}" if name and uses[name] > 1 else name)
    return names


def records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row that is not empty, with the number of its first line."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        if any(cells := [cell.translate(INVISIBLE).strip() for cell in cells]):
            yield line, cells
        line = reader.line_num + 1


class Table:
    """A row names its file in a column such as `file`, or else by the columns that are among `fields`."""

    def __init__(self, path: Path, fields: set[str]) -> None:
        from bs4 import UnicodeDammit

        self.path, self.fields = path, fields
        self.rows: dict[Key, Row] = {}
        self.notes: list[str] = []
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise SetupError(f"{path} is not a CSV file of up to {MOST_BYTES:,} bytes")
        if path.suffix.lower() in (".xls", ".xlsx", ".ods", ".numbers"):
            raise SetupError(f"{path} is a workbook; save it as CSV UTF-8")
        decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", ANSI])
        if not (encoding := decoded.original_encoding or "utf-8").startswith("utf"):
            self.notes.append(
                f"{path.name} was read as {encoding}; if letters are wrong, save it as CSV UTF-8"
            )
        try:
            self.read(decoded.unicode_markup or "")
        except csv.Error as error:
            raise SetupError(f"{path} is not a CSV file: {error}") from error

    def fail(self, line: int, problem: str) -> NoReturn:
        raise SetupError(f"{self.path}, line {line}: {problem}")

    def key_columns(self, names: list[str]) -> list[str]:
        by_file = [name for heading in FILE_HEADINGS for name in names if canonical(name) == heading]
        return by_file[:1] or [name for name in names if name in self.fields]

    def find_heading(self, text: str) -> tuple[int, str]:
        """The line of the first row that has a key column and another, and the delimiter that shows it."""
        found = [
            (line, delimiter)
            for delimiter in DELIMITERS
            for line, cells in islice(records(text[: csv.field_size_limit()], delimiter), MOST_TITLE_ROWS)
            if sum(map(bool, cells)) > 1 and self.key_columns(list(map(fact_name, cells)))
        ]
        if not found:
            key = " or ".join(["file", *sorted(self.fields)])
            raise SetupError(f"{self.path} needs a row of headings: one named {key}, and one for each fact")
        return min(found)

    def read(self, text: str) -> None:
        first, delimiter = self.find_heading(text)
        # An open quotation mark swallows the rest of the file, and with it this last row.
        *rows, (last, end) = records(f"{text}\n{END}", delimiter)
        if end != [END]:
            self.fail(last, "a quotation mark is not closed")
        (_, headings), *body = (row for row in rows if row[0] >= first)
        names = column_names(headings)
        self.keys = self.key_columns(names)
        self.by_file = canonical(self.keys[0]) in FILE_HEADINGS
        for line, cells in body:
            if cells != headings:
                self.add(line, names, cells, delimiter)

    def add(self, line: int, names: list[str], cells: list[str], delimiter: str) -> None:
        facts = {}
        for at, cell in enumerate(cells):
            if cell and not any(names[at : at + 1]):
                self.fail(line, f"{cell:.80} has no heading; add one, or quote text that holds {delimiter!r}")
            if cell:
                facts[names[at]] = "\n".join(cell.splitlines())
        naming = [facts.pop(name, "") for name in self.keys]
        if not all(naming):
            self.notes.append(
                f"{self.path.name}, line {line} is not used: it has no {' or '.join(self.keys)}"
            )
            return
        row = self.rows.setdefault(tuple(map(comparable, naming)), Row(line, " ".join(naming), facts))
        if row.facts != facts:
            self.fail(line, f"{row.label} has other facts on line {row.line}")

    def row_for(self, path: Path, facts: dict[str, str]) -> Row | None:
        """The row that names the longest part of the file's path, or that agrees with its facts."""
        if not self.by_file:
            return self.rows.get(tuple(comparable(facts.get(name, "")) for name in self.keys))
        names = path.as_posix().split("/")
        for start in range(len(names)):
            tail = "/".join(names[start:])
            for form in (tail, tail.removesuffix(PurePosixPath(tail).suffix)):
                if row := self.rows.get((comparable(form),)):
                    return row
        return None
