"""summary.md: totals for the archive and for each folder or fact, each sheet's plan, and a glossary."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from mtriage.model.results import Result
from mtriage.plans.english import capitalised, counted, listed, tallied, words
from mtriage.plans.titles import DOUBT

MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|#$")
BLOCK_MARKER = re.compile(r"^\d+(?=[.)](?: |$))|^(?=[-+#=])")
"""What comes before the character that would make a line a list, a heading or a rule."""
MOST_ROWS = 200
"""A fact with more values than this, such as a time, does not sort overlays into groups."""


@lru_cache(maxsize=10_000)
def as_text(text: str) -> str:
    return MARKDOWN.sub(lambda match: f"\\{match[0]}", " ".join(text.splitlines()))


def section(result: Result) -> Iterator[str]:
    yield from ("", f"## {as_text(result['id'])}", "")
    if result["status"] != "ok":
        yield f"{result['status'].capitalize()}: {as_text(result['reason'])}"
    if result.get("corrected"):
        yield f"Corrected in review{', and marked complete' * result['complete']}.\n"
    if "note" in result:
        yield f"Note: {as_text(result['note'])}\n"
    in_list = False
    for said in result.get("summary", []):
        text = BLOCK_MARKER.sub(lambda match: f"{match[0]}\\", as_text(said["text"]).strip())
        if in_list and "marks" not in said:
            yield ""
        in_list = "marks" in said
        yield f"- {text}" if in_list else f"{text}\n"


class Totals(NamedTuple):
    """Of some overlays that were read."""

    overlays: int
    tasks: Counter[str]
    """Those that are not in doubt."""
    doubts: int
    sides: Counter[str]

    @classmethod
    def of(cls, entries: list["Entry"]) -> "Totals":
        return cls(
            len(entries),
            Counter(label for entry in entries for label in entry.tasks),
            sum(entry.doubts for entry in entries),
            Counter(side for entry in entries for side in entry.sides),
        )


class Entry(NamedTuple):
    """All that summary.md needs of a result."""

    status: str
    section: str
    tasks: list[str]
    doubts: int
    sides: list[str]
    meanings: dict[str, str]
    facts: dict[str, str]


def entry_of(result: Result) -> Entry:
    detections, marks = result["detections"], map(dict, result.get("marks", ()))
    units = (
        mark for mark in marks if mark["kind"] == "unit" and not (mark["uncertain"] or mark.get("table"))
    )
    facts = {"folder": result["source"].rpartition("/")[0] or "."} | result.get("provenance", {})
    return Entry(
        result["status"],
        "\n".join(section(result)),
        [found["label"] for found in detections if not found["uncertain"]],
        sum(found["uncertain"] for found in detections),
        [str(unit.get("side")) for unit in units],
        {found["label"]: found["meaning"] for found in detections if found.get("meaning")},
        {name: str(value) for name, value in facts.items() if isinstance(value, str | int | float)},
    )


class Digest:
    def __init__(self, entries: list[Entry]) -> None:
        self.entries, self.read = entries, [entry for entry in entries if entry.status == "ok"]
        self.all, self.statuses = Totals.of(self.read), Counter(entry.status for entry in entries)
        self.groups: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
        for entry in self.read:
            for name, value in entry.facts.items():
                self.groups[name][value].append(entry)

    def overview(self, tally: bool) -> list[str]:
        """Paragraphs on the archive as a whole."""
        tasks, statuses = self.all.tasks, self.statuses
        paragraphs = [f"{counted(statuses['ok'], 'overlay')} read, showing {counted(tasks.total(), 'task')}"]
        paragraphs[0] += f": {tallied(tasks)}." if tasks and tally else "."
        if doubts := self.all.doubts:
            where = counted(sum(entry.doubts > 0 for entry in self.read), "overlay")
            paragraphs.append(f"{counted(doubts, 'doubtful symbol')} on {where} should be checked.")
        if empty := sum(not (entry.tasks or entry.doubts) for entry in self.read):
            paragraphs.append(f"No task symbols were found on {counted(empty, 'overlay')}.")
        if others := [
            f"{statuses[status]:,} {status}" for status in ("failed", "skipped") if statuses[status]
        ]:
            paragraphs.append(f"Not read: {listed(others)}.")
        return paragraphs

    def table(self, name: str) -> Iterator[str]:
        sides = {"friendly": "Own units", "enemy": "Enemy units"} if self.all.sides else {}
        heads = [
            as_text(capitalised(words(name))),
            "Overlays",
            "Tasks",
            "Doubtful",
            *sides.values(),
            "By label",
        ]
        yield from ("", f"| {' | '.join(heads)} |", "|---" * len(heads) + "|")
        for value, entries in sorted(self.groups[name].items()):
            totals = Totals.of(entries)
            counts = (
                totals.overlays,
                totals.tasks.total(),
                totals.doubts,
                *(totals.sides[side] for side in sides),
            )
            cells = as_text(value), *(f"{count:,}" for count in counts), as_text(tallied(totals.tasks))
            yield f"| {' | '.join(cells)} |"

    def head(self) -> Iterator[str]:
        """All that comes before the sheets."""
        yield "# Plans\n"
        yield "\n\n".join(map(as_text, self.overview(tally=True)))
        if any(DOUBT in entry.section for entry in self.read):
            yield f"\n{DOUBT} follows writing that may have been misread, or may be another mark's."
        for name, groups in self.groups.items():
            is_shared = any(len(entries) > 1 for entries in groups.values())
            if len(groups) > 1 and (name == "folder" or (is_shared and len(groups) <= MOST_ROWS)):
                yield from self.table(name)

    def glossary(self) -> Iterator[str]:
        meanings = {label: meaning for entry in self.read for label, meaning in entry.meanings.items()}
        if meanings:
            yield from ("", "# Glossary", "")
        for label, meaning in sorted(meanings.items()):
            yield f"- **{as_text(capitalised(words(label)))}**: {as_text(meaning)}."

    def lines(self) -> Iterator[str]:
        return chain(self.head(), (entry.section for entry in self.entries), self.glossary())
