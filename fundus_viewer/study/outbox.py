"""Edits on the local disk, on their way to a study that may be slow, locked, full or gone."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fundus_viewer.files import data_folder, written_aside
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.storage import migration
from fundus_viewer.study.storage.database import FORMAT_VERSION
from fundus_viewer.study.storage.encoding import seal, unseal
from fundus_viewer.study.storage.revision_table import add_revisions
from fundus_viewer.study.store import Study


class _Letter(NamedTuple):
    """One file in the outbox. It holds the path of its study, then its revisions, a line each."""

    file: Path
    address: Path
    revisions: list[bytes]


class Outbox:
    def __init__(self, study: Study) -> None:
        self._study = study
        outboxes, study_id = data_folder() / "outbox", study.get("id")
        # Each format has its own folder, since an older version would take our letters for torn ones.
        self._folder = outboxes / f"{study_id}.{FORMAT_VERSION}"
        self._outdated_folder = migration.outdated_outbox(outboxes, study_id)

    def put(self, revisions: Sequence[Revision]) -> None:
        """Once this returns, the revisions survive the program being killed."""
        lines = [json.dumps(str(self._study.path)).encode(), *map(seal, revisions)]
        with written_aside(self._folder / f"{time.time_ns()}-{revisions[0].id[:8]}", durable=False) as scratch:
            scratch.write_bytes(b"\n".join(lines))

    def has_letters(self) -> bool:
        """For this very file, rather than for a copy of it."""
        return any(letter.address == self._study.path for letter in self._letters())

    def make_durable(self) -> None:
        """Flush what has to wait to the disk, so that it survives a power cut too."""
        for path in self._waiting():
            with path.open("r+b") as file:
                os.fsync(file.fileno())

    def deliver(self) -> None:
        """Write what waits into the study.

        Edits for a place where the study is no longer are taken too, since it may have moved. They
        stay in the outbox, since this may also be a copy while the original is merely away.
        """
        letters = self._letters()
        due = [letter for letter in letters if letter.address == self._study.path or not os.path.exists(letter.address)]
        if due:
            with self._study.writing() as db:
                add_revisions(db, (sealed for letter in due for sealed in letter.revisions))
        for letter in due:
            if letter.address == self._study.path:
                letter.file.unlink(missing_ok=True)

    def _letters(self) -> list[_Letter]:
        return [letter for letter in map(_read, self._waiting()) if letter]

    def _waiting(self) -> list[Path]:
        return [file for folder in (self._outdated_folder, self._folder) for file in sorted(folder.glob("[!.]*"))]


def _read(file: Path) -> _Letter | None:
    try:
        address, *lines = file.read_bytes().splitlines()
        revisions = [migration.in_current_format(line) for line in lines]
        for sealed in revisions:
            unseal(sealed)
        return _Letter(file, Path(json.loads(address)), revisions)
    except FileNotFoundError:  # another process has delivered it
        return None
    except ValueError:  # a power cut tore it; keep it out of the way of the rest
        file.replace(file.with_name(f".{file.name}.torn"))
        return None
