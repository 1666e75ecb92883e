"""Takes one file through a chain that is already loaded, outside any run."""

from contextlib import closing

from mtriage.engine.chain import Chain
from mtriage.engine.intake import job_for
from mtriage.engine.scheduler import Scheduler
from mtriage.engine.tasks import Executor
from mtriage.model.results import Result
from mtriage.plugins.element import Sampling, SourceFile
from mtriage.store.cache import Cache


def results_of_file(
    name: str, file: SourceFile, chain: Chain, executor: Executor, cache: Cache, sampling: Sampling
) -> tuple[list[Result], list[str]]:
    """The results of the file's elements, and notes for the user. It stores them, and closes the cache."""
    with closing(cache):
        cache.run = cache.latest_run()
        job = job_for(name, file, chain.route(0), sampling, cache)
        cache.commit()
        scheduler = Scheduler(chain, cache, executor, since=0)
        scheduler.run([job], lambda tally: None)
        return cache.results_of(name), scheduler.tally.notes
