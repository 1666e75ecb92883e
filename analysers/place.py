from typing import Annotated

from pydantic import AfterValidator

from mtriage import Analyser, Element, Findings, Options, Sentence, hookimpl
from mtriage.model.squares import square_named
from mtriage.plans.placing import flattening_in, place


def square_name(text: str) -> str:
    return square_named(text).name


class PlaceOptions(Options):
    square: Annotated[str, AfterValidator(square_name)] | None = None
    """The MGRS 100 km square of each sheet's middle, such as 35VME. A file's fact `square` comes first."""


class Place(Analyser):
    """Puts each overlay on the map, by its grid marks and their numbers."""

    name = "place"
    needs = ("marks",)
    gives = ("placement",)
    options: PlaceOptions

    def analyse(self, element: Element) -> Findings:
        size = element.width, element.height
        placement, numbers = place([*element.detections, *element.marks], size, flattening_in(element.data))
        square, said = self.options.square, []
        if placement.matrix and (fact := element.provenance.get("square")):
            try:
                square = square_name(str(fact))
            except ValueError as error:
                square, said = None, [Sentence(text=f"The file's fact `square` is wrong: {error}.")]
        return Findings(
            placement=placement.model_copy(update={"square": square}), updates=numbers, summary=said
        )


@hookimpl
def register_plugins() -> list[type]:
    return [Place]
