"""Analysing many files on all the cores there are."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2

from fundus_viewer.photos.miniatures import Miniature
from fundus_viewer.photos.outcome import Outcome
from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.vision.device import single_threaded_workers, usable_cores
from fundus_viewer.vision.pipeline.analyzer import Analyzer

log = logging.getLogger(__name__)

BATCH = 8
BATCH_BYTES = 100 * 2**20  # large photos make smaller batches
MAX_WORKERS = 12  # beyond this, threads only queue for the interpreter


class _Job[Item](NamedTuple):
    item: Item
    photo: Photo


def analyse_files[Item](
    analyzer: Analyzer, items: Iterator[Item], path_of: Callable[[Item], Path]
) -> Iterator[list[tuple[Item, Outcome]]]:
    """Yield batches as they finish. Items are drawn as late as possible, so the caller may reorder them.

    Each thread takes a batch all the way, so one's decoding overlaps another's networks. That scales
    better than threads inside each small convolution.
    """
    workers = min(usable_cores(), MAX_WORKERS)
    running: set[Future[list[tuple[Item, Outcome]]]] = set()
    size = 1  # the first results come at once
    with single_threaded_workers(workers) as pool:
        while True:
            while len(running) <= workers and (batch := list(islice(items, size))):
                running.add(pool.submit(_analyse_batch, analyzer, batch, path_of))
                size = min(2 * size, BATCH if analyzer.device.is_cpu else 2 * BATCH)
            if not running:
                return
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            yield [outcome for future in finished for outcome in future.result()]


def _analyse_batch[Item](
    analyzer: Analyzer, items: Sequence[Item], path_of: Callable[[Item], Path]
) -> list[tuple[Item, Outcome]]:
    outcomes: list[tuple[Item, Outcome]] = []
    jobs: list[_Job[Item]] = []
    for item in items:
        try:
            jobs.append(_Job(item, read_photo(path_of(item), ANALYSIS_SIDE)))
        except PhotoError as error:
            outcomes.append((item, Outcome(error=error)))
        if sum(job.photo.pixels.nbytes for job in jobs) > BATCH_BYTES:
            outcomes += _analyse(analyzer, jobs)
            jobs = []
    return outcomes + _analyse(analyzer, jobs)


def _analyse[Item](analyzer: Analyzer, jobs: list[_Job[Item]]) -> list[tuple[Item, Outcome]]:
    try:
        results = analyzer.analyse([job.photo for job in jobs])
    except (ValueError, ArithmeticError, IndexError, cv2.error, PhotoError) as error:
        if len(jobs) > 1:  # one odd picture must not take its batch with it
            return [outcome for job in jobs for outcome in _analyse(analyzer, [job])]
        log.debug("Analysis failed", exc_info=True)
        return [(jobs[0].item, Outcome(error=PhotoError(f"the analysis broke down ({error})", transient=True)))]
    return [
        (item, Outcome(photo=photo.without_pixels(), miniature=Miniature.of(photo), analyses=analyses))
        for (item, photo), analyses in zip(jobs, results, strict=True)
    ]
