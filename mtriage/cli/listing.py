"""What `mtriage plugins` shows."""

import inspect
import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from mtriage.cli.console import say, table, warn
from mtriage.errors import SetupError
from mtriage.plugins.base import Analyser, Plugin, Selector
from mtriage.plugins.options import must_exist
from mtriage.plugins.registry import Registry, defined_in, kind_of, options_of, package_name


def purpose(plugin: type[Plugin]) -> str:
    return inspect.cleandoc(plugin.__doc__ or "").partition("\n")[0]


def option_rows(plugin: type[Plugin]) -> list[tuple[str, str, str]]:
    rows = []
    for name, field in options_of(plugin).model_fields.items():
        default = (
            "required"
            if field.is_required()
            else json.dumps(field.get_default(call_default_factory=True), default=str)
        )
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        listed = f" One of {', '.join(map(str, choices))}." if choices else ""
        rows.append(
            (name, "" if default == "null" else default.strip('"'), (field.description or "") + listed)
        )
    return rows


def list_plugins() -> None:
    registry = Registry()
    ordered = sorted(registry.plugins, key=lambda plugin: (issubclass(plugin, Analyser), plugin.name))
    table(
        ("Name", "Kind", "From", "What it does"),
        [(p.name, kind_of(p), package_name(registry.plugins[p]), purpose(p)) for p in ordered],
    )
    for problem in registry.broken.values():
        warn(f"Note: {problem}")


def named(name: str) -> list[type[Plugin]]:
    """An installed plugin, or those of a Python file."""
    if not name.endswith(".py"):
        return [Registry().find(name, Plugin)]
    try:
        path = must_exist(Path(name).expanduser().resolve())
    except ValueError as error:
        raise SetupError(str(error)) from error
    kinds: list[type[Plugin]] = [Selector, Analyser]
    return defined_in(path, path.read_bytes(), kinds)


def list_options(name: str) -> None:
    for plugin in named(name):
        say(f"{plugin.name} ({kind_of(plugin)}): {purpose(plugin)}", "")
        if rows := option_rows(plugin):
            table(("Option", "Default", "Meaning"), rows)
        else:
            say("It has no options.")
