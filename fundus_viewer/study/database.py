"""The SQLite file: its schema, its format version, and transactions that fail in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from fundus_viewer.errors import FundusError

FORMAT_VERSION = 1
APPLICATION_ID = 0x46756E56  # "FunV"
BUSY_SECONDS = 30

_SCHEMA = (
    "CREATE TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE entries (
        id TEXT PRIMARY KEY, path TEXT NOT NULL, part INTEGER NOT NULL, size INTEGER, mtime_ns INTEGER,
        missing INTEGER NOT NULL, fingerprint TEXT, width INTEGER, height INTEGER,
        file_patient TEXT, file_eye TEXT, file_visit TEXT, mm_per_pixel REAL,
        error TEXT, tried TEXT, model TEXT, reason TEXT, stretch REAL,
        tilt_probability REAL, pixel_eye TEXT, doubt REAL, remarks TEXT, shape TEXT)""",
    "CREATE UNIQUE INDEX entries_by_path ON entries (path, part) WHERE NOT missing",
    "CREATE TABLE analyses (entry TEXT PRIMARY KEY, body TEXT NOT NULL)",
    "CREATE TABLE revisions (id TEXT PRIMARY KEY, entry TEXT NOT NULL, decides INTEGER NOT NULL, body TEXT NOT NULL)",
    "CREATE INDEX revisions_by_entry ON revisions (entry, decides, id)",
    "CREATE TABLE superseded (id TEXT PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE held_out (picture TEXT PRIMARY KEY, held INTEGER NOT NULL)",
    *(
        f"CREATE TRIGGER no_{verb} BEFORE {verb} ON revisions BEGIN SELECT RAISE(ABORT, "
        "'revisions are append-only'); END"
        for verb in ("update", "delete")
    ),
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class StudyUnavailable(FundusError):
    """The disk is full, the folder is gone or the file is locked: worth trying again."""


class StudyDamaged(FundusError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"The study {path} is damaged ({cause}) and was left as it is. "
            "“fundus-viewer restore FOLDER” brings back the last backup, with every newer revision that can be read."
        )


@contextmanager
def connect(path: Path, mode: str = "rw") -> Iterator[sqlite3.Connection]:
    """A connection per operation: it works from any thread, and after a share has been away."""
    location = quote(path.as_posix().encode(errors="surrogateescape"), safe="/:")
    uri = f"file://{'' if location.startswith('/') else '/'}{location}?mode={mode}"
    try:
        with closing(sqlite3.connect(uri, uri=True, timeout=BUSY_SECONDS, isolation_level=None)) as db:
            yield db
    except sqlite3.OperationalError as error:
        raise StudyUnavailable(f"Cannot use the study {path}: {error}.") from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise  # a broken constraint or query is our mistake, not damage
        raise StudyDamaged(path, error) from error


@contextmanager
def transaction(path: Path, mode: str = "rw") -> Iterator[sqlite3.Connection]:
    """All or nothing. Taking the write lock at once lets SQLite wait for other writers instead of failing."""
    with connect(path, mode) as db:
        if mode == "rwc":
            db.execute("PRAGMA page_size = 16384")  # a revision fits one page, so it can be salvaged whole
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT")


def create_schema(db: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        db.execute(statement)


def check(path: Path, thoroughly: bool) -> None:
    """Refuse a file that is foreign, newer or damaged, before anything is written to it."""
    with connect(path) as db:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise StudyDamaged(path, "it is empty, or is no Fundus Viewer study")
        if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
            raise FundusError(f"The study {path} was saved by a newer Fundus Viewer. Update the program to open it.")
        if thoroughly and (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise StudyDamaged(path, verdict.splitlines()[-1])
