"""The table of overlays by their tasks and units, and the same as CSV."""

import csv
import io
from collections import Counter
from typing import NamedTuple

from mtriage.archive.spreadsheet import cell
from mtriage.model.ground import spoken
from mtriage.model.marks import DETECTION, kind_of
from mtriage.model.results import Result
from mtriage.plans.comparing.marking import Difference, Verdict, differences
from mtriage.plans.records import on_the_ground, type_of

GROUPS = {DETECTION: "task", "unit": "unit"}
VERDICTS: dict[Verdict, str] = {"has": "Has", "elsewhere": "Put elsewhere", "lacks": "Lacks", "adds": "Adds"}


class Column(NamedTuple):
    group: str
    title: str


class Row(NamedTuple):
    result: Result
    counts: Counter[Column]
    doubts: Counter[Column]
    """How many of those are uncertain."""
    differences: list[Difference] | None
    """None if there is no model answer, or this is it."""

    def said(self, verdict: Verdict) -> list[str]:
        return [in_words(one) for one in self.differences or () if one.verdict == verdict]


def in_words(difference: Difference) -> str:
    text = "possibly " * difference.uncertain + difference.title
    if difference.metres is None:
        return text + " (place unknown)" * (difference.verdict == "has")
    where = difference.direction if difference.verdict == "elsewhere" else "away"
    return f"{text} ({spoken(difference.metres)} {where})"


def row_of(result: Result, model: Result | None) -> Row:
    counts: Counter[Column] = Counter()
    doubts: Counter[Column] = Counter()
    for mark in on_the_ground(result):
        if group := GROUPS.get(kind_of(mark)):
            counts[column := Column(group, type_of(mark, result))] += 1
            doubts[column] += mark["uncertain"]
    return Row(
        result, counts, doubts, None if model is None or model is result else differences(model, result)
    )


class Table:
    """The model answer is the first row. Tasks come before units, and the commonest first."""

    def __init__(self, results: list[Result], model: Result | None) -> None:
        self.model = model
        self.rows = [row_of(result, model) for result in ([model, *results] if model else results)]
        self.overlays = Counter(column for row in self.rows for column in row.counts)
        self.columns = sorted(self.overlays, key=lambda one: (one.group, -self.overlays[one], one.title))

    def csv(self) -> bytes:
        verdicts = list(VERDICTS) if self.model else []
        writer = csv.writer(text := io.StringIO())
        titles = [f"{column.group}: {column.title}" for column in self.columns]
        writer.writerow(map(cell, ["id", "placed", *titles, "uncertain", *verdicts]))
        for row in self.rows:
            doubts = "; ".join(f"{column.title} ({count})" for column, count in (+row.doubts).items())
            values = row.result["id"], "matrix" in row.result.get("placement", {})
            counts = (row.counts[column] for column in self.columns)
            writer.writerow(
                map(cell, [*values, *counts, doubts, *("; ".join(row.said(v)) for v in verdicts)])
            )
        return text.getvalue().encode("utf-8-sig")
