import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from mtriage import (
    Analyser,
    Batch,
    Detection,
    Element,
    Findings,
    Overview,
    Result,
    Sentence,
    hookimpl,
)

PLACES = [
    ["at the top left", "at the top", "at the top right"],
    ["on the left", "in the centre", "on the right"],
    ["at the bottom left", "at the bottom", "at the bottom right"],
]
DIRECTIONS = "up", "up and right", "right", "down and right", "down", "down and left", "left", "up and left"
MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|#$")
BLOCK_MARKER = re.compile(r"^\d+(?=[.)](?: |$))|^(?=[-+#=])")
"""What comes before the character that would make a line a list, a heading or a rule."""


def words(label: str) -> str:
    return label.replace("_", " ")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def tallied(labels: Counter[str]) -> str:
    return listed([words(label) + f" ({count:,})" * (count > 1) for label, count in labels.most_common()])


def cell(found: Detection, element: Element) -> tuple[int, int]:
    """The row and column of the ninth of the sheet that holds the symbol's middle."""
    left, top, right, bottom = found.box
    shares = (top + bottom) / 2 / element.height, (left + right) / 2 / element.width
    row, column = (min(max(int(3 * share), 0), 2) for share in shares)
    return row, column


def headline(detections: list[Detection]) -> str:
    sure = Counter(found.label for found in detections if not found.uncertain)
    doubtful = Counter(found.label for found in detections if found.uncertain)
    if not detections:
        return "No task symbols were found."
    parts = [f"The plan shows {counted(sure.total(), 'task')}: {tallied(sure)}."] if sure else []
    if doubtful:
        opening = "It may also show" if sure else "No task is certain. It may show"
        parts.append(f"{opening} {tallied(doubtful)}.")
    return " ".join(parts)


def sentence(found: Detection, element: Element, explain: bool) -> str:
    row, column = cell(found, element)
    text = f"{'possibly ' * found.uncertain}{words(found.label)} {PLACES[row][column]}"
    if found.heading is not None:
        text += f", pointing {DIRECTIONS[round(found.heading / 45) % 8]}"
    text = text[0].upper() + text[1:] + (f": {found.meaning}." if explain and found.meaning else ".")
    if found.dashed:
        text += " It is dashed, so planned or on order."
    if found.letter:
        text += f" Its {'letter' if len(found.letter) == 1 else 'label'} reads {found.letter}."
    elif len(found.evidence.get("glyph", ())) > 1:
        text += " Its letter could not be read."
    if found.corrected:
        text += " Corrected in review."
    if found.uncertain and found.alternative:
        text += f" It could also be {words(found.alternative)}."
    return text


@lru_cache(maxsize=10_000)
def as_text(text: str) -> str:
    return MARKDOWN.sub(lambda match: f"\\{match[0]}", " ".join(text.splitlines()))


def overview_of(batch: Iterable[Result]) -> list[str]:
    """Paragraphs on the archive as a whole."""
    statuses: Counter[str] = Counter()
    sure: Counter[str] = Counter()
    doubts = doubted = empty = 0
    for result in batch:
        statuses[result["status"]] += 1
        detections = result["detections"]
        sure.update(found["label"] for found in detections if not found["uncertain"])
        doubts += (count := sum(found["uncertain"] for found in detections))
        doubted += count > 0
        empty += result["status"] == "ok" and not detections
    paragraphs = [f"{counted(statuses['ok'], 'overlay')} read, showing {counted(sure.total(), 'task')}"]
    paragraphs[0] += f": {tallied(sure)}." if sure else "."
    if doubts:
        paragraphs.append(
            f"{counted(doubts, 'doubtful symbol')} on {counted(doubted, 'overlay')} should be checked."
        )
    if empty:
        paragraphs.append(f"No task symbols were found on {counted(empty, 'overlay')}.")
    if others := [f"{statuses[status]:,} {status}" for status in ("failed", "skipped") if statuses[status]]:
        paragraphs.append(f"Not read: {listed(others)}.")
    return paragraphs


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


class PlanSummary(Analyser):
    """Puts each overlay's tasks into words, and writes summary.md with an overview of the archive."""

    name = "plan-summary"
    needs = ("detections",)
    gives = ("summary",)

    def analyse(self, element: Element) -> Findings:
        detections = element.detections
        sentences, explained = [Sentence(text=headline(detections))], set()
        for found in sorted(detections, key=lambda found: (found.uncertain, cell(found, element), found.box)):
            sentences.append(
                Sentence(text=sentence(found, element, found.label not in explained), marks=[found.id])
            )
            explained.add(found.label)
        return Findings(summary=sentences)

    def finish(self, batch: Batch) -> Overview:
        # The overview comes first and is known last. Going through the batch is the slow part, so do it once.
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=batch.folder) as sections:

            def noted() -> Iterator[Result]:
                for result in batch:
                    sections.write("\n".join(section(result)) + "\n")
                    yield result

            paragraphs = overview_of(noted())
            sections.seek(0)
            head = "# Plans\n", "\n\n".join(map(as_text, paragraphs))
            batch.write("summary.md", chain(head, (line[:-1] for line in sections)))
        return Overview(paragraphs)


@hookimpl
def register_plugins() -> list[type]:
    return [PlanSummary]
