"""Reading a study of an earlier format without changing it, through a migrated copy."""

import atexit
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fundus_viewer.study.storage import migration
from fundus_viewer.study.storage.database import copy_database
from fundus_viewer.study.store import StandIn, Study


@contextmanager
def readable(study: Study) -> Iterator[Study]:
    """Somebody else's study, such as a copy to merge, for as long as the block lasts."""
    if not migration.is_outdated(study.path):
        yield study
        return
    with tempfile.TemporaryDirectory() as folder:
        yield _with_stand_in(study, Path(folder), "Open its own folder to do that.")


def readable_until_exit(study: Study, why: str) -> Study:
    """The study that is being opened, when it cannot be migrated for this reason."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    return _with_stand_in(study, Path(folder.name), why)


def _with_stand_in(study: Study, folder: Path, why: str) -> Study:
    copy = folder / study.path.name
    copy_database(study.path, copy)
    migration.migrate(copy)
    Study(copy, study.root).cache_measurements()
    return replace(study, stand_in=StandIn(copy, why))
