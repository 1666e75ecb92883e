"""Names and builds the images that plugins run in."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable
from importlib.metadata import Distribution, distribution, version
from importlib.util import find_spec
from pathlib import Path

from mtriage.containers.engine import client
from mtriage.errors import SetupError
from mtriage.plugins.base import Plugin
from mtriage.plugins.code import code_hash, key_of, source_of

DOCKERFILE = Path(__file__).with_name("Dockerfile")
FOR_AN_EXTRA = re.compile(r"""\s*;\s*extra == ['"](.+)['"]$""")


def base_tag(cuda: bool) -> str:
    return f"mtriage:{version('mtriage')}{'-cuda' if cuda else ''}"


def tag_for(plugin: type[Plugin], package: Distribution | None, cuda: bool) -> str:
    """The base image if that is enough. Otherwise a tag that changes with all that is added to it."""
    foreign = package is not None and package.name != "mtriage"
    if not (foreign or plugin.python_packages or plugin.system_packages):
        return base_tag(cuda)
    code = code_hash(source_of(plugin)) if foreign else b""
    added = repr((plugin.python_packages, plugin.system_packages, package and package.requires))
    name = re.sub("[^a-z0-9]", "", plugin.name.lower())
    return f"mtriage-{name}:{key_of(base_tag(cuda), added, code).hex()[:12]}"


def stage(package: Distribution, folder: Path) -> None:
    """Make an installed package, editable or not, a source folder that pip can install."""
    points = [point for point in package.entry_points if point.group in ("mtriage", "console_scripts")]
    names = {point.module.partition(".")[0] for point in points} | set(
        (package.read_text("top_level.txt") or "").split()
    )
    folder.mkdir(parents=True, exist_ok=True)
    modules = []
    for spec in filter(None, map(find_spec, sorted(names))):
        places = [place for place in spec.submodule_search_locations or [] if Path(place).is_dir()]
        for place in places:
            shutil.copytree(
                place, folder / spec.name, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True
            )
        if not places and spec.origin:
            shutil.copy(spec.origin, folder)
            modules.append(spec.name)

    needed: dict[str, list[str]] = {"": []}
    for requirement in package.requires or []:
        extra = FOR_AN_EXTRA.search(requirement)
        # The image has mtriage already, and a package index may have a stranger's of that name.
        if not re.match(r"mtriage(?![\w.-])", requirement):
            needed.setdefault(extra[1] if extra else "", []).append(FOR_AN_EXTRA.sub("", requirement))
    tables: dict[str, dict[str, object]] = {
        "project": {"name": package.name, "version": package.version, "dependencies": needed.pop("")},
        "project.optional-dependencies": dict(needed),
        "project.scripts": {point.name: point.value for point in points if point.group != "mtriage"},
        "project.entry-points.mtriage": {
            point.name: point.value for point in points if point.group == "mtriage"
        },
        "tool.setuptools": {"py-modules": modules},
        "tool.setuptools.packages.find": {"include": [f"{name}*" for name in sorted(names)]},
        "tool.setuptools.package-data": {"*": ["*"]},
    }
    lines = [
        line
        for title, table in tables.items()
        for line in (
            f"[{title}]",
            *(f"{json.dumps(key)} = {json.dumps(value)}" for key, value in table.items()),
        )
    ]
    (folder / "pyproject.toml").write_text("\n".join(lines))


class Builder:
    def __init__(self, base_image: str | None, network: str | None, say: Callable[[str], None]) -> None:
        self.base_image, self.network, self.say = base_image, network, say
        self.built: list[str] = []

    def run(self, context: Path, tag: str, arguments: dict[str, str]) -> None:
        self.say(f"Building {tag}")
        options = {"buildargs": arguments, "network_mode": self.network, "rm": True, "forcerm": True}
        for event in client().api.build(str(context), tag=tag, decode=True, **options):
            if "error" in event:
                raise SetupError(f"{tag} could not be built: {event['error'].strip()}")
            if line := event.get("stream", "").rstrip():
                self.say(re.sub(r"\x1b\[\d*m", "", line))
        self.built.append(tag)

    def base(self, cuda: bool) -> None:
        if base_tag(cuda) not in self.built:
            with tempfile.TemporaryDirectory() as context:
                stage(distribution("mtriage"), Path(context))
                shutil.copy(DOCKERFILE, context)
                arguments = {"EXTRAS": "train" if cuda else ""} | (
                    {"BASE_IMAGE": self.base_image} if self.base_image else {}
                )
                self.run(Path(context), base_tag(cuda), arguments)

    def plugin(self, plugin: type[Plugin], package: Distribution | None, cuda: bool, tag: str | None) -> None:
        """Build the plugin's image, and give it `tag` as well."""
        self.base(cuda)
        own = tag_for(plugin, package, cuda)
        if own not in self.built:
            with tempfile.TemporaryDirectory() as context:
                lines, pip = [f"FROM {base_tag(cuda)}"], list(plugin.python_packages)
                if plugin.system_packages:
                    apt = [
                        "apt-get",
                        "install",
                        "--yes",
                        "--no-install-recommends",
                        "--",
                        *plugin.system_packages,
                    ]
                    lines += ["RUN apt-get update", f"RUN {json.dumps(apt)}"]
                if package and package.name != "mtriage":
                    stage(package, Path(context, "plugin"))
                    lines.append("COPY plugin /plugin")
                    pip.append("/plugin")
                if pip:
                    lines.append(f"RUN {json.dumps(['python3', '-m', 'pip', 'install', '--', *pip])}")
                Path(context, "Dockerfile").write_text("\n".join(lines))
                self.run(Path(context), own, {})
        if tag:
            client().images.get(own).tag(tag)
            self.built.append(tag)
