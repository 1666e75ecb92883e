"""All the links of a sheet: names first, since they say what an area or a line is."""

from typing import Any

from mtriage.model.marks import Detection
from mtriage.plans.naming import names
from mtriage.plans.sheet import Sheet
from mtriage.plans.tasking import task_links

Updates = dict[str, dict[str, Any]]


def applied(marks: list[Detection], updates: Updates) -> list[Detection]:
    return [mark.model_copy(update=updates[mark.id]) if mark.id in updates else mark for mark in marks]


def links_of(marks: list[Detection]) -> Updates:
    """By a mark's id, its new links and attributes."""
    named = names(Sheet(marks))
    tasked = task_links(Sheet(applied(marks, named)))
    return {name: named.get(name, {}) | tasked.get(name, {}) for name in named | tasked}
