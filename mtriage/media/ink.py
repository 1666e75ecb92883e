"""Tells ink from background."""

from typing import NamedTuple

import cv2
import numpy as np

from mtriage.errors import InputError
from mtriage.media import faint, maps, ruling
from mtriage.media.raster import Pixels as Pixels
from mtriage.media.raster import fit, sample, spread, square, stretch, tile_minima
from mtriage.media.raster import resize as resize
from mtriage.media.raster import to_grey as to_grey

SURVEY_SIDE = 256
WIDEST_STROKE = 0.11
"""Share of the longer side. A dark area that is wider than this is shadow or table, not ink."""
FAINTEST_INK = 208
"""Of 255, against the paper. Keeps Otsu's method from finding ink in the grain of a blank sheet."""
MARKED = 222
"""Of 255, against the paper. Anything darker is more than the paper's own unevenness."""
SMALLEST_SHEET = 96
"""A picture with a shorter side than this has too little paper to tell anything from."""
SHOW_THROUGH = (
    "Faint, blurred marks were taken for ink showing through from the other side, and were not read."
)
ON_A_MAP = "The background is in colour, as a map is. Strokes as pale or as fine as its print were not read."


class Separation(NamedTuple):
    ink: Pixels
    """Black on white."""
    left_out: str | None = None
    """A sentence on marks that were not taken for ink and yet might be."""
    unreadable: str | None = None
    """Why `ink` is not to be trusted."""
    pale: bool = False
    """Whether the ink is pale enough to be the other side's after all."""

    def checked(self) -> Pixels:
        if self.unreadable:
            raise InputError(f"the page is unreadable: {self.unreadable}")
        return self.ink


def paper(picture: Pixels) -> Pixels:
    """A small picture of the sheet as it would look with nothing drawn on it."""
    small = resize(picture, min(1, SURVEY_SIDE / max(picture.shape[:2])))
    reach = max(1, round(max(small.shape[:2]) * WIDEST_STROKE / 2))
    kernel = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
    return cv2.morphologyEx(cv2.medianBlur(small, 3), cv2.MORPH_CLOSE, kernel)


def against_paper(picture: Pixels) -> Pixels:
    """Each pixel against the paper around it: white is paper."""
    ground = paper(picture)
    return cv2.divide(picture, stretch(ground, picture), scale=255) if ground.min() < 240 else picture


def darkest_channel(picture: Pixels) -> Pixels:
    if picture.ndim == 2:
        return picture
    red, green, blue = cv2.split(picture)
    return cv2.min(cv2.min(red, green), blue)


def lightness(picture: Pixels) -> Pixels:
    """Each pixel against the paper around it, in the channel where it is darkest: 255 is paper."""
    return darkest_channel(against_paper(picture))


def dark_on_light(picture: Pixels) -> Pixels:
    """The picture itself, or its negative if the strokes are lighter than what they are drawn on."""
    if min(picture.shape[:2]) < SMALLEST_SHEET // 4 or np.median(sample(picture, 32)) > 200:
        return picture
    small = to_grey(sample(picture, SURVEY_SIDE // 2))
    ground = cv2.medianBlur(small, 21)
    if (cv2.subtract(small, ground) > 25).sum() <= 2 * (cv2.subtract(ground, small) > 25).sum():
        return picture
    # The corner of a sheet or a patch of glare is lighter than its surroundings too, but is no stroke.
    small = to_grey(sample(picture, 2 * SURVEY_SIDE))
    ground = stretch(ground, small)
    above = cv2.morphologyEx(small, cv2.MORPH_TOPHAT, square(max(small.shape) // 16))
    lighter, darker = (small > ground + 25.0) & (above > 25), small < ground - 25.0
    if lighter.sum() <= 2 * darker.sum() + 20:
        return picture
    # A dim picture is brightened, but not so far that glare burns out.
    glare = max(int(cv2.medianBlur(sample(picture, 64), 5).max()), 1)
    gain = np.clip(min(255 / np.percentile(small[lighter], 90), 180 / glare), 1, 3)
    return cv2.bitwise_not(cv2.convertScaleAbs(picture, alpha=float(gain)))


def ink_level(light: Pixels) -> float:
    """The lightness at or below which a pixel is ink."""
    return min(max(cv2.threshold(sample(light, 1000), 0, 255, cv2.THRESH_OTSU)[0], 128), FAINTEST_INK)


def is_busy(light: Pixels) -> bool:
    """Whether marks lie so widely over the sheet that some may be printed. Plain sheets stop here."""
    darkest = tile_minima(light)
    marked = darkest < MARKED
    return bool(marked.mean() > 0.75 or (marked.mean() > 0.4 and (marked & (darkest > 60)).mean() > 0.3))


def without_table(light: Pixels, picture: Pixels) -> Pixels:
    """Whiten the wedges of table along the edges, which are too narrow to have been taken for ground."""
    if max((edge < 180).mean() for edge in (light[1], light[-2], light[:, 1], light[:, -2])) < 0.25:
        return light
    # The table goes on beyond the frame, so even the tip of a wedge is solid.
    grey, margin = to_grey(picture), 16
    small = np.pad(fit(grey, 2 * SURVEY_SIDE), margin)
    ground = cv2.morphologyEx(small, cv2.MORPH_CLOSE, square(11))
    _, labels = cv2.connectedComponents((ground < 0.6 * np.percentile(ground, 70)).astype(np.uint8))
    table = cv2.dilate((labels == labels[0, 0])[margin:-margin, margin:-margin].astype(np.uint8), square(7))
    if not table[8:-8, 8:-8].any():  # A scanner's dark edge, or strokes that end there.
        return light
    # It may be paper in deep shadow, so any strokes on it stay.
    ground = stretch(cv2.erode(ground, square(3))[margin:-margin, margin:-margin].clip(1), light)
    return cv2.max(light, cv2.divide(grey, ground, scale=255) * stretch(table, light))


def binary(light: Pixels) -> Pixels:
    return cv2.threshold(light, ink_level(light), 255, cv2.THRESH_BINARY)[1]


def without_haze(light: Pixels) -> Pixels:
    """Whiten what is far wider than the pen: glare on a dark ground, or a shadow as dark as pale strokes."""
    small = fit(light, 4 * SURVEY_SIDE)
    smooth, side = cv2.medianBlur(small, 3), max(small.shape)
    strokes = cv2.morphologyEx(small, cv2.MORPH_BLACKHAT, square(side // 16))
    pen = pen_width(cv2.threshold(strokes, 0, 255, cv2.THRESH_OTSU)[1])
    haze = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, square(round(max(5 * pen, side / 50)) | 1))
    return cv2.divide(light, stretch(haze.clip(1), light), scale=255)


def judged(separated: Pixels, left_out: str | None = None) -> Separation:
    """No drawing is mostly ink, or is one web of lines from edge to edge."""
    share = float((sample(separated, 300) == 0).mean())
    reach = spread(separated == 0) if share > 0.04 else 0
    smothered = share > 0.35 or (share > 0.22 and reach > 0.7)
    if reach > 0.9 and not smothered:
        areas = cv2.connectedComponentsWithStats(cv2.bitwise_not(separated))[2][1:, cv2.CC_STAT_AREA]
        smothered = areas.max() > 0.2 * areas.sum()
    return Separation(
        separated, left_out, "its ink cannot be told from its background" if smothered else None
    )


def pale_strokes(light: Pixels, picture: Pixels) -> Separation:
    """Of a sheet whose marks are mostly pale: pencil, or ink on the other side."""
    light = without_haze(light)
    darkest, brightest = np.percentile(to_grey(paper(picture)), (5, 95))
    scanned = bool(darkest > 0.9 * brightest)
    if not faint.shows_through(light, ink_level(light), scanned):
        found = judged(binary(faint.deepen(light)))
        return found._replace(pale=faint.is_all_pale(light) and (found.ink == 0).mean() > 0.0005)
    if scanned:
        return judged(binary(faint.dark_strokes(light)), SHOW_THROUGH)
    return Separation(binary(light), unreadable="its strokes are too faint and blurred")


def examine(picture: Pixels) -> Separation:
    """Tell the ink from the paper, and from what is printed on it or shows through it."""
    positive = dark_on_light(picture)
    light = darkest_channel(even := against_paper(positive))
    if min(light.shape) < max(SMALLEST_SHEET, max(light.shape) // 12):
        return Separation(binary(light))
    light = without_table(light if positive is picture else without_haze(light), positive)
    if is_busy(light):
        light = ruling.erase(light, even)
        if even.ndim == 3 and maps.is_map(even, light):
            if (strokes := maps.pen_strokes(even)) is not None:
                return judged(strokes, ON_A_MAP)
            return Separation(binary(light), unreadable="no pen stands out from the colours behind it")
    if faint.is_mostly_pale(light, ink_level(light)):
        return pale_strokes(light, positive)
    return judged(binary(light))


def separate(picture: Pixels) -> Pixels:
    """Black ink on white, whatever the light, paper and pen."""
    return examine(picture).ink


def is_separated(picture: Pixels) -> bool:
    some = picture[::7, ::7]
    return picture.ndim == 2 and not ((some > 0) & (some < 255)).any()


def coverage(picture: Pixels) -> Pixels:
    """255 for ink and 0 for paper, from a picture that may or may not be black on white already."""
    return cv2.bitwise_not(picture if is_separated(picture) else separate(picture))


def checked_coverage(picture: Pixels) -> Pixels:
    """As `coverage`, but raises InputError for a page whose ink cannot be separated."""
    return cv2.bitwise_not(picture if is_separated(picture) else examine(picture).checked())


def pen_width(inked: Pixels) -> float:
    """The usual width of a stroke, from the runs of ink along some rows and columns."""
    stride = max(1, max(inked.shape) // 150)
    runs = []
    for lines in (inked[::stride], inked[:, ::stride].T):
        edges = np.flatnonzero(np.diff(lines > 127, axis=1, prepend=False, append=False))
        runs.append(edges[1::2] - edges[::2])
    lengths = np.sort(np.concatenate(runs))
    # Specks are among the shortest runs, and strokes crossed at a slant among the longest.
    middle = lengths[len(lengths) // 5 : len(lengths) * 3 // 5 + 1]
    return float(middle.mean()) if len(middle) else 1


def extent(inked: Pixels) -> tuple[tuple[int, int], tuple[int, int]]:
    """The top left and bottom right corners of the ink, specks aside."""
    stride = max(1, max(inked.shape) // 400)
    some = inked[::stride, ::stride] > 127
    edges = []
    for axis in (0, 1):
        running = some.sum(axis=axis).cumsum()
        edges.append((np.searchsorted(running, running[-1] * np.array([0.002, 0.998])) * stride).tolist())
    (left, right), (top, bottom) = edges
    return (left, top), (right, bottom)
