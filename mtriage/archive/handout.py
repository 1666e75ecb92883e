"""The PDF export: each overlay with its boxes, and its summary below."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab import rl_config
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate

from mtriage.files import replacing
from mtriage.model.marks import MarkRecord, attributes_of
from mtriage.model.results import Result, all_marks, subject_of

MARGIN = 40
SURE, DOUBT, CORRECTED = "#0b6bcb", "#b85c00", "#1b7f4b"
BODY = ParagraphStyle("body", fontName="Vera", fontSize=10, leading=14, spaceAfter=5)
TITLE = ParagraphStyle("title", BODY, fontSize=14, leading=18, spaceAfter=10)


class Sheet(Flowable):
    def __init__(self, preview: Path, result: Result, order: list[str]) -> None:
        super().__init__()
        self.preview, self.result, self.order = preview, result, order
        self.scale = min((A4[0] - 2.4 * MARGIN) / result["width"], 0.55 * A4[1] / result["height"])
        self.width, self.height = result["width"] * self.scale, result["height"] * self.scale
        self.spaceAfter = 14

    def draw(self) -> None:
        canvas = self.canv
        if self.preview.exists():
            canvas.drawImage(str(self.preview), 0, 0, self.width, self.height)
        canvas.setStrokeColor("#cccccc")
        canvas.rect(0, 0, self.width, self.height)
        canvas.setFont("Vera", 8)
        marks = {mark["id"]: mark for mark in all_marks(self.result)}
        for number, name in enumerate(self.order, start=1):
            found = marks[name]
            left, top, right, bottom = (edge * self.scale for edge in found["box"])
            colour = CORRECTED if found.get("corrected") else DOUBT if found["uncertain"] else SURE
            canvas.setStrokeColor(colour)
            canvas.setFillColor(colour)
            canvas.setDash([3, 2] if found["uncertain"] else [])
            canvas.rect(left, self.height - bottom, right - left, bottom - top)
            canvas.drawString(left, self.height - top + 2, str(number))


def described(mark: MarkRecord) -> str:
    """For a mark that no sentence speaks of: its label, and its attributes that are text."""
    texts = [f"{name} {value}" for name, value in attributes_of(mark).items() if isinstance(value, str)]
    return ", ".join([mark["label"], *texts])


def write_handout(path: Path, folder: Path, results: Iterable[Result]) -> None:
    rl_config.useA85 = 0  # Previews go in as they are, which is far quicker than as text.
    pdfmetrics.registerFont(font := TTFont("Vera", "Vera.ttf"))

    def paragraph(text: str, style: ParagraphStyle = BODY) -> Paragraph:
        """A character that the font lacks is given by its code, and not as an empty box."""
        shown = "".join(c if ord(c) in font.face.charToGlyph else f"[U+{ord(c):04X}]" for c in text)
        return Paragraph(escape(shown), style)

    story: list[Any] = []
    unread = []
    for result in results:
        if result["status"] != "ok":
            unread.append(paragraph(f"{result['id']} ({result['status']}): {result['reason']}"))
            continue
        summary = result.get("summary", [])
        said: dict[str, str] = {}
        for sentence in summary:
            if subject := subject_of(sentence):
                said[subject] = f"{said.get(subject, '')} {sentence['text']}".lstrip()
        mentioned = {name for sentence in summary for name in sentence.get("marks", ())}
        said |= {mark["id"]: described(mark) for mark in all_marks(result) if mark["id"] not in mentioned}
        story.append(paragraph(result["id"], TITLE))
        story += [paragraph(f"Note: {result['note']}")] if "note" in result else []
        story += [Sheet(folder / result["preview"], result, list(said))] if "preview" in result else []
        story += [paragraph(sentence["text"]) for sentence in summary if not subject_of(sentence)]
        story += [
            *(paragraph(f"{number}. {text}") for number, text in enumerate(said.values(), start=1)),
            PageBreak(),
        ]
    story += [paragraph("Not read", TITLE), *unread] if unread else []
    margins: Any = {f"{side}Margin": MARGIN for side in ("left", "right", "top", "bottom")}
    with replacing(path) as file:
        SimpleDocTemplate(file, pagesize=A4, title=folder.name, **margins).build(
            story or [paragraph("No overlays.")]
        )
