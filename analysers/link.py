from mtriage import Analyser, Attribute, Element, Findings, Kind, Label, LabelSet, hookimpl
from mtriage.plans.linking import links_of
from mtriage.plans.sheet import MEASURES, briefing_of, fingerprint


class Link(Analyser):
    """Ties each task to its units and its target, and gives marks the names that are written at them."""

    name = "link"
    needs = ("detections",)
    gives = ("links",)

    def fingerprint(self) -> str:
        return fingerprint()

    def label_set(self) -> LabelSet:
        score = Attribute(type="number")
        named = {"prefix": Attribute(), "name": Attribute(), "name_score": score}
        tasked = {
            "units": Attribute(type="links", to=["unit"]),
            "units_score": score,
            "target": Attribute(type="link", to=[*MEASURES, "unit"]),
            "target_score": score,
        }
        measures = briefing_of("").measures
        kinds = {
            kind: Kind(
                labels={label: Label() for label in measures if measures[label].kind == kind},
                attributes=named,
            )
            for kind in MEASURES
        }
        words = Kind(attributes={"of": Attribute(type="link"), "phrase": Attribute()})
        return LabelSet(kinds={"detection": Kind(attributes=tasked | named), "text": words, **kinds})

    def analyse(self, element: Element) -> Findings:
        return Findings(updates=links_of(list(element.by_id.values())))


@hookimpl
def register_plugins() -> list[type]:
    return [Link]
