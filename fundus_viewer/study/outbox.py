"""Edits on the local disk, on their way to a study that may be slow, locked, full or gone."""

import hashlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

from fundus_viewer.files import data_folder, written_aside
from fundus_viewer.study.records import Revision
from fundus_viewer.study.store import Study


class Outbox:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._folder = data_folder() / "outbox" / study.get("id")
        self._place = hashlib.sha256(os.fsencode(study.path)).hexdigest()[:12]

    def put(self, revisions: Sequence[Revision]) -> None:
        """Once this returns, the revisions survive the program being killed."""
        name = f"{time.time_ns()}-{revisions[0].id[:8]}.{self._place}"
        with written_aside(self._folder / name, durable=False) as scratch:
            scratch.write_text("\n".join(revision.to_text() for revision in revisions), "ascii")

    def waiting(self) -> list[Path]:
        return sorted(self._folder.glob("[!.]*"))

    def make_durable(self) -> None:
        """Flush what has to wait to the disk, so that it survives a power cut too."""
        for path in self.waiting():
            with path.open("r+b") as file:
                os.fsync(file.fileno())

    def deliver(self) -> None:
        """Write what waits into the study.

        Edits made while the study lay elsewhere are taken too, since it may have moved. They stay
        in the outbox, since this may also be a copy while the original is merely away.
        """
        paths = self.waiting()
        if revisions := [revision for path in paths for revision in _read(path)]:
            self._study.append(revisions)
        for path in paths:
            if path.suffix == f".{self._place}":
                path.unlink(missing_ok=True)


def _read(path: Path) -> list[Revision]:
    try:
        return [Revision.from_text(line) for line in path.read_text("ascii").splitlines()]
    except FileNotFoundError:  # another process has delivered it
        return []
    except ValueError:  # a power cut tore it; keep it out of the way of the rest
        path.replace(path.with_name(f".{path.name}.torn"))
        return []
