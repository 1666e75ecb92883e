"""What `mtriage new` writes."""

import re
from importlib.resources import files
from pathlib import Path

from jinja2 import Template

from mtriage.cli.console import say
from mtriage.errors import SetupError
from mtriage.plugins.options import canonical
from mtriage.plugins.registry import Registry


def write_plugin(kind: str, name: str) -> None:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise SetupError(f"{name} is no name for a plugin; use letters, digits and hyphens, as in ink-meter")
    if canonical(name) in {canonical(plugin.name) for plugin in Registry().plugins}:
        raise SetupError(f"a plugin named {name} is installed already; choose another name")
    if (folder := Path(name)).exists():
        raise SetupError(f"{folder} exists already; choose another name")
    module = f"mtriage_{name.lower().replace('-', '_')}"
    values = {"name": name, "module": module, "title": re.sub("[-_]", "", name.title()) + kind.title()}
    folder.mkdir()
    for template, file in {
        "pyproject.toml": "pyproject.toml",
        f"{kind}.py": f"{module}.py",
        f"test_{kind}.py": f"test_{module}.py",
    }.items():
        text = files(__package__).joinpath("skeleton", f"{template}.jinja").read_text()
        (folder / file).write_text(Template(text, keep_trailing_newline=True).render(values))
    say(f"Wrote {folder / module}.py. Next: pip install -e ./{name}, then name {name} in a config.")
