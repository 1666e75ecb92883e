"""The PDF export: a page for each overlay, with its picture above and its summary below."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab import rl_config
from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate

from mtriage.archive.archive import Entry
from mtriage.archive.handout_figure import Figure
from mtriage.files import replacing
from mtriage.model.labels import LabelSet
from mtriage.model.marks import DETECTION, MarkRecord, attributes_of, kind_of
from mtriage.model.results import all_marks, subject_of

FONT = "SourceSansPro-Regular"
MARGIN = 44
ROOM = A4[0] - 2 * MARGIN - 12, 0.5 * A4[1]
LONGEST_HEADER = 90
BODY = ParagraphStyle("body", fontName=FONT, fontSize=10.5, leading=14, spaceAfter=4)
TITLE = ParagraphStyle("title", BODY, fontSize=15, leading=19, spaceAfter=10)
SMALL = ParagraphStyle(
    "small", BODY, fontSize=9, leading=11, spaceAfter=0, spaceBefore=3, textColor=HexColor("#586472")
)


@cache
def font() -> TTFont:
    """It has the Latin, Greek and Cyrillic alphabets."""
    with files("font_source_sans_pro").joinpath("files", f"{FONT}.ttf").open("rb") as file:
        pdfmetrics.registerFont(loaded := TTFont(FONT, file))
    return loaded


def paragraph(text: str, style: ParagraphStyle = BODY) -> Paragraph:
    """Accents are joined to their letters. A character that the font lacks is given by its code."""
    known = font().face.charToGlyph
    letters = unicodedata.normalize("NFC", " ".join(text.split()))
    return Paragraph(escape("".join(c if ord(c) in known else f"[U+{ord(c):04X}]" for c in letters)), style)


class Handout(SimpleDocTemplate):
    """Repeats a title at the head of each further page that its section runs on to."""

    section = ""

    def afterFlowable(self, flowable: Flowable) -> None:
        if isinstance(flowable, PageBreak):
            self.section = ""
        elif isinstance(flowable, Paragraph) and flowable.style is TITLE:
            self.section = flowable.getPlainText()

    def beforePage(self) -> None:
        if name := self.section:
            name = name if len(name) <= LONGEST_HEADER else f"…{name[-LONGEST_HEADER:]}"
            header = paragraph(f"{name} (continued)", SMALL)
            header.wrapOn(self.canv, ROOM[0], MARGIN)
            header.drawOn(self.canv, MARGIN + 6, A4[1] - MARGIN + 2)


def described(mark: MarkRecord, labels: LabelSet) -> str:
    """For a mark that no sentence speaks of: its label, and its attributes that are text."""
    links = labels.links_of(mark)
    texts = [
        f"{name} {value}"
        for name, value in attributes_of(mark).items()
        if isinstance(value, str) and name not in links
    ]
    return ", ".join([mark["label"].replace("_", " "), *texts]) + "?" * mark["uncertain"]


def glossary(marks: list[MarkRecord], labels: LabelSet) -> Iterator[Paragraph]:
    meanings = {}
    for mark in marks:
        declared = labels.kind(kind_of(mark)).labels.get(mark["label"])
        if meaning := mark.get("meaning") or (declared and declared.meaning):
            meanings[mark["label"].replace("_", " ").capitalize()] = meaning
    return (paragraph(f"{label}: {meaning}.", SMALL) for label, meaning in sorted(meanings.items()))


def section(entry: Entry, folder: Path, labels: LabelSet) -> Iterator[Flowable]:
    """Each sentence's subject has a number. So has any other detection, or any mark without a summary."""
    result = entry.result
    marks, summary = {mark["id"]: mark for mark in all_marks(result)}, result.get("summary", [])
    mentioned = {name for sentence in summary for name in sentence.get("marks", ())}
    lines = [(subject_of(sentence), sentence["text"]) for sentence in summary]
    rest: Counter[str] = Counter()
    for name, mark in marks.items():
        if name not in mentioned and (kind_of(mark) == DETECTION or not summary):
            lines.append((name, described(mark, labels)))
        elif name not in mentioned:
            rest[labels.kind(kind_of(mark)).noun or kind_of(mark)] += 1
    numbers = {name: at for at, name in enumerate(dict.fromkeys(name for name, _ in lines if name), start=1)}
    numbered = [marks[name] for name in numbers]
    yield paragraph(result["id"], TITLE)
    if "note" in result:
        yield paragraph(f"Note: {result['note']}")
    if "preview" in result:
        shown = [mark for name, mark in marks.items() if name in mentioned or name in numbers]
        # The story is held whole until it is laid out, so it keeps no marks that it does not draw.
        bare = entry._replace(result=result | {"detections": [], "marks": []})
        yield Figure(bare, folder / result["preview"], numbered, shown, ROOM, FONT)
    yield from (paragraph(f"{numbers[name]}. {text}" if name else text) for name, text in lines)
    yield from glossary(numbered, labels)
    if rest:
        tally = ", ".join(f"{noun} ({count})" for noun, count in rest.items())
        yield paragraph(f"Marks that are not in the summary: {tally}.", SMALL)
    yield PageBreak()


def write_handout(path: Path, folder: Path, entries: Iterable[Entry], labels: LabelSet) -> None:
    rl_config.useA85 = 0  # Pictures go in as they are, which is far quicker than as text.
    story: list[Flowable] = []
    unread = []
    for entry in entries:
        if (result := entry.result)["status"] == "ok":
            story += section(entry, folder, labels)
        else:
            unread.append(paragraph(f"{result['id']} ({result['status']}): {result['reason']}"))
    story += [paragraph("Not read", TITLE), *unread] if unread else []
    margins: Any = {f"{side}Margin": MARGIN for side in ("left", "right", "top", "bottom")}
    with replacing(path) as file:
        Handout(file, pagesize=A4, title=folder.name, **margins).build(story or [paragraph("No overlays.")])
