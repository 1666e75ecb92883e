"""summary.md: totals for the archive and for each folder or fact, each sheet's plan, and a glossary."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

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


@dataclass
class Totals:
    """Of some overlays that were read."""

    overlays: int = 0
    tasks: Counter[str] = field(default_factory=Counter)
    """Those that are not in doubt."""
    doubts: int = 0
    sides: Counter[str | None] = field(default_factory=Counter)

    def add(self, result: Result) -> None:
        self.overlays += 1
        self.tasks.update(found["label"] for found in result["detections"] if not found["uncertain"])
        self.doubts += sum(found["uncertain"] for found in result["detections"])
        for mark in map(dict, result.get("marks", ())):
            if mark["kind"] == "unit" and not (mark["uncertain"] or mark.get("table")):
                self.sides[str(mark.get("side"))] += 1


class Digest:
    """It is given each result once."""

    def __init__(self) -> None:
        self.all, self.statuses = Totals(), Counter[str]()
        self.groups: dict[str, dict[str, Totals]] = defaultdict(lambda: defaultdict(Totals))
        self.meanings: dict[str, str] = {}
        self.doubted = self.empty = 0
        self.has_doubtful_words = False

    def add(self, result: Result) -> None:
        self.statuses[result["status"]] += 1
        if result["status"] != "ok":
            return
        detections = result["detections"]
        self.all.add(result)
        self.doubted += any(found["uncertain"] for found in detections)
        self.empty += not detections
        self.meanings |= {found["label"]: found["meaning"] for found in detections if found.get("meaning")}
        self.has_doubtful_words |= any(DOUBT in said["text"] for said in result.get("summary", ()))
        facts = {"folder": result["source"].rpartition("/")[0] or "."} | result.get("provenance", {})
        for name, value in facts.items():
            if isinstance(value, str | int | float) and (
                name == "folder" or len(self.groups[name]) <= MOST_ROWS
            ):
                self.groups[name][str(value)].add(result)

    def overview(self, tally: bool) -> list[str]:
        """Paragraphs on the archive as a whole."""
        tasks, statuses = self.all.tasks, self.statuses
        paragraphs = [f"{counted(statuses['ok'], 'overlay')} read, showing {counted(tasks.total(), 'task')}"]
        paragraphs[0] += f": {tallied(tasks)}." if tasks and tally else "."
        if doubts := self.all.doubts:
            where = counted(self.doubted, "overlay")
            paragraphs.append(f"{counted(doubts, 'doubtful symbol')} on {where} should be checked.")
        if self.empty:
            paragraphs.append(f"No task symbols were found on {counted(self.empty, 'overlay')}.")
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
        for value, totals in sorted(self.groups[name].items()):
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
        if self.has_doubtful_words:
            yield f"\n{DOUBT} follows writing that may have been misread, or may be another mark's."
        for name, groups in self.groups.items():
            is_shared = any(totals.overlays > 1 for totals in groups.values())
            if len(groups) > 1 and (name == "folder" or (is_shared and len(groups) <= MOST_ROWS)):
                yield from self.table(name)

    def glossary(self) -> Iterator[str]:
        if self.meanings:
            yield from ("", "# Glossary", "")
        for label, meaning in sorted(self.meanings.items()):
            yield f"- **{as_text(capitalised(words(label)))}**: {as_text(meaning)}."
