"""Plots the bench's accuracies, learning curves and confusion matrices."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from mtriage.classifiers.bench import Score


@rc_context({"text.parse_math": False, "figure.constrained_layout.use": True})
def write_plots(folder: Path, names: list[str], scores: dict[str, Score]) -> None:
    bars, curves = Figure(figsize=(7, 3.5)), Figure(figsize=(7, 4.5))
    axes = bars.subplots()
    axes.bar_label(axes.barh(list(scores), [score.accuracy for score in scores.values()]), fmt=" {:.1%}")
    axes.set(xlabel="Accuracy on the test drawings", xlim=(0, 1.12))
    axes.invert_yaxis()
    bars.savefig(folder / "accuracy.png")

    axes = curves.subplots()
    for kind, score in scores.items():
        axes.plot(list(score.curve), list(score.curve.values()), marker="o", label=kind)
    axes.set(xlabel="Training drawings of each class", ylabel="Accuracy", ylim=(0, 1.02))
    axes.legend()
    curves.savefig(folder / "training-size.png")

    for kind, score in scores.items():
        matrix = Figure(figsize=(min(4 + 0.17 * len(names), 30),) * 2)
        axes = matrix.subplots()
        matrix.colorbar(axes.imshow(score.confusion, cmap="Blues"), shrink=0.6)
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_yticks(range(len(names)), names)
        axes.set(title=kind, xlabel="Predicted", ylabel="True")
        matrix.savefig(folder / f"confusion-{'-'.join(kind.lower().replace(',', '').split())}.png")
