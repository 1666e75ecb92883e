"""What `mtriage run` shows."""

import time
from contextlib import closing

from mtriage.cli.console import progress, say, warn
from mtriage.config.workflow import Workflow
from mtriage.engine.changes import CHANGES
from mtriage.engine.intake import selection
from mtriage.engine.run import Run, Settings
from mtriage.engine.scheduler import ENDINGS, MOST_LISTED, Tally

MOST_NOTES = 10


def show_notes(notes: list[str]) -> None:
    for note in notes[:MOST_NOTES]:
        warn(f"Note: {note}")
    if len(notes) > MOST_NOTES:
        warn(f"... and {len(notes) - MOST_NOTES:,} more")


def counts(tally: Tally) -> str:
    return ", ".join(f"{tally.counts[ending]:,} {ending}" for ending in ENDINGS)


def reasons(tally: Tally) -> list[str]:
    lines = []
    for ending, listed in tally.reasons.items():
        lines += [f"{ending.capitalize()}: {element}: {reason}" for element, reason in sorted(listed)]
        if more := tally.counts[ending] - len(listed):
            lines.append(f"... and {more:,} more {ending}, listed in the report")
    return lines + tally.problems


def changes(tally: Tally) -> list[str]:
    lines = []
    for heading, names in tally.changes.listed():
        more = len(names) - MOST_LISTED
        rest = f", and {more:,} more, listed in {CHANGES}" if more > 0 else ""
        lines.append(f"{heading} ({len(names):,}): {', '.join(names[:MOST_LISTED])}{rest}")
    return lines


def rehearse(workflow: Workflow) -> None:
    show_notes(workflow.notes)
    count = 0
    workflow.selector.rehearsing = True
    with closing(workflow):
        for file in selection(workflow):
            say(file.source)
            count += 1
    chain = " > ".join(plugin.name for plugin in (workflow.selector, *workflow.analysers))
    say(f"{count:,} files would go through {chain} into {workflow.folder}. Nothing was written.")


def run_once(workflow: Workflow, settings: Settings) -> Tally:
    show_notes(workflow.notes)
    try:
        with Run(workflow, settings).opened() as run, progress(None) as advance:
            tally = run.once(
                lambda tally: advance(
                    tally.counts.total(), run.intake.total and run.intake.total + tally.extra
                )
            )
    except KeyboardInterrupt:
        warn("Stopped. What was finished is stored: run again to go on.")
        raise
    assert tally
    tally.selector_notes = run.notes
    show_notes(tally.notes)
    return tally


def run_and_report(workflow: Workflow, settings: Settings) -> int:
    began = time.monotonic()
    tally = run_once(workflow, settings)
    say(*reasons(tally), *changes(tally), f"{counts(tally)} in {time.monotonic() - began:.1f} s")
    show_notes(tally.selector_notes)
    say(f"Report: {workflow.folder / 'report.html'}")
    return int(bool(tally.counts["failed"] or tally.problems))


def watch(workflow: Workflow, settings: Settings) -> None:
    show_notes(workflow.notes)
    workflow.selector.watching = True
    said: list[str] = []
    with Run(workflow, settings).opened() as run:
        say(f"Watching. Ctrl-C stops. Report: {workflow.folder / 'report.html'}")
        for tally, notes in run.watch():
            if tally:
                show_notes(tally.notes)
                say(*reasons(tally), *changes(tally), f"{time.strftime('%F %T')} {counts(tally)}")
            show_notes([note for note in notes if note not in said])
            said = notes
