"""The commands and their options. Each imports its work late, so that --help is instant."""

import atexit
import gc
import signal
import sqlite3
import sys
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from mtriage.cli.console import counted, say, use_utf8, warn
from mtriage.errors import SetupError, StoreError, describe

app = typer.Typer(
    help="Find the task symbols on hand-drawn overlays, and put each plan into words.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change an option, as in yolo.confidence=0.01."),
]
DatasetFormat = Literal["yolo", "coco", "voc", "kitti", "supervisely"]
Workers = Annotated[int | None, Option(min=1, help="Worker processes. By default, one for each core.")]


def show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"mtriage {version('mtriage')}")
        raise typer.Exit


@app.callback()
def common(
    version: Annotated[
        bool, Option("--version", callback=show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def init(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path()) -> None:
    """Write a commented config.yml and a few generated sample overlays."""
    from mtriage.cli.starter import write_starter

    write_starter(folder)


@app.command()
def run(
    config: Path,
    source: Annotated[
        str | None, Option(metavar="PATH", help="Read this in place of the config's source.")
    ] = None,
    folder: Annotated[Path | None, Option(help="Write here in place of the config's folder.")] = None,
    settings: Settings = None,
    workers: Workers = None,
    watch: Annotated[bool, Option("--watch", help="Keep the results current until Ctrl-C.")] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the config, list the files, write nothing.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Analyse everything again.")] = False,
    replace: Annotated[
        bool, Option("--replace", help="Let this source's results replace those of another.")
    ] = False,
    debug: Annotated[bool, Option("--debug", help="Run in this process, and stop at a traceback.")] = False,
    runtime: Annotated[str | None, Option(metavar="local|docker", help="Where the plugins run.")] = None,
    gpu: Annotated[bool, Option("--gpu", help="Run the networks on CUDA.")] = False,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
) -> None:
    """Run a workflow: a selector and a chain of analysers."""
    from mtriage.engine.spawning import Spawned

    with nullcontext() if dry_run or debug or cluster else closing(Spawned(threads=1)) as spare:
        from mtriage.cli import running
        from mtriage.config.document import Document
        from mtriage.config.loading import Overrides, load_workflow
        from mtriage.engine.run import Settings
        from mtriage.plugins.registry import Registry

        flags: dict[str, object] = {"folder": folder, "runtime": runtime, "gpu": gpu, "cluster": cluster}
        workflow = load_workflow(Document.read(config), Overrides(source, settings or (), flags), Registry())
        how = Settings(workers, force, debug, spare, replace)
        if dry_run:
            running.rehearse(workflow)
        elif watch:
            running.watch(workflow, how)
        else:
            raise typer.Exit(running.run_and_report(workflow, how))


@app.command()
def plugins(name: Annotated[str | None, Argument(metavar="[NAME|FILE.py]")] = None) -> None:
    """List the plugins, or one plugin's options."""
    from mtriage.cli.listing import list_options, list_plugins

    list_options(name) if name else list_plugins()


@app.command()
def doctor() -> None:
    """Check this machine, and say how to mend it."""
    from mtriage.cli.doctor import examine

    raise typer.Exit(examine())


@app.command()
def search(
    folder: Path,
    query: Annotated[list[str], Argument(help="Such as: guard and (counterattack or ambush) and not day2")],
    as_json: Annotated[bool, Option("--json", help="Print the matches as JSON.")] = False,
) -> None:
    """Find overlays by their tasks and by words in their paths or text."""
    from mtriage.cli.browsing import show_matches

    show_matches(folder, " ".join(query), as_json)


@app.command()
def similar(
    folder: Path,
    name: Annotated[str, Argument(metavar="ID", help="An overlay, as search names it.")],
    as_json: Annotated[bool, Option("--json", help="Print the overlays as JSON.")] = False,
) -> None:
    """List the other overlays, most alike first: by ground, tasks, units and names."""
    from mtriage.cli.answers import show_similar

    show_similar(folder, name, as_json)


@app.command()
def compare(
    folder: Path,
    query: Annotated[list[str], Argument(help="Which overlays, as for search.")],
    against: Annotated[str | None, Option(metavar="ID", help="The model answer.")] = None,
    output: Annotated[
        Path | None, Option(help="The page. By default, comparison.html in the folder.")
    ] = None,
    csv: Annotated[Path | None, Option(help="Also write the table to this new file.")] = None,
) -> None:
    """Write a page that sets overlays beside each other, in a table and on a common grid."""
    from mtriage.cli.answers import compare_answers

    compare_answers(folder, " ".join(query), against, output, csv)


@app.command()
def export(
    folder: Path,
    kind: Annotated[Literal["pdf", "csv", "geojson", "kmz", DatasetFormat], Option("--format")],
    output: Annotated[Path, Option(help="A new file, or for a data set a new folder.")],
    complete: Annotated[bool, Option("--complete", help="Only overlays that are marked complete.")] = False,
    query: Annotated[str | None, Option(help="Only the overlays that this search finds.")] = None,
) -> None:
    """Write the results, with their corrections, in another format."""
    from mtriage.cli.browsing import export_archive

    raise typer.Exit(export_archive(folder, kind, output, complete, query))


@app.command()
def serve(
    folder: Path,
    host: Annotated[str, Option(help="0.0.0.0 lets a phone in, with a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    tls: Annotated[bool, Option("--tls", help="Use HTTPS, which a phone's live camera needs.")] = False,
    certificate: Annotated[Path | None, Option(help="Your own PEM file of certificate and key.")] = None,
) -> None:
    """Open the review and capture pages."""
    from mtriage.cli.serving import serve_folder

    serve_folder(folder, host, port, tls, certificate)


@app.command()
def new(kind: Literal["analyser", "selector"], name: str) -> None:
    """Write an installable plugin, with a test, into ./NAME."""
    from mtriage.cli.scaffold import write_plugin

    write_plugin(kind, name)


@app.command()
def build(
    config: Path,
    base_image: Annotated[str | None, Option(help="A Debian or Ubuntu image with Python and pip.")] = None,
    network: Annotated[str | None, Option(help="The network to build on, such as host.")] = None,
    gpu: Annotated[bool, Option("--gpu", help="Build what `run --gpu` needs.")] = False,
) -> None:
    """Build the container images that a config needs."""
    from mtriage.cli.building import build_images

    build_images(config, base_image, network, gpu)


@app.command()
def synth(
    folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("synthetic"),
    count: Annotated[int, Option(min=1, help="How many overlays.")] = 100,
    seed: Annotated[int, Option(help="The same seed gives the same data set.")] = 0,
    catalogue: Annotated[Path | None, Option(help="Draw these symbols in place of the NATO ones.")] = None,
    kind: Annotated[DatasetFormat, Option("--format")] = "yolo",
) -> None:
    """Draw a data set and a contact sheet from a catalogue."""
    from mtriage.datasets.writers import write_dataset
    from mtriage.pack.pack import CATALOGUE, SHIPPED, read_catalogue
    from mtriage.synth.dataset import draw_samples

    symbols = read_catalogue(catalogue or SHIPPED / CATALOGUE)
    samples = draw_samples(symbols, count, seed, folder / "contact-sheet.png")
    write_dataset(kind, folder, symbols.labels, counted(samples, count))
    say(f"Wrote {count:,} overlays, and {folder / 'contact-sheet.png'}")


@app.command()
def train(
    recipe: Annotated[Path, Argument(help="A recipe file, or a results folder with reviewed overlays.")],
    minutes: Annotated[float | None, Option(min=0, help="The time budget, in place of the recipe's.")] = None,
    device: Annotated[str, Option(help="cpu, or cuda.")] = "cpu",
    only: Annotated[
        list[str] | None,
        Option(help="Do just this stage: strokes, classifier, detector, glyphs, words, units or score."),
    ] = None,
) -> None:
    """Build or fine-tune a model pack. Run it again to go on where it stopped."""
    from mtriage.pack.ultralytics import import_ultralytics
    from mtriage.training.recipe import read_recipe
    from mtriage.training.retraining import recipe_for

    checked = recipe_for(recipe, minutes) if recipe.is_dir() else read_recipe(recipe, minutes)
    import_ultralytics()
    from mtriage.training.build import build_pack

    build_pack(checked, device, only or [], say)


@app.command()
def tune(
    data: Annotated[Path, Argument(help="A YOLO data.yaml, as `export` and `synth` write.")],
    model: Annotated[str, Option(help="A .pt file, or one of ultralytics' layouts.")] = "yolo11n.yaml",
    output: Annotated[Path, Option(help="The folder for the search.")] = Path("tuned"),
    iterations: Annotated[int, Option(min=1, help="How many trials.")] = 20,
    epochs: Annotated[int, Option(min=1, help="The length of each.")] = 20,
    size: Annotated[int, Option(min=32, help="The side at which the detector sees pictures.")] = 640,
    device: Annotated[str, Option(help="cpu, or cuda.")] = "cpu",
) -> None:
    """Search the hyperparameters of an ultralytics detector of your own."""
    from mtriage.pack.ultralytics import import_ultralytics
    from mtriage.training.tuning import tune

    import_ultralytics()
    say(f"Running {iterations} trials. Each is recorded in {output / 'tune_results.ndjson'}")
    best = tune(data, model, output, iterations, {"epochs": epochs, "imgsz": size, "device": device})
    say(f"The best settings are in {output / 'best_hyperparameters.yaml'}")
    say(f"Use its weights with: --set yolo.model={best}")


@app.command()
def bench(
    folder: Annotated[Path, Argument(help="Holds a folder of drawings for each class.")],
    output: Annotated[Path, Option(help="A new folder for the plots and the winner.")] = Path("bench"),
    test: Annotated[
        list[str] | None, Option(metavar="SET", help="Test on files named SET-*, not on a random quarter.")
    ] = None,
    seed: Annotated[int, Option(help="The same seed gives the same split.")] = 0,
) -> None:
    """Train and compare classifiers on a few drawings of each class."""
    from mtriage.cli.comparing import compare_classifiers

    raise typer.Exit(compare_classifiers(folder, output, test or [], seed))


@app.command()
def evaluate(
    data: Annotated[Path, Argument(help="A YOLO data.yaml, or a folder that holds images/ and labels/.")],
    config: Annotated[
        Path | None, Option(help="Score this workflow's chain in place of the default one.")
    ] = None,
    split: Annotated[str, Option(help="The part of data.yaml to score on.")] = "val",
    settings: Settings = None,
    folder: Annotated[Path | None, Option(help="Keep the results and the report here.")] = None,
    workers: Workers = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Score a workflow on labelled images."""
    from mtriage.cli.scoring import score_workflow

    raise typer.Exit(score_workflow(data, split, config, settings or [], folder, workers, as_json))


def main() -> None:
    """The one place where errors become exit statuses. Typer ends with 130 on Ctrl-C."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(50_000)  # Importing and parsing make many objects, and next to no cycles.
    atexit.register(gc.freeze)  # Nor is there any use in collecting on the way out.
    use_utf8()
    try:
        app(prog_name="mtriage", windows_expand_args=False)  # A pattern is for the selector to expand.
    except (SetupError, StoreError, OSError, sqlite3.Error) as error:
        if "--debug" in sys.argv:
            raise
        warn(f"Error: {describe(error)}")
        sys.exit(1 if isinstance(error, StoreError) else 2)
