"""Decides whether a run may use its results folder, and records what the folder is made from."""

import json
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from mtriage.archive.outputs import ledger_of
from mtriage.config.workflow import Workflow
from mtriage.engine.intake import identify, selection
from mtriage.engine.jobs import id_of
from mtriage.errors import SetupError
from mtriage.files import read_record, write_record
from mtriage.model.labels import LabelSet
from mtriage.model.layout import PREVIEWS, PRIVATE_FOLDER
from mtriage.plugins.options import canonical, fixed_part
from mtriage.store.cache import Cache
from mtriage.store.captures import captures
from mtriage.store.ledger import REPORT, RESULTS, not_ours
from mtriage.store.moves import relocated
from mtriage.store.originals import Originals
from mtriage.store.rows import Stored
from mtriage.store.upgrades import add_ids

ORIGIN = f"{PRIVATE_FOLDER}/origin.json"
STARTERS = {"attack.png", "defence.png", "withdrawal.png"}
"""What `mtriage init` draws into samples/."""


@dataclass
class Origin:
    """What a folder's results were made from, and where the folder was then."""

    selector: str = ""
    source: str = ""
    folder: str = ""
    chosen_by: str = ""

    @classmethod
    def of(cls, workflow: Workflow) -> "Origin":
        options = dict(workflow.selector.options)
        paths = [str(value) for value in options.values() if isinstance(value, Path)]
        source = str(options.get("source") or "".join(paths[:1]))
        return cls(workflow.selector.name, source, str(workflow.folder), workflow.chosen_by)

    @classmethod
    def stored(cls, cache: Cache) -> "Origin":
        """A folder that has no record yet is known by the config of its last run."""
        if record := read_record(cache.folder / ORIGIN):
            return cls(**record)
        config = cache.config()
        select = config.get("select", {"name": "", "config": {}})
        return cls(select["name"], str(select["config"].get("source") or ""), config.get("folder", ""))

    def is_same_place(self, new: "Origin") -> bool:
        """Also if the source has moved along with the results."""
        if canonical(self.selector) != canonical(new.selector):
            return False
        return new.source in (self.source, str(relocated(self.source, self.folder, Path(new.folder))))


def recover(cache: Cache, origin: Origin) -> None:
    """Fill a cache that was deleted from results.jsonl, so that the run knows what the folder holds."""
    root = relocated(str(fixed_part(Path(origin.source))), origin.folder, cache.place)
    parts: Counter[str] = Counter()
    with (cache.folder / RESULTS).open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError):
                result = json.loads(line)
                name, stem = result["id"], len(id_of(result["source"]))
                file = name[:stem] + name[stem:].partition("#")[0]
                position = f"{parts[file]:07}" if "parent" in result else ""
                parts[file] += 1
                add_ids(result, [])
                cache.keep_result(file, position, Stored(result, root / result["source"]), LabelSet())
                made = [result.get("preview"), *result.get("files", [])]
                cache.published.adopt(
                    cache.run, file, (path for path in made if path and is_inside(Path(path)))
                )


def is_inside(relative: Path) -> bool:
    return not relative.anchor and ".." not in relative.parts


def at_risk(workflow: Workflow, cache: Cache, originals: Originals | None, old: Origin) -> list[str]:
    """The files whose results would go for no other reason than that the run looks elsewhere."""
    new = Origin.of(workflow)
    same_place = old.is_same_place(new)
    if same_place and old.chosen_by in ("", new.chosen_by):
        return []
    captured = {file.source for file in captures(cache.folder)}
    files = {
        name: (path, digests)
        for name, (path, digests) in cache.files_read().items()
        if name not in captured and not (name in STARTERS and path.parent.name in ("samples", ""))
    }
    if not files:
        return []
    names, contents = set(), {original.digest for original in originals or ()}
    for file in selection(workflow):
        names.add(id_of(file.source))
        with suppress(OSError):
            contents.add(identify(file.path, cache)[0])
    missing = [
        name
        for name, (_, digests) in files.items()
        if (contents.isdisjoint(digests) if digests else name not in names)
    ]
    dropped = [name for name in missing if name not in names]
    if same_place:
        return [name for name in dropped if files[name][0].exists()]
    # A source that has moved may also have been worked on, so long as most of it is as it was.
    edited = not dropped and 2 * len(missing) <= len(files)
    moved = 2 * len(missing) < len(files) and not any(files[name][0].exists() for name in dropped)
    return [] if edited or moved else missing


def claim(workflow: Workflow, cache: Cache, originals: Originals | None, replace: bool) -> None:
    """Raises SetupError, with the results as they were, if the run would lose any or another's file."""
    folder, old = workflow.folder, Origin.stored(cache)
    with ledger_of(cache) as ledger:
        for name in (RESULTS, REPORT):
            if not ledger.is_ours(name):
                raise SetupError(f"{not_ours(folder / name)}, or choose another `folder`")
        if ledger.is_new and not (ledger.files or cache.latest_run()) and cache.published.stray_previews():
            raise SetupError(f"{not_ours(folder / PREVIEWS)}, or choose another `folder`")
        if ledger.is_new:
            ledger.save()
    if not cache.latest_run() and (folder / RESULTS).exists():
        recover(cache, old)
    if workflow.config.elements_in:
        return
    if not replace and (lost := sorted(at_risk(workflow, cache, originals, old))):
        made_from = " ".join(filter(None, (old.selector, old.source))) or "another source"
        raise SetupError(
            f"{folder} holds results from {made_from}, and this run would remove those of {len(lost):,} "
            f"of its files, such as {lost[0]}. Name that source to bring them up to date, "
            "or another --folder for this run. To replace them, use `mtriage run --replace`"
        )
    if (new := Origin.of(workflow)) != old:
        write_record(folder / ORIGIN, asdict(new))
