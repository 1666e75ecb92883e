"""The model card that training leaves in a pack."""

from collections.abc import Iterator

from mtriage.evaluation.metrics import Scores
from mtriage.training.recipe import Recipe


def model_card(recipe: Recipe, seen: dict[str, tuple[int, float]], scores: Scores) -> Iterator[str]:
    """`seen` has each stage's examples and seconds."""
    data = ["scenes generated from the catalogue"]
    data += [f"labelled overlays, less one in {recipe.hold_out_every}"] * bool(recipe.overlays)
    data += ["photos of drawn symbols"] * bool(recipe.drawn)
    start = recipe.start if isinstance(recipe.start, str) else f"the pack {recipe.start.name}"
    yield from (f"# Model card: {recipe.output.name}", "", f"Trained on {'; '.join(data)}. Start: {start}.")
    yield from ("", recipe.credit.strip()) if recipe.credit else ()
    yield from ("", "| Stage | Examples | Minutes |", "|---|---|---|")
    yield from (
        f"| {name} | {examples:,} | {seconds / 60:.0f} |" for name, (examples, seconds) in seen.items()
    )
    sheets = "the overlays that were held out" if recipe.overlays else "generated sheets"
    yield from (
        "",
        f"The final score was fitted on {sheets}. These figures are for the same sheets, at IoU 0.5.",
    )
    yield "For fair ones, run `mtriage evaluate` on real overlays that training has not seen."
    yield from ("", "| Class | True | Found | Right | F1 |", "|---|---|---|---|---|")
    for label, row in (*scores.classes.items(), ("all", scores.overall)):
        yield f"| {label} | {row.true} | {row.found} | {row.right} | {row.f1:.2f} |"
