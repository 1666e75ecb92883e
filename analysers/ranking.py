import json

from pydantic import Field, ValidationError

from mtriage import Analyser, Batch, Element, Findings, InputError, Options, Skip, hookimpl
from mtriage.datasets.predictions import SURE, Predictions, flattened, rankings, write_meta, write_predictions

MOST_BYTES = 100_000_000


class Aggregator(Analyser):
    """Works on the detections of earlier steps, or on preds.json files among the selected ones."""

    needs = ()

    def analyse(self, element: Element) -> Findings | None:
        if element.width or element.candidates:
            return None
        if element.path.name != "preds.json":
            raise Skip("no earlier step has labelled it, and it is no preds.json")
        if element.path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is past the limit of {MOST_BYTES:,} bytes")
        try:
            labels = Predictions.model_validate(json.loads(element.path.read_bytes())).labels
        except ValidationError as error:
            problem = error.errors()[0]
            raise InputError(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from error
        except ValueError as error:
            raise InputError(f"it is not valid JSON: {error}") from error
        for label, seen in labels.items():
            if len(seen.frames) != len(seen.scores):
                raise InputError(f"the frames and the scores of {label} differ in number")
        return Findings(data={"labels": labels})


class Flatten(Aggregator):
    """Writes flattened.json, with a row for each detection in the batch."""

    name = "flatten"

    def finish(self, batch: Batch) -> None:
        batch.derived["__FLATTENED/flattened.json"] = flattened(write_predictions(batch, self.name))


class RankOptions(Options):
    threshold: float = Field(SURE, ge=0, le=1)
    """The score above which a detection counts."""


class Rank(Aggregator):
    """Writes rankings.json: for each label, the videos, documents and folders that show it most often."""

    name = "rank"
    options: RankOptions

    def finish(self, batch: Batch) -> None:
        groups = write_predictions(batch, self.name)
        batch.derived["__RANKING/rankings.json"] = rankings(groups, self.options.threshold)


class AnalysedFramesMeta(Aggregator):
    """Writes both flattened.json and rankings.json."""

    name = "analysed-frames-meta"

    def finish(self, batch: Batch) -> None:
        write_meta(batch, self.name)


@hookimpl
def register_plugins() -> list[type]:
    return [Flatten, Rank, AnalysedFramesMeta]
