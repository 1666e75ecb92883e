"""Path patterns with named fields, such as `{exercise}/{author}.*`."""

import re
import unicodedata
from functools import cache

TOKEN = re.compile(r"\{[^{}/]*\}|\*\*/|\.\*$|\*+|.", re.DOTALL)
EXTENSION = r"\.[^./]*"
WILDCARDS = {"**/": "(?:[^/]+/)*", ".*": EXTENSION, "?": "[^/]"}
MOST_FIELDS = 12
"""Of fields and asterisks together, since each multiplies the ways in which a name may match."""


def fact_name(spelling: str) -> str:
    """A name in lower case with underscores for spaces, which a search can take as one word."""
    return "_".join(unicodedata.normalize("NFC", spelling).lower().split())


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """A field takes as little as it can within one folder or file name, and never the file's extension."""
    tokens = TOKEN.findall(unicodedata.normalize("NFC", pattern).replace("\\", "/").removeprefix("./"))
    parts, names = [], list[str]()
    for before, token in zip(["", *tokens], tokens, strict=False):
        if token in "{}":
            raise ValueError(f"{pattern} has a brace without its partner")
        if token[0] == "{":
            if not (name := fact_name(token[1:-1])).isidentifier():
                raise ValueError(f"{token} is no name for a fact; use letters, digits and underscores")
            if before.endswith("}"):
                raise ValueError(f"nothing stands between {before} and {token}, so they cannot be told apart")
            parts.append(f"(?P={name})" if name in names else f"(?P<{name}>[^/]+?)")
            names.append(name)
        else:
            parts.append(WILDCARDS.get(token) or ("[^/]*?" if token[0] == "*" else re.escape(token)))
    if not names:
        raise ValueError(f"{pattern} names no fact; put one in braces, as in '{{exercise}}/{{author}}.*'")
    if len(names) + sum("*" in token for token in tokens) > MOST_FIELDS:
        raise ValueError(f"{pattern} is past the limit of {MOST_FIELDS} fields and asterisks")
    return re.compile("".join(parts) + f"(?:{EXTENSION})?" * tokens[-1].endswith("}"), re.IGNORECASE)


def checked_pattern(pattern: str) -> str:
    compiled(pattern)
    return pattern


def fields_of(patterns: list[str]) -> set[str]:
    return {name for pattern in patterns for name in compiled(pattern).groupindex}


def matched(patterns: list[str], source: str) -> dict[str, str] | None:
    """The fields of the first pattern that fits the whole path, or None if none does."""
    path = unicodedata.normalize("NFC", source)
    for pattern in patterns:
        if match := compiled(pattern).fullmatch(path):
            return {name: value.strip() for name, value in match.groupdict().items()}
    return None
