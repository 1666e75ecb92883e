"""What a run stores of its chain, so that its results can be used without loading a plugin."""

from mtriage.model.labels import LabelSet
from mtriage.model.values import Model


class ChainRecord(Model):
    labels: LabelSet
    steps: list[str]
    """Each step's name, which is unique in the chain."""
    reruns: list[int]
    """The steps that need no pixels, and run again on corrected marks."""
    settled: int
    """From this step on, all run again. The marks as they were before it are stored for that."""
    derived: dict[str, list[str]] = {}
    """By kind, the attributes that those steps declare. Confirming a mark does not confirm these."""
    signature: str = ""
    """A hash of the steps' code, options and fingerprints."""
