"""Joins picture and sound from separate files, without encoding them again."""

import heapq
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import av

from mtriage.errors import InputError, describe
from mtriage.media.video import open_media


def packets(source: av.container.InputContainer, copies: dict[Any, Any]) -> Iterator[tuple[float, Any]]:
    """Each with its time in seconds, and bound for the copy of its stream."""
    for packet in source.demux(*copies):
        if packet.size:  # An empty one marks the end.
            seconds = float((packet.dts or 0) * (packet.time_base or 0))
            packet.stream = copies[packet.stream]
            yield seconds, packet


def join_streams(parts: list[Path], path: Path) -> None:
    """The suffix of `path` chooses the container."""
    try:
        with ExitStack() as stack:
            output, flows = stack.enter_context(av.open(str(path), "w")), []
            for part in parts:
                source = stack.enter_context(open_media(stack.enter_context(part.open("rb"))))
                streams = [*source.streams.video, *source.streams.audio]
                copies = {stream: output.add_stream_from_template(stream, opaque=True) for stream in streams}
                flows.append(packets(source, copies))
            for _, packet in heapq.merge(*flows, key=lambda timed: timed[0]):
                output.mux(packet)
    except (av.FFmpegError, ValueError) as error:  # The second is for a codec that the container cannot hold.
        raise InputError(f"its picture and sound cannot be joined: {describe(error)}") from error
