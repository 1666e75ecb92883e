"""Finds files again after a results folder has moved, perhaps along with its source, or to another system."""

import os
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath


@lru_cache(maxsize=1024)
def moved_folder(stored: str, old_folder: str, folder: Path) -> tuple[Path | None, bool]:
    """Where a folder is if it has moved with the results, and whether it is within them."""
    kind = PurePosixPath if old_folder.startswith("/") else PureWindowsPath
    path, old = kind(stored), kind(old_folder)
    for before, now in zip((old, *old.parents), (folder, *folder.parents), strict=False):
        if path.is_relative_to(before):
            return now.joinpath(*path.relative_to(before).parts), before is old
    return None, False


def relocated(stored: str, old_folder: str, folder: Path) -> Path:
    """Where a file is now, that was at `stored` when the results were in `old_folder`."""
    if old_folder == str(folder):
        return Path(stored)
    cut = max(stored.rfind("/"), stored.rfind("\\") if not old_folder.startswith("/") else -1) + 1
    parent, is_inside = moved_folder(stored[:cut], old_folder, folder)
    beside = parent and parent / stored[cut:]
    return beside if beside and (is_inside or os.path.lexists(beside)) else Path(stored)
