"""Brings placed overlays into one another's metres."""

from mtriage.model.ground import SQUARE_METRES, Extent, Point
from mtriage.model.squares import square_named


def shift_to(home: Extent, other: Extent) -> Point | None:
    """What to add to the other's metres to have them in those of `home`. None if their grids differ.

    Unless they name different squares, they are taken to be as near as their grid numbers allow.
    """
    if not home.square or not other.square or home.square == other.square:
        pairs = zip(home.middle, other.middle, strict=True)
        east, north = (round((ours - theirs) / SQUARE_METRES) * SQUARE_METRES for ours, theirs in pairs)
        return east, north
    try:
        first, second = square_named(home.square), square_named(other.square)
    except ValueError:  # Another plugin may have named its squares in its own way.
        return None
    if (first.zone, first.is_northern) != (second.zone, second.is_northern):
        return None
    return second.east - first.east, second.north - first.north


def moved(at: Point, shift: Point) -> Point:
    return at[0] + shift[0], at[1] + shift[1]


def shared_ground(home: Extent, other: Extent) -> float:
    """The square metres that both cover."""
    if (shift := shift_to(home, other)) is None:
        return 0
    width = min(home.east, other.east + shift[0]) - max(home.west, other.west + shift[0])
    height = min(home.north, other.north + shift[1]) - max(home.south, other.south + shift[1])
    return max(width, 0) * max(height, 0)


def area_of(extent: Extent) -> float:
    return max((extent.east - extent.west) * (extent.north - extent.south), 1)
