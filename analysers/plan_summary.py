import tempfile
from itertools import chain

from mtriage import Analyser, Batch, Element, Findings, Overview, Sentence, hookimpl
from mtriage.plans.digest import Digest, section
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
        digest = Digest()
        # The totals come first and are known last. Going through the batch is the slow part, so do it once.
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=batch.folder) as sections:
            for result in batch:
                sections.write("\n".join(section(result)) + "\n")
                digest.add(result)
            sections.seek(0)
            batch.write(
                "summary.md", chain(digest.head(), (line[:-1] for line in sections), digest.glossary())
            )
        return Overview(digest.overview(tally=False))


@hookimpl
def register_plugins() -> list[type]:
    return [PlanSummary]
