"""Finds the pictures of a Word or PowerPoint file, in the order in which a reader meets them."""

import posixpath
from collections.abc import Callable, Iterator
from urllib.parse import unquote
from xml.etree import ElementTree

from mtriage.errors import DamagedError

DOCUMENT, PRESENTATION = "word/document.xml", "ppt/presentation.xml"
Unpack = Callable[[str], bytes]


def parsed(part: str, unpack: Unpack) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(unpack(part))
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise DamagedError(f"its part {part} is damaged: {error}") from error


def links(part: str, names: set[str], unpack: Unpack) -> Iterator[str]:
    """The parts that this one refers to, in order."""
    folder, name = posixpath.split(part)
    relationships = f"{folder}/_rels/{name}.rels"
    if not {part, relationships} <= names:
        return
    targets = {
        one.get("Id"): posixpath.normpath(posixpath.join(folder, unquote(one.get("Target", "")))).lstrip("/")
        for one in parsed(relationships, unpack)
    }
    for element in parsed(part, unpack).iter():
        for attribute, value in element.items():
            if "/relationships}" in attribute and targets.get(value) in names:
                yield targets[value]


def stored_pictures(names: list[str]) -> list[str] | None:
    """Of an office file's parts, those where pictures are kept. None for any other ZIP."""
    if "[Content_Types].xml" in names:
        return [name for name in names if {"media", "embeddings"} & set(name.split("/")[:-1])]
    if "mimetype" in names and "content.xml" in names:
        return [name for name in names if name.startswith("Pictures/")]
    return None


def shown_pictures(names: set[str], unpack: Unpack) -> list[str]:
    """What the body or the slides refer to, each once, and so no logo of a header or a slide master."""
    slides = [part for part in links(PRESENTATION, names, unpack) if "/slides/" in part]
    bodies = dict.fromkeys([DOCUMENT, *slides])
    return list(dict.fromkeys(part for body in bodies for part in links(body, names, unpack)))
