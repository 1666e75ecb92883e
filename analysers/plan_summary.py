from mtriage import Analyser, Batch, Element, Findings, Overview, Sentence, hookimpl
from mtriage.plans.digest import Digest, entry_of
from mtriage.plans.sheet import Sheet, fingerprint
from mtriage.plans.wording import Wording


class PlanSummary(Analyser):
    """Puts each overlay's plan into words, and writes summary.md with totals and a glossary."""

    name = "plan-summary"
    needs = ("detections",)
    gives = ("summary",)

    def fingerprint(self) -> str:
        return fingerprint()

    def analyse(self, element: Element) -> Findings:
        wording = Wording(
            Sheet(list(element.by_id.values())), element.width, element.height, element.placement
        )
        return Findings(summary=[Sentence(text=text, marks=list(marks)) for text, marks in wording.lines()])

    def finish(self, batch: Batch) -> Overview:
        digest = Digest(list(batch.map(entry_of)))
        batch.write("summary.md", digest.lines())
        return Overview(digest.overview(tally=False))


@hookimpl
def register_plugins() -> list[type]:
    return [PlanSummary]
