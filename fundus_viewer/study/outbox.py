"""Edits on the local disk, on their way to a study that may be slow, locked, full or gone."""

import json
import os
import time
from collections.abc import Sequence
from pathlib import Path

from fundus_viewer.files import data_folder, written_aside
from fundus_viewer.study.records import Revision
from fundus_viewer.study.store import Study


class Outbox:
    """Each file holds the path of its study, then its revisions, a line each."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._folder = data_folder() / "outbox" / study.get("id")

    def put(self, revisions: Sequence[Revision]) -> None:
        """Once this returns, the revisions survive the program being killed."""
        lines = [json.dumps(str(self._study.path)), *(revision.to_text() for revision in revisions)]
        with written_aside(self._folder / f"{time.time_ns()}-{revisions[0].id[:8]}", durable=False) as scratch:
            scratch.write_text("\n".join(lines), "ascii")

    def waiting(self) -> list[Path]:
        return sorted(self._folder.glob("[!.]*"))

    def make_durable(self) -> None:
        """Flush what has to wait to the disk, so that it survives a power cut too."""
        for path in self.waiting():
            with path.open("r+b") as file:
                os.fsync(file.fileno())

    def deliver(self) -> None:
        """Write what waits into the study.

        Edits for a place where the study is no longer are taken too, since it may have moved. They
        stay in the outbox, since this may also be a copy while the original is merely away.
        """
        letters = {path: letter for path in self.waiting() if (letter := _read(path))}
        due = [
            revisions for place, revisions in letters.values() if place == self._study.path or not os.path.exists(place)
        ]
        if due:
            self._study.append(revision for revisions in due for revision in revisions)
        for path, (place, _) in letters.items():
            if place == self._study.path:
                path.unlink(missing_ok=True)


def _read(path: Path) -> tuple[Path, list[Revision]] | None:
    try:
        place, *lines = path.read_text("ascii").splitlines()
        return Path(json.loads(place)), [Revision.from_text(line) for line in lines]
    except FileNotFoundError:  # another process has delivered it
        return None
    except ValueError:  # a power cut tore it; keep it out of the way of the rest
        path.replace(path.with_name(f".{path.name}.torn"))
        return None
