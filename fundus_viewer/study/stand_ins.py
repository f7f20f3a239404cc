"""Reading a study of an earlier format without changing it, through a migrated copy."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fundus_viewer.files import data_folder, written_aside
from fundus_viewer.study.storage import migration
from fundus_viewer.study.storage.database import copy_database
from fundus_viewer.study.store import Study


@contextmanager
def readable(study: Study) -> Iterator[Study]:
    """Somebody else's study, such as a copy to merge, for as long as the block lasts."""
    if not migration.is_outdated(study.path):
        yield study
        return
    with tempfile.TemporaryDirectory() as folder:
        yield _with_stand_in(study, Path(folder, study.path.name))


def with_lasting_stand_in(study: Study) -> Study:
    """A read-only study file that the window and its child processes all have to read."""
    return _with_stand_in(study, data_folder() / "stand-ins" / f"{place_key(study.path)}.sqlite")


def place_key(path: Path) -> str:
    """Names a place in a file name or a property, without giving the path away."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def _with_stand_in(study: Study, stand_in: Path) -> Study:
    with written_aside(stand_in, durable=False) as scratch:
        copy_database(study.path, scratch)
        migration.migrate(scratch)
        Study(scratch, study.root).cache_measurements()
    return replace(study, stand_in=stand_in)
