"""The 100 km squares of the Military Grid Reference System, and where they are on the earth."""

import re
import warnings
from functools import lru_cache
from typing import NamedTuple

from mtriage.model.ground import SQUARE_METRES, Point

NAME = re.compile(r"(\d{1,2})([C-HJ-NP-X][A-HJ-NP-Z][A-HJ-NP-V])")


class Square(NamedTuple):
    """Its south-west corner in UTM."""

    name: str
    zone: int
    is_northern: bool
    east: int
    north: int

    def degrees(self, points: list[Point]) -> list[Point]:
        """The WGS 84 longitudes and latitudes of some metres east and north, which may lie beyond it."""
        import numpy as np
        import utm

        east, north = np.add(points, (self.east, self.north), dtype=float).T
        latitudes, longitudes = utm.to_latlon(east, north, self.zone, northern=self.is_northern, strict=False)
        return list(zip(longitudes.round(6).tolist(), latitudes.round(6).tolist(), strict=True))


@lru_cache
def square_named(text: str) -> Square:
    """Raises ValueError if there is none."""
    from mgrs import MGRS
    from mgrs.core import MGRSError

    problem = ValueError(f"{text!r:.40} is no 100 km square; give its zone and letters, as in 35VME")
    if not (match := NAME.fullmatch(re.sub(r"\s", "", text).upper())):
        raise problem
    name = f"{int(match[1]):02}{match[2]}"
    try:
        with warnings.catch_warnings(action="ignore"):  # A square's corner may lie in the next band.
            zone, hemisphere, east, north = MGRS().MGRSToUTM(f"{name}0000000000")
    except MGRSError:
        raise problem from None
    corner = (round(metres / SQUARE_METRES) * SQUARE_METRES for metres in (east, north))
    return Square(name, zone, hemisphere == "N", *corner)
