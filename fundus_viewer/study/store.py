"""Reading and writing a study."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.photos.photo import Photo
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.study.entries import UNCHECKED, Entry
from fundus_viewer.study.perspective import SEES_ALL, Perspective, Viewer
from fundus_viewer.study.revisions import Revision
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.storage import entry_table, properties, revision_table
from fundus_viewer.study.storage.database import AMONG, StudyUnavailable, connect, single_value, transaction
from fundus_viewer.study.storage.encoding import Garbled, decode, encode, seal
from fundus_viewer.study.storage.revision_table import IS_DECIDED, IS_HEAD

MEASURED_AT_A_TIME = 500  # other writers wait for no longer than that takes


class StandIn(NamedTuple):
    """A migrated copy, read in place of a study of an earlier format that must not or cannot change."""

    path: Path
    why: str


@dataclass(frozen=True)
class Study:
    """A study file, the folder that it covers, and the part of that folder which is open."""

    path: Path
    root: Path
    scope: str = ""  # empty, or a relative path that ends in "/"
    stand_in: StandIn | None = None
    nested: tuple[str, ...] = ()  # the subfolders that have studies of their own, given as the scope is
    home: str = ""  # where a folder further up is open: the root as seen from there

    @property
    def folder(self) -> Path:
        return self.root / self.scope

    @property
    def nested_in_folder(self) -> list[str]:
        """Those in the open folder, as seen from there."""
        return [subfolder.removeprefix(self.scope) for subfolder in self.nested if subfolder.startswith(self.scope)]

    @property
    def models(self) -> Path:
        return self.path.with_suffix(".models")

    @property
    def backups(self) -> Path:
        return self.path.with_suffix(".backups")

    @property
    def spare_settings(self) -> Path:
        return self.path.with_suffix(".settings.json")

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return connect(self.stand_in.path if self.stand_in else self.path)

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        if self.stand_in:
            raise StudyUnavailable(
                f"The study {self.path} is of an earlier version, and can only be read until it is migrated. "
                f"{self.stand_in.why}"
            )
        return transaction(self.path)

    def photo_path(self, entry: Entry) -> Path:
        return self.root / entry.path

    def read_photo(self, entry: Entry, min_side: int | None = ANALYSIS_SIDE) -> Photo:
        """Raises PhotoReplaced if the file no longer holds the entry's picture."""
        return read_photo(self.photo_path(entry), min_side, entry.fingerprint)

    def get(self, name: str, default: Any = None) -> Any:
        with self.reading() as db:
            value = single_value(db, "SELECT value FROM properties WHERE name = ?", name)
        return json.loads(value) if isinstance(value, str) else default

    def record[Record](self, name: str, kind: type[Record], default: Record) -> Record:
        """A property of a stated type."""
        with self.reading() as db:
            value = single_value(db, "SELECT value FROM properties WHERE name = ?", name)
            return decode(value, kind) if isinstance(value, str) else default

    def set(self, **values: Any) -> None:
        with self.writing() as db:
            has_settings = properties.write(db, values)
        if has_settings:
            self.keep_spare_settings()

    def keep_spare_settings(self) -> None:
        """Backups are made too seldom for these: a study that comes back unmasked does harm."""
        with self.reading() as db:
            spare = encode(properties.read_settings(db))
        with suppress(FundusError), written_aside(self.spare_settings) as scratch:
            scratch.write_bytes(spare)

    def read_spare_settings(self) -> properties.CountedSettings | None:
        """None where there are none of this study's."""
        with suppress(OSError, Garbled):
            spare = decode(self.spare_settings.read_bytes(), properties.CountedSettings)
            return spare if spare.study == self.get("id") else None
        return None

    def all_properties(self) -> dict[str, Any]:
        with self.reading() as db:
            return properties.read(db)

    def settings(self) -> Settings:
        with self.reading() as db:
            return msgspec.convert(properties.read(db, [field.name for field in fields(Settings)]), Settings)

    def perspective(self, viewer: Viewer = SEES_ALL) -> Perspective:
        """Without a style; `Teaching` gives that."""
        return Perspective(self.settings(), self.scope, viewer)

    def entries(self, limit: int = -1) -> list[Entry]:
        return self._entries("instr(path, ?) = 1", self.scope, limit=limit)

    def graded_entries(self) -> list[Entry]:
        """Whose marks somebody has ever touched, also outside the open folder."""
        return self._entries("id IN (SELECT entry FROM revisions WHERE decides)")

    def graded_but_unanalysed(self, limit: int) -> list[Entry]:
        return self._entries("model = '' AND id IN (SELECT entry FROM revisions WHERE decides)", limit=limit)

    def entry(self, entry_id: str) -> Entry | None:
        return next(iter(self._entries("id = ?", entry_id)), None)

    def backlog(self, model: str) -> list[Entry]:
        """Entries that this model has yet to see. What a grader has worked on is analysed once only."""
        condition = f"""instr(path, ?1) = 1 AND NOT missing AND tried != ?2
            AND (tried = '' OR error = '') AND (model = '' OR NOT {IS_DECIDED})"""
        return self._entries(condition, self.scope, model)

    def distrust(self, entry: Entry) -> None:
        """Have the next scan look at the file's content, although its size and date are as before."""
        with self.writing() as db:
            db.execute("UPDATE entries SET size = ? WHERE path = ? AND NOT missing", [UNCHECKED, entry.path])

    def analysis(self, entry_id: str) -> Analysis | None:
        with self.reading() as db:
            return entry_table.read_analysis(db, entry_id)

    def heads(self, entry_ids: list[str] | None = None) -> dict[str, list[Revision]]:
        """The revisions that nothing has followed, by their entry's key: of these ids, or of all."""
        with self.reading() as db:
            if entry_ids is None:
                revisions = revision_table.read_revisions(db, IS_HEAD)
            else:
                revisions = revision_table.read_revisions(db, f"entry {AMONG} AND {IS_HEAD}", json.dumps(entry_ids))
        heads = defaultdict(list)
        for revision in revisions:
            heads[self.home + revision.entry].append(revision)
        return dict(heads)

    def heads_of(self, entry_id: str) -> list[Revision]:
        return self.heads([entry_id]).get(self.home + entry_id, [])

    def revisions(self, entry_id: str | None = None) -> list[Revision]:
        """Every revision, or every one of an entry, each after its parents."""
        with self.reading() as db:
            if entry_id:
                return revision_table.read_revisions(db, "entry = ?", entry_id)
            return revision_table.read_revisions(db)

    def revision_count(self) -> int:
        with self.reading() as db:
            return db.execute("SELECT count(*) FROM revisions").fetchone()[0]

    def revision_ids(self, below: str = "") -> frozenset[str]:
        with self.reading() as db:
            return frozenset(revision_table.revision_ids(db, below))

    def fingerprints(self) -> frozenset[str]:
        with self.reading() as db:
            return frozenset(each for (each,) in db.execute("SELECT fingerprint FROM entries WHERE fingerprint != ''"))

    def append(self, revisions: Iterable[Revision]) -> None:
        with self.writing() as db:
            revision_table.add_revisions(db, map(seal, revisions))

    def held_out(self) -> dict[str, bool]:
        """For each picture that a retraining run of release 0.3.0 used: whether it was held out, or learned from."""
        with self.reading() as db:
            return {picture: bool(held) for picture, held in db.execute("SELECT picture, held FROM held_out")}

    def known_masks(self) -> dict[str, bool]:
        """By the digest of its pixels, each mask that has left or entered the study: whether it was exported."""
        with self.reading() as db:
            return {digest: bool(ours) for digest, ours in db.execute("SELECT digest, is_ours FROM known_masks")}

    def cache_measurements(self) -> None:
        """Store what each read would else work out anew, as after a migration or a change of definition."""
        for find_missing, cache in (
            (entry_table.without_cached_summary, entry_table.cache_summaries),
            (revision_table.heads_without_cached_measurements, revision_table.cache_measurements),
        ):
            with self.reading() as db:
                missing = find_missing(db)
            for start in range(0, len(missing), MEASURED_AT_A_TIME):
                with self.writing() as db:
                    cache(db, missing[start : start + MEASURED_AT_A_TIME])

    def _entries(self, condition: str, *parameters: object, limit: int = -1) -> list[Entry]:
        with self.reading() as db:
            entries = entry_table.read_entries(db, condition, *parameters, limit=limit, home=self.home)
        return [entry for entry in entries if not entry.path.startswith(self.nested)] if self.nested else entries


def write_known_masks(db: sqlite3.Connection, masks: Mapping[str, bool]) -> None:
    db.executemany("INSERT OR IGNORE INTO known_masks (digest, is_ours) VALUES (?, ?)", masks.items())


def write_held_out(db: sqlite3.Connection, held: Mapping[str, bool]) -> None:
    """A picture stays on the side where it was first put."""
    db.executemany("INSERT OR IGNORE INTO held_out (picture, held) VALUES (?, ?)", held.items())
