from collections.abc import Iterator

from mtriage import FolderSelector, SourceFile, hookimpl
from mtriage.media.formats import VIDEO_SUFFIXES, sniff


def may_be_video(file: SourceFile) -> bool:
    """A file with a video's extension counts whatever it holds, so that a damaged one is listed as failed."""
    try:
        return file.path.suffix.lower() in VIDEO_SUFFIXES or (
            file.path.is_file() and sniff(file.path) == "video"
        )
    except OSError:
        return True


class Video(FolderSelector):
    """A video, or a folder of them. By default, one sharp frame for each sheet that is held still."""

    name = "video"

    def select(self) -> Iterator[SourceFile]:
        files = self.walk(self.options.source)
        return self.at_least_one((file for file in files if file.problem or may_be_video(file)), "videos")


@hookimpl
def register_plugins() -> list[type]:
    return [Video]
