"""What `mtriage build` does."""

from pathlib import Path

from mtriage.cli.console import say
from mtriage.config.document import Document
from mtriage.config.loading import Loader, Overrides
from mtriage.containers.engine import client
from mtriage.containers.images import Builder
from mtriage.plugins.registry import Registry


def build_images(config: Path, base_image: str | None, network: str | None, gpu: bool) -> None:
    """For every step, since `run --runtime docker` may put any in a container."""
    registry = Registry()
    loader = Loader(Document.read(config), Overrides(flags={"gpu": gpu}), registry)
    builder = Builder(base_image, network, say)
    builder.base(cuda=False)
    for trail, step in loader.steps.items():
        plugin = loader.on_host(trail)
        if step.image and client().images.list(step.image):
            say(f"{step.name} has its own image, {step.image}")
        elif plugin:
            builder.plugin(plugin, registry.plugins.get(plugin), loader.wants_cuda(step, plugin), step.image)
        else:
            problem = f"{step.name} is not installed here, so build or load its image {step.image} yourself"
            loader.document.fail(trail, problem, named=False)
    say(f"Built {', '.join(builder.built)}")
