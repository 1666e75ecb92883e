"""Tells the short clip that a phone records along with a photo from a video in its own right."""

from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from mtriage.errors import InputError, Skip
from mtriage.media import ink, pictures, stills, video
from mtriage.media.handles import version_of
from mtriage.media.ink import Pixels

LONGEST_CLIP = 5
"""Seconds. A Live Photo's lasts about three."""
APPLES_MARK = "com.apple.quicktime.content.identifier"


def is_live_photo(still: Path, clip: Path) -> bool:
    """For two files of one name. When in doubt they are not a pair, and so both are read."""
    try:
        return still.is_file() and clip.is_file() and pairs(still, clip, version_of(still) + version_of(clip))
    except OSError:
        return False


@lru_cache(maxsize=100_000)
def pairs(still: Path, clip: Path, version: object) -> bool:
    """A short clip that Apple has marked, or that shows no other sheet than the still does."""
    try:
        with video.opened(clip) as opened:
            if not 0 < (opened.container.duration or 0) / av.time_base <= LONGEST_CLIP:
                return False
            if APPLES_MARK in opened.container.metadata:
                return True
            held = [view for view, flaw in stills.holds(opened.small_frames(lambda: None)) if not flaw]
        photo = ink.to_grey(pictures.read(still, None).pixels)
    except (InputError, Skip):
        return False
    return bool(held) and all(shows(view, photo) for view in held)


def shows(view: stills.Glimpse, photo: Pixels) -> bool:
    """A clip may be stored on its side, or upside down."""
    turned = (view.beside(np.ascontiguousarray(np.rot90(photo, turns))) for turns in range(4))
    return any(view.is_shown_again(one) or view.is_blurred_view_of(one) for one in turned)
