"""The SQLite file: its schema, its format version, and transactions that fail in plain words."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from fundus_viewer.errors import FundusError, NeedsRestore
from fundus_viewer.study.storage.encoding import Garbled

FORMAT_VERSION = 2
APPLICATION_ID = 0x46756E56  # "FunV"
BUSY_SECONDS = 30
AMONG = "IN (SELECT value FROM json_each(?))"  # takes any number of values, as one JSON list

Mode = Literal["rw", "rwc"]  # SQLite's: read and write, or create too

# Columns hold what queries need. All else is in a record, which can gain fields without a new format.
_SCHEMA = (
    "TABLE properties (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """TABLE entries (
        id TEXT PRIMARY KEY, path TEXT NOT NULL, part INTEGER NOT NULL,
        size INTEGER NOT NULL, mtime_ns INTEGER NOT NULL, missing INTEGER NOT NULL,
        fingerprint TEXT NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL, metadata TEXT NOT NULL,
        error TEXT NOT NULL, tried TEXT NOT NULL, model TEXT NOT NULL)""",
    "UNIQUE INDEX entries_by_path ON entries (path, part) WHERE NOT missing",
    "TABLE analyses (entry TEXT PRIMARY KEY, record BLOB NOT NULL)",
    "TABLE revisions (id TEXT PRIMARY KEY, entry TEXT NOT NULL, decides INTEGER NOT NULL, sealed BLOB NOT NULL)",
    "INDEX revisions_by_entry ON revisions (entry, decides, id)",
    "TRIGGER no_update BEFORE UPDATE ON revisions BEGIN SELECT RAISE(ABORT, 'revisions are append-only'); END",
    "TRIGGER no_delete BEFORE DELETE ON revisions BEGIN SELECT RAISE(ABORT, 'revisions are append-only'); END",
    "TABLE superseded (id TEXT PRIMARY KEY) WITHOUT ROWID",
    "TABLE held_out (picture TEXT PRIMARY KEY, held INTEGER NOT NULL)",
    """TABLE miniatures (
        fingerprint TEXT PRIMARY KEY, width INTEGER NOT NULL, height INTEGER NOT NULL, cells BLOB NOT NULL)""",
    "TABLE issuers (patient TEXT PRIMARY KEY, issuer TEXT NOT NULL) WITHOUT ROWID",
    "TABLE known_masks (digest TEXT PRIMARY KEY, is_ours INTEGER NOT NULL) WITHOUT ROWID",
    "TABLE measured (owner TEXT PRIMARY KEY, definition INTEGER NOT NULL, record BLOB NOT NULL)",
)


class StudyUnavailable(FundusError):
    """The disk is full, the folder is gone or the file is locked: worth trying again."""


class StudyDamaged(NeedsRestore):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"The study {path} is damaged ({cause}) and was left as it is. "
            "“fundus-viewer restore FOLDER” brings back the last backup, with every newer revision that can be read."
        )


@contextmanager
def connect(path: Path, mode: Mode = "rw") -> Iterator[sqlite3.Connection]:
    """A connection per operation: it works from any thread, and after a share has been away."""
    location = quote(path.as_posix().encode(errors="surrogateescape"), safe="/:")
    if not location.startswith("/"):  # a Windows drive
        location = f"/{location}"
    try:
        connection = sqlite3.connect(
            f"file://{location}?mode={mode}", uri=True, timeout=BUSY_SECONDS, isolation_level=None
        )
        with closing(connection):
            yield connection
    except Garbled as error:
        raise StudyDamaged(path, error) from error
    except sqlite3.OperationalError as error:
        raise StudyUnavailable(f"Cannot use the study {path}: {error}.") from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise  # a broken constraint or query is our mistake, not damage
        raise StudyDamaged(path, error) from error


@contextmanager
def transaction(path: Path, mode: Mode = "rw") -> Iterator[sqlite3.Connection]:
    """All or nothing. Taking the write lock at once lets SQLite wait for other writers instead of failing."""
    with connect(path, mode) as db:
        if mode == "rwc":
            db.execute("PRAGMA page_size = 16384")  # a revision fits one page, so it can be salvaged whole
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT")


def create_schema(db: sqlite3.Connection) -> None:
    for definition in _SCHEMA:
        db.execute(f"CREATE {definition}")
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def single_value(db: sqlite3.Connection, query: str, *parameters: object) -> object:
    found = db.execute(query, parameters).fetchone()
    return found[0] if found else None


def format_version(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy, even while others write."""
    with connect(source) as original, connect(target, "rwc") as copy:
        original.backup(copy)


def check(path: Path, thoroughly: bool) -> None:
    """Refuse a file that is foreign, newer or damaged, before anything is written to it."""
    with connect(path) as db:
        if single_value(db, "PRAGMA application_id") != APPLICATION_ID:
            raise StudyDamaged(path, "it is empty, or is no Fundus Viewer study")
        if format_version(db) > FORMAT_VERSION:
            raise FundusError(f"The study {path} was saved by a newer Fundus Viewer. Update the program to open it.")
        if thoroughly and (verdict := str(single_value(db, "PRAGMA quick_check(1)"))) != "ok":
            raise StudyDamaged(path, verdict.splitlines()[-1])
