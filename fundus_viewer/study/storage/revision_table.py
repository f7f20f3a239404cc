"""Reading and adding revisions. They are added as sealed bytes, so that what this version does not know stays in."""

import sqlite3
from collections import deque
from collections.abc import Iterable

from msgspec.structs import asdict, replace

from fundus_viewer.study.entries import Entry
from fundus_viewer.study.revisions import Grading, Revision
from fundus_viewer.study.storage import measured
from fundus_viewer.study.storage.encoding import unseal
from fundus_viewer.study.storage.entry_table import add_entries
from fundus_viewer.study.storage.reframing import reframed

IS_HEAD = "NOT EXISTS (SELECT 1 FROM superseded WHERE superseded.id = revisions.id)"
# Of an entry: somebody's marks stand for it, if only as a draft.
IS_DECIDED = f"EXISTS (SELECT 1 FROM revisions WHERE entry = entries.id AND decides AND {IS_HEAD})"


def read_revisions(db: sqlite3.Connection, condition: str = "TRUE", *parameters: object) -> list[Revision]:
    """In the order in which they arrived."""
    query = f"""SELECT sealed, record, (SELECT fingerprint FROM entries WHERE entries.id = entry)
        FROM {measured.joined_to("revisions")} WHERE {condition} ORDER BY revisions.rowid"""
    stored, revisions = deque(db.execute(query, parameters)), []
    while stored:  # each one's bytes make room for the next one's record
        sealed, cached, fingerprint = stored.popleft()
        revision = _with_measurements(unseal(sealed), cached)
        revisions.append(
            revision if revision.picture.fingerprint == fingerprint else reframed(db, revision, fingerprint)
        )
    return revisions


def revision_ids(db: sqlite3.Connection, below: str = "") -> set[str]:
    """Of all, or of the photos in one subfolder. It works on a study of any format."""
    query = "SELECT id FROM revisions WHERE ?1 = '' OR entry IN (SELECT id FROM entries WHERE instr(path, ?1) = 1)"
    return {revision_id for (revision_id,) in db.execute(query, [below])}


def add_revisions(db: sqlite3.Connection, sealed_revisions: Iterable[bytes]) -> int:
    """Add the revisions that are new, in any order, and count them."""
    added = 0
    for sealed in sealed_revisions:
        revision = unseal(sealed)
        if not add_sealed(db, revision.id, revision.entry, revision.decides, sealed):
            continue
        added += 1
        db.executemany("INSERT OR IGNORE INTO superseded (id) VALUES (?)", [(parent,) for parent in revision.parents])
        _cache(db, _with_measurements(revision, None))
        _make_known(db, revision)
    return added


def add_sealed(db: sqlite3.Connection, revision_id: str, entry_id: str, decides: bool, sealed: bytes) -> bool:
    """False for a revision that is there already."""
    query = "INSERT OR IGNORE INTO revisions (id, entry, decides, sealed) VALUES (?, ?, ?, ?)"
    return db.execute(query, [revision_id, entry_id, decides, sealed]).rowcount > 0


def cache_measurements(db: sqlite3.Connection, ids: Iterable[str]) -> None:
    for revision_id in ids:
        for (sealed,) in db.execute("SELECT sealed FROM revisions WHERE id = ?", [revision_id]).fetchall():
            _cache(db, _with_measurements(unseal(sealed), None))


def heads_without_cached_measurements(db: sqlite3.Connection) -> list[str]:
    query = f"SELECT id FROM {measured.joined_to('revisions')} WHERE decides AND measured.owner IS NULL AND {IS_HEAD}"
    return [revision_id for (revision_id,) in db.execute(query)]


def _with_measurements(revision: Revision, cached: bytes | None) -> Revision:
    grading = revision.state
    if not isinstance(grading, Grading) or not (grading.marks or grading.standing):
        return revision
    if not grading.standing and (measurements := measured.recall(cached, measured.MEASUREMENTS)):
        return replace(revision, state=replace(grading, measurements=measurements))
    return replace(revision, state=grading.measured())


def _cache(db: sqlite3.Connection, revision: Revision) -> None:
    if isinstance(revision.state, Grading):
        measured.remember(db, [(revision.id, revision.state.measurements)])


def _make_known(db: sqlite3.Connection, revision: Revision) -> None:
    """A restored backup may not know the entry yet, or not its picture; the next scan finds its file."""
    picture = asdict(revision.picture)
    add_entries(db, [Entry(id=revision.entry, missing=True, **picture)])
    db.execute(
        """UPDATE entries SET fingerprint = :fingerprint, width = :width, height = :height
            WHERE id = :entry AND fingerprint = ''""",
        picture | {"entry": revision.entry},
    )
