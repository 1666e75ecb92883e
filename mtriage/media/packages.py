"""Reads the pictures inside a ZIP, DOCX or PPTX file as its pages. Nothing is unpacked to a disk."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from mtriage.errors import DamagedError, InputError, Skip
from mtriage.media import office
from mtriage.media.formats import (
    MEDIA_SUFFIXES,
    VIDEO_SUFFIXES,
    Part,
    Picture,
    check_pages,
    is_litter,
    kind_by_signature,
    sniff,
    some,
)
from mtriage.media.handles import Member, Readable, ReopeningFile, version_of

MOST_MEMBERS = 20_000
MOST_MEMBER_BYTES = 1_000_000_000
MOST_XML_BYTES = 50_000_000
MOST_UNPACKED_BYTES = 20_000_000_000
HEADER_BYTES = 1 << 17
"""Enough of most JPEGs and PNGs to tell their size by."""
DEEPEST = 3
"""A class's ZIP may hold a student's ZIP, which holds a DOCX."""

Lister = Callable[[Readable], list[Part]]


class Page(NamedTuple):
    """`route` has the member's place in each ZIP on the way to it, and `page` is its own page."""

    name: str
    route: tuple[int, ...]
    page: int | None = None
    pixels: int = 0
    problem: str | None = None


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise DamagedError(f"the ZIP is truncated or damaged: {error}") from error


@lru_cache(maxsize=DEEPEST)
def remembered(path: Readable, version: object) -> tuple[ReopeningFile, ZipFile]:
    with explained(), ReopeningFile(path) as file:
        package = ZipFile(file)
        # Where a file is cut short, the list that is found may be that of a ZIP inside it.
        if min((info.header_offset for info in package.infolist()), default=0):
            raise BadZipFile("its list of files is missing")
    if len(package.infolist()) > MOST_MEMBERS:
        raise InputError(f"it holds more files than the limit of {MOST_MEMBERS:,}; unpack it")
    return file, package


def first_bytes(path: Readable, info: ZipInfo, count: int) -> bytes:
    if info.flag_bits & 1:
        raise InputError("it is locked with a password")
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # Only these unpack within a bound on memory.
        raise InputError("it is not packed by Deflate, the usual method; unpack the ZIP")
    file, package = remembered(path, version_of(path))
    with explained(), file, package.open(info) as member:
        return member.read(count)


def unpack(path: Readable, info: ZipInfo, limit: int) -> bytes:
    if info.file_size > limit:
        raise InputError(f"unpacked, it is past the limit of {limit:,} bytes; unpack the ZIP")
    return first_bytes(path, info, info.file_size + 1)


@lru_cache(maxsize=DEEPEST)
def member_at(path: Readable, version: object, place: int) -> Member:
    """Remembered, because the next page is mostly in the same member."""
    info = remembered(path, version)[1].infolist()[place]
    return Member(info.filename, unpack(path, info, MOST_MEMBER_BYTES))


def natural(name: str) -> list[tuple[int, str]]:
    """Sorts 2.jpg before 10.jpg."""
    pieces = re.split("([0-9]+)", name.lower())
    return [
        (len(piece.lstrip("0")), piece.lstrip("0")) if at % 2 else (0, piece)
        for at, piece in enumerate(pieces)
    ]


def is_clutter(name: str) -> bool:
    return name.endswith(("/", "\\")) or any(map(is_litter, re.split(r"[/\\]", name)))


@dataclass
class Contents:
    """The pages of a package, and the names of its other files."""

    lister: Lister
    progress: Callable[[], None]
    pages: list[Page] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    unpacked: int = 0

    def add_package(self, path: Readable, prefix: str = "", route: tuple[int, ...] = ()) -> None:
        infos = remembered(path, version_of(path))[1].infolist()
        self.unpacked += sum(info.file_size for info in infos)
        self.check()
        places = [at for at, info in enumerate(infos) if not is_clutter(info.filename)]
        places.sort(key=lambda at: natural(infos[at].filename))
        names = [infos[at].filename for at in places]
        if (stored := office.stored_pictures(names)) is not None:
            kept, place_of = set(stored), dict(zip(names, places, strict=True))
            linked = office.shown_pictures(
                set(names), lambda name: unpack(path, infos[place_of[name]], MOST_XML_BYTES)
            )
            shown = [name for name in linked if name in kept] or stored
            self.unread += [prefix + name for name in sorted(kept.difference(shown))]
            places = [place_of[name] for name in shown]
        for at in places:
            self.progress()
            page = Page(prefix + infos[at].filename, (*route, at))
            try:
                self.add_member(path, infos[at], page)
            except Skip:
                self.unread.append(page.name)
            except InputError as error:
                self.pages.append(page._replace(problem=str(error)))
            self.check()

    def add_member(self, path: Readable, info: ZipInfo, page: Page) -> None:
        suffix = PurePosixPath(page.name).suffix.lower()
        if suffix in VIDEO_SUFFIXES:
            raise Skip
        head = first_bytes(path, info, HEADER_BYTES)
        if suffix not in MEDIA_SUFFIXES and kind_by_signature(head) in (None, "video"):
            raise Skip
        if head.startswith((b"\xff\xd8", b"\x89PNG")):
            with suppress(DamagedError):
                self.pages.append(page._replace(pixels=self.lister(Member(page.name, head))[0].pixels))
                return
        member = member_at(path, version_of(path), page.route[-1])
        kind = sniff(member)
        if kind == "video":
            raise Skip
        if kind != "package":
            self.pages += [page._replace(page=part.page, pixels=part.pixels) for part in self.lister(member)]
        elif len(page.route) == DEEPEST:
            raise InputError(f"it lies deeper than the limit of {DEEPEST} ZIPs; unpack them")
        else:
            before = len(self.pages)
            self.add_package(member, f"{page.name}/", page.route)
            if len(self.pages) == before:
                raise Skip

    def check(self) -> None:
        check_pages(len(self.pages))
        if len(self.pages) + len(self.unread) > MOST_MEMBERS:
            raise InputError(f"it holds more files than the limit of {MOST_MEMBERS:,}; unpack it")
        if self.unpacked > MOST_UNPACKED_BYTES:
            raise InputError(f"unpacked, it is past the limit of {MOST_UNPACKED_BYTES:,} bytes; unpack it")


@lru_cache(maxsize=4)
def pages_of(path: Readable, version: object, lister: Lister) -> list[Page]:
    contents = Contents(lister, lambda: None)
    contents.add_package(path)
    return contents.pages


def list_parts(
    path: Readable, lister: Lister, progress: Callable[[], None], left_out: Callable[[str], None]
) -> list[Part]:
    """A member that cannot be read is a page too, so that it fails alone and in plain sight."""
    contents = Contents(lister, progress)
    contents.add_package(path)
    unread = f"not read: {some(contents.unread)}" if contents.unread else None
    if not contents.pages:
        raise Skip("it holds no pictures or PDFs" + (f" ({unread})" if unread else ""))
    if unread:
        left_out(unread)
    return [Part(page.pixels, number) for number, page in enumerate(contents.pages, start=1)]


def page_of(path: Readable, number: int, lister: Lister) -> Page:
    return pages_of(path, version_of(path), lister)[number - 1]


def read(
    path: Readable, number: int, lister: Lister, reader: Callable[[Readable, int | None], Picture]
) -> Picture:
    page = page_of(path, number, lister)
    try:
        if page.problem:
            raise InputError(page.problem)
        for place in page.route:
            path = member_at(path, version_of(path), place)
        return reader(path, page.page)
    except InputError as error:
        raise InputError(f"{page.name}: {error}") from error
