"""Makes text valid. Python holds a file name's bytes that are not UTF-8 as surrogates, which JSON cannot."""

import re
from typing import Any

SURROGATE = re.compile("[\ud800-\udfff]")


def escaped(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code - 0xDC00:02x}" if 0xDC80 <= code <= 0xDCFF else f"\\u{code:04x}"


def readable(text: str) -> str:
    return text if text.isascii() else SURROGATE.sub(escaped, text)


def all_readable(value: Any) -> Any:
    """The same for all the text within dicts and lists."""
    if isinstance(value, str):
        return readable(value)
    if isinstance(value, list | tuple):
        return [item if type(item) is int else all_readable(item) for item in value]
    if isinstance(value, dict):
        return {all_readable(key): all_readable(item) for key, item in value.items()}
    return value
