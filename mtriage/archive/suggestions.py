"""Says which words of a query are found nowhere, and what may have been meant."""

from rapidfuzz import fuzz, process

from mtriage.archive.query import OPERATORS, Query, Subject, squeezed, written

LONGEST_PHRASE = 4
ALIKE = 72
"""The similarity, out of 100, from which a suggestion is made."""


def closest(tokens: list[str], at: int, known: dict[str, str]) -> tuple[range, str] | None:
    """The run of tokens around `at` that is most like something known, and that thing.

    A longer run wins a close contest, so that "atack by fire" is not taken for "attack".
    """
    found = []
    for start in range(max(at - LONGEST_PHRASE + 1, 0), at + 1):
        for stop in range(at + 1, min(start + LONGEST_PHRASE, len(tokens)) + 1):
            if not set(run := tokens[start:stop]) & set(OPERATORS):
                phrase = squeezed("".join(run)).strip('"“”')
                choices = [one for one in known if (":" in one) == (":" in phrase)]
                if best := process.extractOne(phrase, choices, scorer=fuzz.ratio, score_cutoff=ALIKE):
                    found.append((best[1] + len(run), start, stop, known[best[0]]))
    if not found:
        return None
    _, start, stop, meant = max(found)
    return range(start, stop), meant


def notes_on(query: Query, subjects: list[Subject], terms: set[str], noun: str) -> list[str]:
    unknown = [at for at, word in query.words.items() if not any(map(written(word), subjects))]
    if not unknown:
        return []
    lines = sorted({line for subject in subjects for line in subject.writing.splitlines()})
    known = {squeezed(line): f'"{line}"' for line in lines} | {squeezed(term): term for term in sorted(terms)}
    notes, explained = [], set[int]()
    for at in (at for at in unknown if at not in explained):
        run, meant = closest(query.written, at, known) or (range(at, at + 1), None)
        explained.update(run)
        phrase = " ".join(query.written[run.start : run.stop])
        notes.append(
            f"{phrase} is no {noun}, and is in no path or text" + f"; did you mean {meant}?" * bool(meant)
        )
    return notes
