"""Finds files again after a results folder has moved, perhaps along with its source, or to another system."""

import os
from pathlib import Path, PurePosixPath, PureWindowsPath


def relocated(stored: str, old_folder: str, folder: Path) -> Path:
    """Where a file is now, that was at `stored` when the results were in `old_folder`."""
    if old_folder == str(folder):
        return Path(stored)
    kind = PurePosixPath if old_folder.startswith("/") else PureWindowsPath
    path, old = kind(stored), kind(old_folder)
    if path.is_relative_to(old):
        return folder.joinpath(*path.relative_to(old).parts)
    for before, now in zip(old.parents, folder.parents, strict=False):
        if path.is_relative_to(before):
            beside = now.joinpath(*path.relative_to(before).parts)
            return beside if os.path.lexists(beside) else Path(stored)
    return Path(stored)
