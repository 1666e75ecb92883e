"""What `mtriage init` writes."""

from importlib.resources import files
from pathlib import Path
from random import Random

from PIL import Image

from mtriage.cli.console import say
from mtriage.errors import SetupError
from mtriage.pack.pack import Pack
from mtriage.synth.samples import SAMPLES, draw_sample


def write_starter(folder: Path) -> None:
    config, samples = folder / "config.yml", folder / "samples"
    if config.exists():
        raise SetupError(f"{config} exists already; name another folder")
    samples.mkdir(parents=True, exist_ok=True)
    catalogue = Pack().catalogue
    for seed, (name, sample) in enumerate(SAMPLES.items()):
        if not (samples / name).exists():
            Image.fromarray(draw_sample(sample, catalogue, Random(seed))).save(samples / name)
    config.write_bytes(files(__package__).joinpath("config.yml").read_bytes())
    say(f"Wrote {config} and {len(SAMPLES)} sample overlays. Next: mtriage run {config}")
