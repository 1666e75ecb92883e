from pydantic import Field, field_validator

from mtriage import Analyser, Element, Findings, Options, Skip, canonical, hookimpl


class FilterOptions(Options):
    labels: list[str] = []
    """Pass on what has any of these, in any letter case. By default, any label."""
    score: float = Field(0, ge=0, le=1)
    """The least score that counts, where that is above the cut-off of the step that found the label."""


class Filter(Analyser):
    """Passes on only the elements that have given labels."""

    name = "filter"
    needs = ("detections",)
    options: FilterOptions

    def analyse(self, element: Element) -> None:
        labels, least = self.options.labels, self.options.score
        wanted = set(map(canonical, labels))
        for found in element.detections:
            if found.score >= least and (not wanted or canonical(found.label) in wanted):
                return
        scoring = f" with a score of {least}" if least else ""
        raise Skip(f"it has no {' or '.join(labels) or 'label'}{scoring}")


class ExtractTypesOptions(Options):
    exts: list[str] = Field(min_length=1)
    """Endings such as mp4, .mp4 or '*.mp4', in any letter case."""

    @field_validator("exts")
    @classmethod
    def with_one_dot(cls, exts: list[str]) -> list[str]:
        return [f".{ext.strip().lstrip('*.').lower()}" for ext in exts]


class ExtractTypes(Analyser):
    """Passes on only the files whose names have given endings, and keeps a copy of each."""

    name = "extract-types"
    needs = ()
    options: ExtractTypesOptions

    def analyse(self, element: Element) -> Findings:
        if not element.path.name.lower().endswith(tuple(self.options.exts)):
            raise Skip(f"its name does not end in {' or '.join(self.options.exts)}")
        return Findings(copies_file=element.number is None)


@hookimpl
def register_plugins() -> list[type]:
    return [Filter, ExtractTypes]
