import io
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from mtriage import Analyser, Element, Findings, InputError, Options, Skip, hookimpl
from mtriage.media.formats import VIDEO_SUFFIXES

FORMATS = {
    "mp3": ("mp3", "libmp3lame"),
    "wav": ("wav", "pcm_s16le"),
    "m4a": ("ipod", "aac"),
    "aac": ("adts", "aac"),
    "flac": ("flac", "flac"),
}
"""For each ending, FFmpeg's container and codec."""
MOST_BYTES = 900_000_000


class AudioOptions(Options):
    output_ext: Annotated[
        Literal["mp3", "wav", "m4a", "aac", "flac"], BeforeValidator(lambda ext: str(ext).lstrip(".").lower())
    ]
    """The format to write."""


def transcode(source: Any, ext: str) -> bytes:
    import av

    sound, (container, codec), written = source.streams.best("audio"), FORMATS[ext], io.BytesIO()
    given, channels = sound.codec_context.sample_rate, sound.codec_context.layout.nb_channels
    rate = min(av.Codec(codec, "w").audio_rates or [given], key=lambda one: abs(one - given))
    seconds = 0.0
    with av.open(written, "w", container) as output:
        stream: Any = output.add_stream(codec, rate, layout="mono" if channels == 1 else "stereo")
        for frame in source.decode(sound):
            frame.pts, seconds = None, seconds + frame.samples / frame.sample_rate
            output.mux(stream.encode(frame))
            if written.tell() > MOST_BYTES:
                raise InputError(f"as {ext} it is past the limit of {MOST_BYTES:,} bytes")
        output.mux(stream.encode())
    promised = float((sound.duration or 0) * sound.time_base)
    # Only a container that counts its frames knows its length: others estimate it.
    if not seconds or (sound.frames and seconds < 0.9 * promised - 0.5):
        raise InputError(f"the sound is truncated: it stops at {seconds:.1f} s of {promised:.1f} s")
    return written.getvalue()


def sound_of(path: Path, ext: str) -> Findings | None:
    """The file's sound, as a child that takes its place. None if it has none."""
    from av import FFmpegError

    from mtriage.media.video import open_media

    try:
        with path.open("rb") as file, open_media(file) as source:
            return (
                Findings(children={f"{path.stem}.{ext}": transcode(source, ext)})
                if source.streams.audio
                else None
            )
    except FFmpegError as error:
        if path.suffix.lower() in VIDEO_SUFFIXES or path.suffix.lower()[1:] in FORMATS:
            raise InputError(f"it is truncated or damaged: {error.strerror}") from error
        return None


class ExtractAudio(Analyser):
    """Puts a video's sound in its place. Files with no sound go on as they are."""

    name = "extract-audio"
    needs = ()
    files_by_parent = True
    options: AudioOptions

    def analyse(self, element: Element) -> Findings | None:
        if element.number:
            raise InputError("it must come before the steps that look at pictures")
        return sound_of(element.path, self.options.output_ext)


class ConvertAudio(ExtractAudio):
    """Converts sound to another format. Files with no sound are dropped."""

    name = "convert-audio"

    def analyse(self, element: Element) -> Findings:
        if findings := super().analyse(element):
            return findings
        raise Skip("it has no sound")


@hookimpl
def register_plugins() -> list[type]:
    return [ExtractAudio, ConvertAudio]
