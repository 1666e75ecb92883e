import hashlib
import json
import re
import time
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from mtriage import (
    InputError,
    Options,
    Rate,
    Sampling,
    Selector,
    SetupError,
    SourceFile,
    hookimpl,
    locate,
    must_exist,
    write_lines,
)

ADDRESS = re.compile(r"https?://\S+|[a-z]+search\w*:.+", re.IGNORECASE)
METADATA = "id", "title", "description", "uploader", "webpage_url", "duration", "upload_date", "timestamp"
ROUTINE = re.compile("generic information extractor|could be a direct video link")
"""yt-dlp gives these warnings for any plain link, so they are not passed on."""
MOST_BYTES = 20_000_000_000
MOST_LIST_BYTES = 10_000_000
MOST_DEPTH = 4
WATCH_SECONDS = 600
"""With `--watch`, sites are polled at this interval."""

Info = dict[str, Any]


def as_day(value: object) -> object:
    """yt-dlp writes days as 20240131, which would otherwise pass for a count of seconds."""
    return date.fromisoformat(str(value)) if re.fullmatch(r"\d{8}", str(value)) else value


Moment = Annotated[
    datetime,
    BeforeValidator(as_day),
    AfterValidator(lambda moment: moment.replace(tzinfo=moment.tzinfo or UTC)),
]


class WebOptions(Options):
    uploaded_after: Moment | None = None
    """Only items from this day or moment on, in UTC. Items with no date are taken."""
    uploaded_before: Moment | None = None
    """Only items from before this day or moment."""
    most: int = Field(50, ge=1, le=10_000)
    """How many results of a search to look at."""
    format: str = "bestvideo*+bestaudio/best/bestvideo*/bestaudio"
    """yt-dlp's choice of format. By default the best picture, with the best sound."""
    rate: Rate | None = None
    """Frames to take from each second of a video. By default, one for each sheet that is held still."""

    def admits(self, info: Info) -> bool:
        if info.get("timestamp"):
            first = last = datetime.fromtimestamp(info["timestamp"], UTC)
        elif info.get("upload_date"):
            first = datetime.fromisoformat(info["upload_date"]).replace(tzinfo=UTC)
            last = first + timedelta(days=1, seconds=-1)
        else:
            return True
        after, before = self.uploaded_after, self.uploaded_before
        return not (after and last < after) and not (before and first >= before)


class UrlOptions(WebOptions):
    source: list[str] = []
    """Addresses of items, pages or playlists; or a text file with one on each line."""
    search: str | None = None
    """Words to search YouTube for."""

    @field_validator("source")
    @classmethod
    def read_lists(cls, source: list[str], info: ValidationInfo) -> list[str]:
        addresses = []
        for entry in map(str.strip, source):
            addresses += [entry] if ADDRESS.fullmatch(entry) else listed_in(entry, info)
        return list(dict.fromkeys(addresses))

    @model_validator(mode="after")
    def names_something(self) -> Self:
        if not (self.source or self.search):
            raise ValueError("give addresses as `source`, or words as `search`")
        return self


def listed_in(name: str, info: ValidationInfo) -> list[str]:
    if "://" in name:
        raise ValueError(f"{name} is not an http or https address")
    path = must_exist(locate(Path(name), info))
    if not path.is_file() or path.stat().st_size > MOST_LIST_BYTES:
        raise ValueError(f"{path} is not a list of addresses of up to {MOST_LIST_BYTES:,} bytes")
    try:
        lines = [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except UnicodeError as error:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    for number, line in enumerate(lines, start=1):
        if line and line[0] != "#" and not ADDRESS.fullmatch(line):
            raise ValueError(f"{path}, line {number}: not an http or https address")
    return [line for line in lines if line and line[0] != "#"]


def safe_name(name: object) -> str:
    return re.sub(r"[^\w-]", "_", str(name))[:40]


def name_for(info: Info) -> str:
    """A YouTube id stands alone. Elsewhere an id may be no more than the last word of the address."""
    name = safe_name(info["id"])
    if info.get("extractor_key") == "Youtube":
        return name
    return f"{name}-{hashlib.sha256(repr((info['id'], info['webpage_url'])).encode()).hexdigest()[:8]}"


class Log:
    """Keeps yt-dlp's warnings. It raises its errors as well as logging them."""

    debug = error = staticmethod(lambda message: None)

    def __init__(self) -> None:
        self.warnings: dict[str, None] = {}

    def warning(self, message: str) -> None:
        if not ROUTINE.search(message):
            self.warnings[f"yt-dlp: {one_line(message)}"] = None


def one_line(message: object) -> str:
    return re.sub(r"\x1b\[[\d;]*m|ERROR: |WARNING: ", "", " ".join(str(message).split()))


def save(loader: Any, info: Info, path: Path) -> None:
    loader.params["paths"], loader.params["outtmpl"]["default"] = {"home": str(path.parent)}, path.name
    loader.process_info(dict(info))
    if not path.exists():
        raise InputError(f"nothing was fetched; the limit for an item is {MOST_BYTES:,} bytes")


class Web(Selector):
    """An item is complete once its meta.json is written. Items are only ever added."""

    network = True
    python_packages = ("yt-dlp[default]",)
    options: WebOptions
    last_poll = -float("inf")

    def __init__(self, options: WebOptions) -> None:
        super().__init__(options)
        self.log = Log()

    def addresses(self) -> list[str]:
        raise NotImplementedError

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.options.rate)

    def writes(self) -> list[Path]:
        return [self.downloads]

    def check(self) -> list[str]:
        if not find_spec("yt_dlp"):
            raise SetupError("this needs the extra `web`: pip install 'mtriage[web]'")
        return []

    def notes(self) -> list[str]:
        return list(self.log.warnings)

    def items(self) -> Iterator[tuple[Path, Info]]:
        for meta in sorted(self.downloads.glob("*/meta.json")):
            info = json.loads(meta.read_bytes())
            if (path := meta.with_name(info["file"])).exists():
                yield path, info

    def select(self) -> Iterator[SourceFile]:
        if self.rehearsing:
            yield from (SourceFile(self.downloads, address) for address in self.addresses())
            return
        if time.monotonic() - self.last_poll > WATCH_SECONDS:
            self.problems: dict[str, str] = {}
            self.log.warnings.clear()
            self.fetched = {info["address"] for _, info in self.items()}
            for address in self.addresses():
                self.fetch({"_type": "url", "url": address}, 0)
            self.last_poll = time.monotonic()
        for path, info in self.items():
            if self.options.admits(info):
                yield SourceFile(path, path.name, {key: info[key] for key in METADATA if key in info})
        for address, problem in self.problems.items():
            yield SourceFile(self.downloads, address, problem=problem)

    def fetch(self, entry: Info, depth: int) -> None:
        """Download an item, or each item of a list. One that fails stops no other."""
        from yt_dlp import YoutubeDL
        from yt_dlp.utils import YoutubeDLError

        address = entry.get("url") or entry.get("webpage_url") or str(entry.get("id"))
        if address in self.fetched or not self.options.admits(entry):
            return
        settings = {"logger": self.log, "cachedir": False, "format": self.options.format, "noprogress": True}
        limits = {
            "max_filesize": MOST_BYTES,
            "socket_timeout": 30,
            "retries": 3,
            "skip_unavailable_fragments": False,
        }
        try:
            with YoutubeDL(settings | limits | {"extract_flat": "in_playlist", "noplaylist": True}) as loader:
                info = (
                    loader.process_ie_result(entry, download=False)
                    if entry.get("_type", "video") != "video"
                    else entry
                )
                if "entries" not in info:
                    self.download(loader, info, address)
                elif depth < MOST_DEPTH:
                    for item in filter(None, info["entries"]):
                        self.fetch(item, depth + 1)
        except (YoutubeDLError, InputError) as error:
            self.problems[address] = one_line(error)

    def download(self, loader: Any, info: Info, address: str) -> None:
        if not self.options.admits(info):
            return
        if info.get("is_live"):
            raise InputError("it is a live stream, which has no end")
        name = name_for(info)
        folder, file = self.downloads / name, f"{name}.{re.sub(r'[^a-z0-9]', '', info['ext'].lower())}"
        # Sites offer their best picture and sound apart. yt-dlp would need the FFmpeg program to join them.
        if streams := info.pop("requested_formats", None):
            from mtriage.media.muxing import join_streams

            parts = {
                folder / f"{safe_name(one['format_id'])}.{at}.stream": one for at, one in enumerate(streams)
            }
            loader.params["fixup"] = "never"
            for part, stream in parts.items():
                save(loader, info | stream, part)
            join_streams(list(parts), folder / file)
            for part in parts:
                part.unlink()
        else:
            save(loader, info, folder / file)
        facts = {key: info[key] for key in METADATA if info.get(key) is not None}
        write_lines(
            folder / "meta.json", [json.dumps({"format": 1, "address": address, "file": file} | facts)]
        )


class Url(Web):
    """Media from the web, through yt-dlp: addresses, playlists or a search. What is fetched is kept."""

    name = "url"
    options: UrlOptions

    def addresses(self) -> list[str]:
        options = self.options
        return options.source + ([f"ytsearch{options.most}:{options.search}"] if options.search else [])


class YoutubeOptions(WebOptions):
    search_term: str
    """Words to search for."""
    daily: bool = False
    """Look at `most` results for each day of the range."""


class Youtube(Web):
    """A YouTube search, with the options of the original mtriage."""

    name = "youtube"
    options: YoutubeOptions

    def addresses(self) -> list[str]:
        """YouTube's own search words narrow it to the range, by whole days."""
        options, day = self.options, timedelta(days=1)
        first, last = options.uploaded_after, options.uploaded_before
        spans = [(first, last)]
        if options.daily and first and last:
            spans = [(first + at * day, first + (at + 1) * day) for at in range(-((first - last) // day))]
        return [
            f"ytsearch{options.most}:{options.search_term}"
            + (f" after:{after - day:%F}" if after else "")
            + (f" before:{before + day:%F}" if before else "")
            for after, before in spans
        ]


@hookimpl
def register_plugins() -> list[type]:
    return [Url, Youtube]
