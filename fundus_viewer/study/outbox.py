"""Edits on the local disk, on their way to a study that may be slow, locked, full or gone."""

import json
import os
import time
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct, field

from fundus_viewer.files import data_folder, written_aside
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.storage import migration, properties
from fundus_viewer.study.storage.database import FORMAT_VERSION
from fundus_viewer.study.storage.encoding import decode, encode, seal, unseal
from fundus_viewer.study.storage.revision_table import add_revisions
from fundus_viewer.study.store import Study

_SETTINGS = b"settings:"


class SettingsChange(Struct, frozen=True):
    values: dict[str, Any]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # so that it is applied once only


Edit = Revision | SettingsChange


class _Letter(NamedTuple):
    """One file in the outbox. It holds the path of its study, then its edits, a line each."""

    file: Path
    address: Path
    lines: list[bytes]


class Outbox:
    def __init__(self, study: Study) -> None:
        self.study = study
        outboxes, study_id = data_folder() / "outbox", study.get("id")
        # Each format has its own folder, since an older version would take our letters for torn ones.
        self._folder = outboxes / f"{study_id}.{FORMAT_VERSION}"
        self._outdated_folder = migration.outdated_outbox(outboxes, study_id)

    def put(self, edits: Sequence[Edit]) -> None:
        """Once this returns, the edits survive the program being killed."""
        lines = [json.dumps(str(self.study.path)).encode(), *map(_line, edits)]
        with written_aside(self._folder / f"{time.time_ns()}-{edits[0].id[:8]}", durable=False) as scratch:
            scratch.write_bytes(b"\n".join(lines))

    def has_letters(self) -> bool:
        """For this very file, rather than for a copy of it."""
        return any(letter.address == self.study.path for letter in self._letters())

    def make_durable(self) -> None:
        """Flush what has to wait to the disk, so that it survives a power cut too."""
        for path in self._waiting():
            with path.open("r+b") as file:
                os.fsync(file.fileno())

    def deliver(self, besides: Sequence[Edit] = ()) -> None:
        """Write what waits into the study.

        Edits for a place where the study is no longer are taken too, since it may have moved. They
        stay in the outbox, since this may also be a copy while the original is merely away.
        """
        letters = self._letters()
        due = [letter for letter in letters if letter.address == self.study.path or not os.path.exists(letter.address)]
        if lines := [line for letter in due for line in letter.lines] + list(map(_line, besides)):
            self._write(lines)
        for letter in due:
            if letter.address == self.study.path:
                letter.file.unlink(missing_ok=True)

    def _write(self, lines: Sequence[bytes]) -> None:
        changes = [_settings_in(line) for line in lines if line.startswith(_SETTINGS)]
        with self.study.writing() as db:
            add_revisions(db, (line for line in lines if not line.startswith(_SETTINGS)))
            for change in changes:
                if not properties.read(db, [note := f"applied {change.id}"]):
                    properties.write(db, change.values | {note: True})
        if changes:
            self.study.keep_spare_settings()

    def _letters(self) -> list[_Letter]:
        return [letter for letter in map(_read, self._waiting()) if letter]

    def _waiting(self) -> list[Path]:
        return [file for folder in (self._outdated_folder, self._folder) for file in sorted(folder.glob("[!.]*"))]


def _line(edit: Edit) -> bytes:
    return seal(edit) if isinstance(edit, Revision) else _SETTINGS + encode(edit)


def _settings_in(line: bytes) -> SettingsChange:
    return decode(line.removeprefix(_SETTINGS), SettingsChange)


def _read(file: Path) -> _Letter | None:
    try:
        address, *lines = file.read_bytes().splitlines()
        lines = [migration.in_current_format(line) for line in lines]
        for line in lines:
            read = _settings_in if line.startswith(_SETTINGS) else unseal
            read(line)
        return _Letter(file, Path(json.loads(address)), lines)
    except FileNotFoundError:  # another process has delivered it
        return None
    except ValueError:  # a power cut tore it; keep it out of the way of the rest
        file.replace(file.with_name(f".{file.name}.torn"))
        return None
