"""Writes a picture that is in memory to a file, so that it meets the same decoder as any other."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mtriage.errors import DamagedError, InputError
from mtriage.media.formats import check_size
from mtriage.media.pictures import NO_PIXEL_LIMIT, white_level


def as_image(array: np.ndarray) -> Image.Image:
    """From shape (h, w) or (h, w, channels), where the channels are grey, grey and alpha, RGB or RGBA."""
    if array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size or array.dtype.kind not in "buif":
        given = f"{array.dtype} of shape {array.shape}"
        raise InputError(f"expected numbers of shape (h, w), (h, w, 3) or (h, w, 4), got {given}")
    check_size(array.shape[1], array.shape[0])
    if array.dtype != np.uint8:
        low, high = float(array.min()), float(array.max())
        if not -0.5 <= low <= high < np.inf:
            raise InputError(f"expected finite pixel values from 0 up, got {low:g} to {high:g}")
        # Resampling can leave a picture of 0 to 1 slightly outside that range.
        is_fractional = array.dtype.kind in "bf"
        white = white_level(min(high, 1) if is_fractional and high < 1.5 else high, is_fractional)
        array = (array * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)


def as_shown(image: Image.Image) -> Image.Image:
    """A copy that is turned as its EXIF says, in a mode that a TIFF file can hold without loss."""
    upright = ImageOps.exif_transpose(image)
    if upright.has_transparency_data and upright.mode not in ("LA", "RGBA"):
        return upright.convert("RGBA")
    return upright.convert("RGB") if upright.mode in ("HSV", "RGBX", "YCbCr") else upright


def write_picture(picture: np.ndarray | Image.Image, path: Path) -> None:
    """Write an uncompressed TIFF, which is quick. An open TIFF file at its first page keeps all its pages."""
    image = as_image(picture) if isinstance(picture, np.ndarray) else picture
    check_size(*image.size)
    if not (image.width and image.height):
        raise InputError("it has no pixels")
    with NO_PIXEL_LIMIT:
        try:
            image.load()
        except OSError as error:
            raise DamagedError(f"the picture is truncated or damaged: {error}") from error
        if image.format == "TIFF":
            image.save(path, "TIFF", compression="raw", save_all=image.tell() == 0)
        else:
            as_shown(image).save(path, "TIFF", compression="raw")
