"""Imports ultralytics so that it neither calls home nor changes the rest of the process."""

import os
import tempfile
from functools import cache
from typing import Any

import cv2
from PIL import Image

from mtriage.errors import SetupError


@cache
def settings_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mtriage-")


@cache
def import_ultralytics() -> Any:
    os.environ.update(
        YOLO_OFFLINE="1",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        ULTRALYTICS_SAFE_LOAD="1",
        YOLO_CONFIG_DIR=settings_folder().name,
    )
    open_image, threads = Image.open, cv2.getNumThreads()
    try:
        import ultralytics
    except ModuleNotFoundError as error:
        raise SetupError("this needs the extra `train`: pip install 'mtriage[train]'") from error
    Image.open = open_image
    cv2.setNumThreads(threads)
    return ultralytics
