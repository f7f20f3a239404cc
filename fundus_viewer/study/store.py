"""Reading and writing a study."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.measures import measure
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.study.database import StudyDamaged, connect, transaction
from fundus_viewer.study.packing import pack_analysis, unpack_analysis
from fundus_viewer.study.records import Entry, Grading, Revision, Settings

_ENTRY_VALUES = f"entries VALUES ({', '.join('?' * len(Entry._fields))})"
_IS_HEAD = "NOT EXISTS (SELECT 1 FROM superseded WHERE superseded.id = revisions.id)"
_IS_DECIDED = f"EXISTS (SELECT 1 FROM revisions WHERE entry = entries.id AND decides AND {_IS_HEAD})"


@dataclass(frozen=True)
class Study:
    """A study file, the folder that it covers, and the part of that folder which is open."""

    path: Path
    root: Path
    scope: str = ""  # empty, or a relative path that ends in "/"

    @property
    def folder(self) -> Path:
        return self.root / self.scope

    @property
    def models(self) -> Path:
        return self.path.with_suffix(".models")

    @property
    def backups(self) -> Path:
        return self.path.with_suffix(".backups")

    def photo_path(self, entry: Entry) -> Path:
        return self.root / entry.path

    def whole(self) -> "Study":
        return replace(self, scope="")

    def get(self, name: str, default: Any = None) -> Any:
        found = self._query("SELECT value FROM properties WHERE name = ?", name)
        return json.loads(found[0][0]) if found else default

    def set(self, **values: Any) -> None:
        with transaction(self.path) as db:
            db.executemany("REPLACE INTO properties VALUES (?, ?)", [(k, json.dumps(v)) for k, v in values.items()])

    def settings(self) -> Settings:
        stored = dict(self._query("SELECT name, value FROM properties"))
        return Settings(**{f.name: json.loads(stored[f.name]) for f in fields(Settings) if f.name in stored})

    def entries(self, limit: int = -1) -> list[Entry]:
        query = "SELECT * FROM entries WHERE substr(path, 1, ?) = ? LIMIT ?"
        return list(map(Entry._make, self._query(query, len(self.scope), self.scope, limit)))

    def entry(self, entry_id: str) -> Entry | None:
        return next(map(Entry._make, self._query("SELECT * FROM entries WHERE id = ?", entry_id)), None)

    def backlog(self, model: str) -> list[Entry]:
        """Entries that this model has yet to see. What a grader has worked on is analysed once only."""
        query = f"""SELECT * FROM entries WHERE substr(path, 1, ?) = ? AND NOT missing AND tried != ?
            AND (tried = '' OR error = '') AND (model = '' OR NOT {_IS_DECIDED})"""
        return list(map(Entry._make, self._query(query, len(self.scope), self.scope, model)))

    def analysis(self, entry_id: str) -> Analysis | None:
        found = self._query("SELECT body FROM analyses WHERE entry = ?", entry_id)
        return unpack_analysis(found[0][0]) if found else None

    def heads(self, entry_id: str | None = None) -> dict[str, list[Revision]]:
        """By entry, the revisions that nothing has followed."""
        heads = defaultdict(list)
        for revision in self._revisions(_IS_HEAD, entry_id):
            heads[revision.entry].append(revision)
        return dict(heads)

    def revisions(self, entry_id: str | None = None) -> list[Revision]:
        """Every revision, each after its parents."""
        return self._revisions("1", entry_id)

    def revision_count(self) -> int:
        return int(self._query("SELECT count(*) FROM revisions")[0][0])

    def append(self, revisions: Iterable[Revision]) -> None:
        with transaction(self.path) as db:
            insert_revisions(db, revisions)

    def held_out(self) -> dict[str, bool]:
        """For each picture that a retraining run has used: whether it was held out, or learned from."""
        return {picture: bool(held) for picture, held in self._query("SELECT picture, held FROM held_out")}

    def hold_out(self, held: dict[str, bool]) -> None:
        with transaction(self.path) as db:
            db.executemany("INSERT OR IGNORE INTO held_out VALUES (?, ?)", held.items())

    def distrust(self, entry: Entry) -> None:
        """Have the next scan look at the file's content, although its size and date are as before."""
        with transaction(self.path) as db:
            db.execute("UPDATE entries SET size = -1 WHERE path = ? AND NOT missing", [entry.path])

    def store_results(
        self, model: str, results: Iterable[tuple[Entry, Photo | None, Sequence[Analysis], PhotoError | None]]
    ) -> list[Entry]:
        """Store what became of each entry's file, and give the entries as they now stand."""
        changed = []
        with transaction(self.path) as db:
            for asked, photo, analyses, error in results:
                found = db.execute(f"SELECT *, {_IS_DECIDED} FROM entries WHERE path = ? AND NOT missing", [asked.path])
                siblings = {row[2]: (Entry._make(row[:-1]), bool(row[-1])) for row in found}
                if asked.id not in [entry.id for entry, _ in siblings.values()]:
                    continue  # moved or replaced since it was asked for
                if photo is None:
                    tried = "" if error and error.passing else model
                    entries = [entry._replace(error=str(error), tried=tried) for entry, _ in siblings.values()]
                elif any(entry.fingerprint not in ("", photo.fingerprint) for entry, _ in siblings.values()):
                    entries = [entry._replace(size=-1) for entry, _ in siblings.values()]
                else:
                    entries = _store_analyses(db, model, siblings, photo, analyses)
                write_entries(db, entries)
                changed += entries
        return changed

    def _query(self, query: str, *parameters: object) -> list[Any]:
        with connect(self.path) as db:
            return db.execute(query, parameters).fetchall()

    def _revisions(self, condition: str, entry_id: str | None) -> list[Revision]:
        condition, parameters = (f"{condition} AND entry = ?", [entry_id]) if entry_id else (condition, [])
        found = self._query(f"SELECT body, entry FROM revisions WHERE {condition} ORDER BY rowid", *parameters)
        try:
            return [Revision.from_text(body, entry) for body, entry in found]
        except ValueError as error:
            raise StudyDamaged(self.path, error) from error


def identified(entry: Entry, photo: Photo) -> Entry:
    about = photo.metadata
    return entry._replace(
        fingerprint=photo.fingerprint,
        width=photo.width,
        height=photo.height,
        file_patient=about.patient,
        file_eye=about.eye,
        file_visit=about.visit,
        mm_per_pixel=about.mm_per_pixel,
        error="",
    )


def write_entries(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    """Update or add entries. One that would take another's file is left out: a second process got there first."""
    updates = ", ".join(f"{name} = ?{number}" for number, name in enumerate(Entry._fields, 1))
    for entry in entries:
        if not db.execute(f"UPDATE OR IGNORE entries SET {updates} WHERE id = ?1", entry).rowcount:
            add_entries(db, [entry])


def add_entries(db: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    db.executemany(f"INSERT OR IGNORE INTO {_ENTRY_VALUES}", entries)


def remove_if_untouched(db: sqlite3.Connection, entry_id: str) -> None:
    if not db.execute("SELECT 1 FROM revisions WHERE entry = ?", [entry_id]).fetchone():
        db.execute("DELETE FROM entries WHERE id = ?", [entry_id])
        db.execute("DELETE FROM analyses WHERE entry = ?", [entry_id])


def insert_revisions(db: sqlite3.Connection, revisions: Iterable[Revision]) -> int:
    """Add the revisions that are new, in any order, and count them."""
    added = 0
    for revision in revisions:
        decides = isinstance(revision.state, Grading) and revision.state.status != ""
        values = revision.id, revision.entry, decides, revision.to_text()
        if not db.execute("INSERT OR IGNORE INTO revisions VALUES (?, ?, ?, ?)", values).rowcount:
            continue
        added += 1
        db.executemany("INSERT OR IGNORE INTO superseded VALUES (?)", [(parent,) for parent in revision.parents])
        # A restored backup may not know the entry yet; the next scan finds its file.
        add_entries(db, [Entry(revision.entry, missing=True, **revision.picture._asdict())])
        db.execute(
            "UPDATE entries SET fingerprint = ?, width = ?, height = ? WHERE id = ? AND fingerprint = ''",
            [*revision.picture[2:], revision.entry],
        )
    return added


def _is_drawn_in(db: sqlite3.Connection, entry: Entry, region: Box) -> bool:
    bodies = db.execute(f"SELECT body FROM revisions WHERE entry = ? AND decides AND {_IS_HEAD}", [entry.id])
    drawn = (Revision.from_text(body).grading.outlines for (body,) in bodies)
    return any(outlines and region.contains(outlines.disc.centre) for outlines in drawn)


def _store_analyses(
    db: sqlite3.Connection,
    model: str,
    siblings: dict[int, tuple[Entry, bool]],
    photo: Photo,
    analyses: Sequence[Analysis],
) -> list[Entry]:
    first = siblings[min(siblings)][0]
    if len(analyses) == 2 and not first.model and _is_drawn_in(db, first, analyses[1].region):
        analyses = analyses[::-1]  # the eye that a grader has outlined already keeps its entry
    settled = {part for part, (entry, decided) in siblings.items() if decided and entry.model}
    if settled and len(analyses) != len(siblings):
        settled = set(siblings)  # a model that splits the photo differently must not renumber graded eyes
    entries = [entry._replace(tried=model, error="") for part, (entry, _) in siblings.items() if part in settled]
    for part, analysis in enumerate(analyses if len(settled) < len(siblings) else ()):
        if part in settled:
            continue
        entry = siblings[part][0] if part in siblings else first._replace(id=f"{first.id}-{part + 1}", part=part)
        entry = identified(entry, photo)._replace(
            tried=model,
            model=model,
            reason=analysis.reason,
            stretch=analysis.stretch,
            tilt_probability=analysis.tilt_probability,
            pixel_eye=analysis.eye,
            doubt=analysis.doubt,
            remarks="; ".join(analysis.remarks),
            shape=json.dumps(measure(analysis.outlines, analysis.stretch)) if analysis.outlines else "",
        )
        # One laterality in the metadata cannot be true of two eyes.
        entries.append(entry._replace(file_eye=None) if len(analyses) > 1 else entry)
        db.execute("REPLACE INTO analyses VALUES (?, ?)", [entry.id, pack_analysis(analysis)])
    for part, (entry, _) in siblings.items():
        if part >= len(analyses) and part not in settled:
            db.execute("UPDATE entries SET tried = ? WHERE id = ?", [model, entry.id])
            remove_if_untouched(db, entry.id)
    return entries
