"""What a briefing calls units and control measures."""

from collections import Counter, defaultdict
from typing import NamedTuple

from mtriage.model.marks import Detection
from mtriage.pack.catalogue import UNNAMED
from mtriage.plans.english import indefinite, listed, words
from mtriage.plans.phrases import is_doubtful
from mtriage.plans.scores import CERTAIN
from mtriage.plans.sheet import Sheet

DOUBT = "(?)"


def is_in_doubt(mark: Detection, attribute: str) -> bool:
    """A link or a name that a person gave has no score."""
    return (mark.get(f"{attribute}_score") or 1) < CERTAIN


def title_of(mark: Detection) -> str | None:
    """Its prefix and name, as in "OBJ GOLD"."""
    title = " ".join(str(part) for part in (mark.get("prefix"), mark.get("name")) if part)
    return title + DOUBT * is_in_doubt(mark, "name") if title else None


def amplifier(unit: Detection, name: str, sheet: Sheet) -> str:
    """Its designation or its parent, with any doubt in the writing that this was read from."""
    value: str = unit.get(name) or ""
    written = (word for word in sheet.of_kind("text") if word.get("of") == unit.id)
    is_unsure = any(is_doubtful(word) and value in (word.get("text") or "") for word in written)
    return value and value + DOUBT * (is_unsure and not unit.corrected)


class Formation(NamedTuple):
    """All that is said of a unit but its designation."""

    side: str
    echelon: str
    parent: str
    details: tuple[str, ...]

    @classmethod
    def of(cls, unit: Detection, sheet: Sheet) -> "Formation":
        echelon, parent = unit.get("echelon") or "", amplifier(unit, "parent", sheet)
        above = sheet.briefing.parents.get(echelon)
        details = [
            words(unit.label) if unit.label not in (UNNAMED, unit.kind) else None,
            echelon and not unit.corrected and unit.evidence.get("echelon", 1) < CERTAIN and "size in doubt",
            unit.get("strength"),
            unit.get("stacked") and "more than one",
            unit.dashed and ("suspected" if unit.get("side") == "enemy" else "planned position"),
        ]
        return cls(
            {"friendly": "", "unknown": "unidentified"}.get(unit.get("side"), unit.get("side") or ""),
            echelon,
            parent and (f"{parent} {above.capitalize()}" if above else f"unit {parent}"),
            tuple(detail for detail in details if detail),
        )

    def designated(self, designations: list[str]) -> str:
        if not self.echelon and self.parent:
            short = [f"{one}/{self.parent.removeprefix('unit ')}" for one in designations]
            return self._replace(parent="").designated(short)
        own = listed(designations)
        name = (
            f"{own} {self.echelon.capitalize()}"
            if self.echelon
            else f"unit{'s' * (len(designations) > 1)} {own}"
        )
        return self.finished(f"{self.side} {name}".strip(), ", " if self.parent[:4] != "unit" else " of ")

    def undesignated(self, count: int) -> str:
        noun = f"{self.side} {self.echelon or 'unit'}".strip()
        if noun == "unit" and self.parent:
            noun = "part"
        plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
        return self.finished(indefinite(noun) if count == 1 else f"{count} {plural}", " of ")

    def finished(self, name: str, joint: str) -> str:
        return (
            name
            + (joint + self.parent) * bool(self.parent)
            + f" ({', '.join(self.details)})" * bool(self.details)
        )


def units_in_words(units: list[Detection], sheet: Sheet) -> str:
    """Those that differ only in their designation go together: "1 and 2 Platoon, A Company (infantry)"."""
    designations, rest = defaultdict(set), Counter[Formation]()
    for unit in units:
        formation = Formation.of(unit, sheet)
        if designation := amplifier(unit, "designation", sheet):
            designations[formation].add(designation)
        else:
            rest[formation] += 1
    named = (formation.designated(sorted(own)) for formation, own in designations.items())
    return listed([*named, *(formation.undesignated(count) for formation, count in rest.items())])
