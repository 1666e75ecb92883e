from typing import Literal, Self

from pydantic import Field, model_validator

from mtriage import Analyser, Element, Findings, Kind, Label, LabelSet, Options, SetupError, hookimpl, nearest
from mtriage.media import tesseract

from .letters import read_symbols
from .text import read_text, squeezed


class OcrOptions(Options):
    read: Literal["letters", "page", "boxes"] = "letters"
    """The letters of a pack's symbols; all the text on the page; or the text in each detection's box."""
    tesseract: bool = True
    """For letters: ask Tesseract where the pack's own readers leave doubt."""
    language: str = Field("eng", pattern=r"^[\w/]+(\+[\w/]+)*$")
    """For text: Tesseract's name for it, or several, as in eng+est."""
    phrases: list[str] = Field([], max_length=10_000)
    """For text: each one that is found becomes a detection."""
    similarity: float = Field(0.8, ge=0.5, le=1)
    """The share of a phrase's characters that must be read right."""

    @model_validator(mode="after")
    def fits_what_is_read(self) -> Self:
        if self.read == "letters" and (self.phrases or self.language != "eng"):
            raise ValueError("phrases and language are for text: add `read: page` or `read: boxes`")
        for phrase in self.phrases:
            if not squeezed(phrase):
                raise ValueError(f"the phrase {phrase!r} has no letter or digit")
        return self


class Ocr(Analyser):
    """Reads the letters that tell look-alikes apart, such as C, S and G; or text, and finds phrases in it."""

    name = "ocr"
    needs: tuple[str, ...] = ("image", "detections")
    gpu = True
    options: OcrOptions

    def __init__(self, options: OcrOptions) -> None:
        super().__init__(options)
        if options.read == "page":
            self.needs = ("image",)
        if options.phrases:
            self.gives = ("detections",)

    @property
    def with_tesseract(self) -> bool:
        return self.options.tesseract and "eng" in tesseract.languages()

    def check(self) -> list[str]:
        if self.options.read == "letters":
            missing = f"Tesseract is missing, so the glyph reader serves alone; {tesseract.REMEDY}."
            return [missing] if self.options.tesseract and not self.with_tesseract else []
        if not (installed := tesseract.languages()):
            raise SetupError(f"reading text needs Tesseract; {tesseract.REMEDY}")
        for language in self.options.language.split("+"):
            if language not in installed:
                hint = nearest(language, installed) or f"; it has {', '.join(installed)}"
                raise SetupError(
                    f"Tesseract lacks the language {language} (on Debian, tesseract-ocr-{language}){hint}"
                )
        return []

    def label_set(self) -> LabelSet:
        return LabelSet(kinds={"detection": Kind(labels=dict.fromkeys(self.options.phrases, Label()))})

    def fingerprint(self) -> str:
        return tesseract.version() or ""

    def analyse(self, element: Element) -> Findings | None:
        options = self.options
        if options.read == "letters":
            return read_symbols(element, self.device, self.with_tesseract)
        return read_text(
            element, options.read == "page", options.language, options.phrases, options.similarity
        )


@hookimpl
def register_plugins() -> list[type]:
    return [Ocr]
