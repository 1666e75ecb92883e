"""What follows from the order of a chain's analysers."""

from collections import Counter
from collections.abc import Iterable, Sequence

from mtriage.plugins.base import Analyser


def step_names(names: Iterable[str]) -> list[str]:
    """The second use of an analyser is `name-2`, and so on."""
    uses: Counter[str] = Counter()
    unique = []
    for name in names:
        uses[name] += 1
        unique.append(name if uses[name] == 1 else f"{name}-{uses[name]}")
    return unique


def reruns_among(analysers: Sequence[Analyser | None]) -> list[int]:
    """The steps that run again after a correction. Those ahead of any picture see whole files.

    None stands for a step that cannot be loaded, which is taken to need pixels.
    """
    reruns, is_decoded = [], False
    for index, analyser in enumerate(analysers):
        if analyser is None or "image" in analyser.needs:
            is_decoded = True
        elif is_decoded or "summary" in analyser.gives:
            reruns.append(index)
    return reruns
