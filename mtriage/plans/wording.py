"""A sheet's plan in words, as it is briefed: own forces by unit, then the enemy, then control measures."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mtriage.model.ground import Ground, spoken
from mtriage.model.marks import Detection
from mtriage.model.placement import Placement
from mtriage.pack.catalogue import BOUNDARY
from mtriage.plans.english import capitalised, counted, listed, tallied, third_person, words
from mtriage.plans.phrases import is_doubtful, phrases_of
from mtriage.plans.sheet import MEASURES, Sheet
from mtriage.plans.titles import DOUBT, amplifier, is_in_doubt, title_of, units_in_words

PLACES = [
    ["at the top left", "at the top", "at the top right"],
    ["on the left", "in the centre", "on the right"],
    ["at the bottom left", "at the bottom", "at the bottom right"],
]
DIRECTIONS = "up", "up and right", "right", "down and right", "down", "down and left", "left", "up and left"
FORCES = {"friendly": "Own forces:", "enemy": "Enemy:", None: "Other units:"}


class Line(NamedTuple):
    """A sentence and the ids of its marks, subject first. One without any is a paragraph or a heading."""

    text: str
    marks: tuple[str, ...] = ()


def ids_of(*marks: Detection) -> tuple[str, ...]:
    return tuple(mark.id for mark in marks)


def force_of(unit: Detection) -> str | None:
    return side if (side := unit.get("side")) in FORCES else None


def headed(heading: str, lines: list[Line]) -> list[Line]:
    return [Line(heading), *lines] if lines else []


def remarks_on(task: Detection) -> Iterator[str]:
    if task.dashed:
        yield "It is dashed, so planned or on order."
    if task.letter:
        yield f"Its {'letter' if len(task.letter) == 1 else 'label'} reads {task.letter}."
    elif len(task.evidence.get("glyph", ())) > 1:
        yield "Its letter could not be read."
    if task.corrected:
        yield "Corrected in review."
    if task.uncertain and task.alternative:
        yield f"It could also be {words(task.alternative)}."


class Wording:
    def __init__(self, sheet: Sheet, width: int, height: int, placement: Placement | None = None) -> None:
        self.sheet, self.size, self.placement = sheet, complex(width, height), placement
        self.ground = Ground.of(placement)
        self.units = [unit for unit in sheet.of_kind("unit") if not unit.get("table")]

    def cell(self, mark: Detection) -> tuple[int, int]:
        """The row and column of the ninth of the sheet that holds the mark's middle."""
        centre = self.sheet.shapes[mark.id].centre
        shares = centre.imag / self.size.imag, centre.real / self.size.real
        row, column = (min(max(int(3 * share), 0), 2) for share in shares)
        return row, column

    def whereabouts(self, mark: Detection) -> str:
        shape, ground = self.sheet.shapes[mark.id], self.ground
        if not ground:
            row, column = self.cell(mark)
            way = "" if mark.heading is None else f", pointing {DIRECTIONS[round(mark.heading / 45) % 8]}"
            return PLACES[row][column] + way
        at = shape.centre.real, shape.centre.imag
        text = f"near grid {ground.reference(mark.get('point') or at)}"
        if mark.heading is not None:
            text += f", pointing {ground.compass(at, mark.heading)}"
            if self.sheet.usage(mark).unit == "tail" and shape.has_strokes:
                start, end = ((place.real, place.imag) for place in (shape.tail, shape.front))
                text += f", {spoken(ground.distance(start, end))} from tail to head"
        return text

    def headline(self) -> str:
        tasks = self.sheet.tasks
        sure = Counter(task.label for task in tasks if not task.uncertain)
        doubtful = Counter(task.label for task in tasks if task.uncertain)
        parts = [] if tasks else ["No task symbols were found."]
        if sure:
            parts.append(f"The plan shows {counted(sure.total(), 'task')}: {tallied(sure)}.")
        if doubtful:
            parts.append(
                f"{'It may also show' if sure else 'No task is certain. It may show'} {tallied(doubtful)}."
            )
        forces = Counter(map(force_of, self.units))
        doers = Counter(force_of(units[0]) for task in tasks if (units := self.sheet.linked(task, "units")))
        if forces["enemy"] > 3 * forces["friendly"] and doers["enemy"] > doers["friendly"]:
            parts.append("It appears to be the enemy's course of action.")
        elif doers["enemy"]:
            parts.append(f"The enemy appears to hold {counted(doers['enemy'], 'task')}.")
        return " ".join(parts)

    def about_the_sheet(self) -> Iterator[Line]:
        facts = []
        for word in self.sheet.of_kind("text"):
            if word.label == "heading" and word.get("text"):
                facts.append(f"Heading: {word.get('text')}{DOUBT * is_doubtful(word)}.")
            elif word.get("scale"):
                facts.append(f"Scale: 1:{round(word.get('scale')):,}{DOUBT * is_doubtful(word)}.")
        if (placement := self.placement) and self.ground:
            within = (
                f" to within about {max(round(placement.error), 1)} m" if placement.error is not None else ""
            )
            facts.append(f"Placed on the grid{within}.")
        elif placement and self.sheet.of_kind("grid"):
            facts.append(f"Not placed: {placement.reason}.")
        if facts:
            yield Line(" ".join(dict.fromkeys(facts)))

    def objects_of(self, task: Detection) -> str:
        """Its name and its target, each after the word that the catalogue gives."""
        usage, name, aim = self.sheet.usage(task), title_of(task), None
        name = name and f" {usage.name} {name}"
        for target in self.sheet.linked(task, "target"):
            aim = units_in_words([target], self.sheet) if target.kind == "unit" else title_of(target)
            if aim and (is_in_doubt(task, "target") or target.uncertain):
                aim = f"what is probably {aim}"
            word = "against" if target.kind == "unit" else usage.target
            if aim and word == "":
                return f" {aim}{name or ''}"
            aim = aim and f" {word or 'towards'} {aim}"
        return (name or "") + (aim or "")

    def clause(self, task: Detection, units: list[Detection]) -> str:
        """Who does what."""
        sheet, verb = self.sheet, self.sheet.usage(task).verb or words(task.label)
        is_one = len({amplifier(unit, "designation", sheet) or unit.id for unit in units}) == 1
        if task.label not in sheet.briefing.tasks:
            verb = f"{'has' if is_one else 'have'} the task {verb}"
        elif is_one:
            verb = third_person(verb)
        return f"{units_in_words(units, sheet)} {'possibly ' * task.uncertain}{verb}"

    def task(self, task: Detection) -> Line:
        """A unit is the sentence's subject only if neither it nor its link is in doubt."""
        units, where, objects = (
            self.sheet.linked(task, "units"),
            self.whereabouts(task),
            self.objects_of(task),
        )
        if units and not is_in_doubt(task, "units") and not any(unit.uncertain for unit in units):
            text = f"{self.clause(task, units)}{objects} ({where})."
        else:
            text = f"{'possibly ' * task.uncertain}{words(task.label)}{objects}{',' * bool(objects)} {where}."
            text += f" It probably belongs to {units_in_words(units, self.sheet)}." * bool(units)
        marks = ids_of(task, *units, *self.sheet.linked(task, "target"))
        return Line(" ".join([capitalised(text), *remarks_on(task)]), marks)

    def roll(self, opening: str, units: list[Detection]) -> Iterator[Line]:
        """The units in one sentence. Beside certain ones, doubtful ones are only counted."""
        if sure := [unit for unit in units if not unit.uncertain]:
            doubts = len(units) - len(sure)
            more = f" There may be {counted(doubts, 'more unit')}." * bool(doubts)
            yield Line(f"{opening} {units_in_words(sure, self.sheet)}.{more}", ids_of(*units))
        elif units:
            yield Line(f"There may be {units_in_words(units, self.sheet)}.", ids_of(*units))

    def forces(self) -> list[Line]:
        sheet = self.sheet

        def order(task: Detection) -> tuple[object, ...]:
            first = sheet.linked(task, "units")[:1]
            names = [
                (not u.get("designation"), u.get("parent") or "", u.get("designation") or "") for u in first
            ]
            return names, task.uncertain, self.cell(task), task.box

        tasks = sorted(sheet.tasks, key=order)
        doers = {task.id: sheet.linked(task, "units") for task in tasks}
        busy = {unit.id for units in doers.values() for unit in units}
        lines = []
        for force, heading in FORCES.items():
            own = [
                self.task(task) for task in tasks if doers[task.id] and force_of(doers[task.id][0]) == force
            ]
            idle = [unit for unit in self.units if unit.id not in busy and force_of(unit) == force]
            lines += headed(heading, [*own, *self.roll("No task was found for", idle)])
        unheld = [self.task(task) for task in tasks if not doers[task.id]]
        lines += headed("Tasks whose unit is not known:", unheld) if lines else unheld
        table = [unit for unit in sheet.of_kind("unit") if unit.get("table")]
        return lines + headed("Task organisation:", list(self.roll("The table lists", table)))

    def measures(self) -> list[Line]:
        """Named ones by their label, and names whose prefix tells what they are though no shape was found."""
        sheet, known = self.sheet, self.sheet.briefing.measures
        groups: dict[str, dict[str, list[Detection]]] = {label: {} for label in (*known, *MEASURES)}
        for mark in sheet.of_kind(*MEASURES):
            label = (
                mark.label
                if mark.label in known
                else sheet.briefing.prefixes.get(mark.get("prefix"), mark.kind)
            )
            if label == BOUNDARY:  # What is written beside one names the units on its two sides.
                level = f"{mark.get('echelon') or 'unknown'} level{DOUBT * mark.uncertain}"
                groups[label].setdefault(f"{level} ({self.whereabouts(mark)})", []).append(mark)
            elif title := title_of(mark):
                is_spot = self.ground and mark.kind != "line"
                groups[label].setdefault(
                    title + f" ({self.whereabouts(mark)})" if is_spot else title, []
                ).append(mark)
        for phrase in phrases_of(sheet):
            if phrase.prefix and phrase.name:
                group, title = (
                    groups[sheet.briefing.prefixes[phrase.prefix]],
                    f"{phrase.prefix} {phrase.name}",
                )
                if not any(name.replace(DOUBT, "").split(" (")[0] == title for name in group):
                    group[title + DOUBT * phrase.is_doubtful] = [word.mark for word in phrase.words]
        lines = []
        for label, group in groups.items():
            if titles := sorted(
                title for title in group if title.removesuffix(DOUBT) not in group.keys() - {title}
            ):
                noun = words(label) if label in known else f"named {label}"
                plural = (label in known and known[label].plural) or f"{noun}s"
                text = f"{capitalised(plural if len(titles) > 1 else noun)}: {listed(titles)}."
                lines.append(Line(text, ids_of(*(mark for marks in group.values() for mark in marks))))
        if obstacles := [
            mark for mark in sheet.of_kind("obstacle") if not (title_of(mark) or mark.uncertain)
        ]:
            places = listed(dict.fromkeys(map(self.whereabouts, obstacles)))
            lines.append(Line(f"What look like obstacles lie {places}.", ids_of(*obstacles)))
        return headed("Control measures:", lines)

    def lines(self) -> list[Line]:
        return [Line(self.headline()), *self.about_the_sheet(), *self.forces(), *self.measures()]
