"""What `mtriage bench` does and shows."""

import json
from dataclasses import asdict
from pathlib import Path

from mtriage.cli.console import say, table, warn
from mtriage.errors import SetupError
from mtriage.files import write_lines


def compare_classifiers(folder: Path, output: Path, test_sets: list[str], seed: int) -> int:
    try:
        import sklearn  # noqa: F401

        from mtriage.classifiers.bench import Bench
        from mtriage.classifiers.plots import write_plots
    except ModuleNotFoundError as error:
        raise SetupError("this needs the extra `train`: pip install 'mtriage[train]'") from error
    if output.exists() and any(output.iterdir()):
        raise SetupError(f"{output} is not empty; name a new folder with --output")
    bench = Bench(folder, warn)
    train, test = bench.split(test_sets, seed)
    winner, scores = bench.run(train, test, say)
    winner.save(output / "winner.npz", bench.backbone)
    figures = {kind: asdict(score) for kind, score in scores.items()}
    write_lines(
        output / "scores.json",
        [json.dumps({"classes": bench.names, "winner": winner.kind, "scores": figures})],
    )
    write_plots(output, bench.names, scores)
    table(
        ("Classifier", "Right", "Right and accepted", "Unknown rejected"),
        [
            (
                kind,
                *(
                    "-" if share is None else f"{share:.1%}"
                    for share in (one.accuracy, one.accepted, one.rejected)
                ),
            )
            for kind, one in scores.items()
        ],
        numeric=True,
    )
    say(f"{len(bench.names)} classes; trained on {sum(map(len, train)):,} drawings, tested on {len(test):,}.")
    say(f"The winner is {winner.kind}. Give {output / 'winner.npz'} to `classify` as its `model`.")
    return int(bool(bench.failed))
