"""Opening a folder's study: making or migrating it, and taking in what belongs in it."""

import os
import secrets
import uuid
from itertools import islice
from pathlib import Path

from fundus_viewer.errors import FundusError, NeedsRestore
from fundus_viewer.photos.scanning import scan
from fundus_viewer.study import locating
from fundus_viewer.study.backups import back_up_and_migrate
from fundus_viewer.study.merging import merge
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.study.stand_ins import readable_until_exit
from fundus_viewer.study.storage.database import (
    StudyUnavailable,
    check,
    connect,
    create_schema,
    format_version,
    single_value,
    transaction,
)
from fundus_viewer.study.store import Study, write_properties
from fundus_viewer.study.syncing import add_files

CHECKED_ON_OPENING = 64 * 2**20  # larger studies are checked when they are backed up
FIRST_FILES = 200  # listed at once, so that a window has something to show while the scan goes on


def open_study(folder: Path, file: Path | None = None) -> Study:
    """The folder's study, with what other studies of the same photos hold, and edits that had not reached it."""
    study = locating.locate(folder, file)
    is_new = _is_new(study)
    others = [] if file else locating.other_studies(study, look_below=is_new)
    if is_new:
        _create(study, with_style=not others)
    check(study.path, thoroughly=study.path.stat().st_size < CHECKED_ON_OPENING)
    study = _in_current_format(study)
    if file and study.get("root") != str(study.root):
        study.set(root=str(study.root))
    for other in others:
        _absorb(study, other)
    if is_new and len(others) == 1:
        _take_over_settings(study, others[0])
    if is_new and not others:
        _list_first_files(study)
    Outbox(study).deliver()
    return study


def absorb_studies_below(study: Study) -> bool:
    """Take in the studies of subfolders that have arrived or changed since. True when any did."""
    if study.path not in (locating.in_photo_folder(study.root), locating.in_data_folder(study.root)):
        return False
    absorbed = [_absorb(study, other) for other in locating.other_studies(study, look_below=True)]
    return any(absorbed)


def _is_new(study: Study) -> bool:
    if study.path.exists():
        with connect(study.path) as db:
            format_version(db)  # reading rolls back a creation that was killed halfway
        return study.path.stat().st_size == 0 and not study.backups.exists()
    if study.backups.exists():
        raise NeedsRestore(
            f"The study {study.path} is gone. “fundus-viewer restore FOLDER” brings back its last backup."
        )
    return True


def _in_current_format(study: Study) -> Study:
    try:
        back_up_and_migrate(study)
    except NeedsRestore:
        raise
    except FundusError as error:
        why = f"That needs the right to write it, and room for a backup in {study.backups}. {error}"
        return readable_until_exit(study, why)
    return study


def _take_over_settings(study: Study, other: Study) -> None:
    """All of them, also those of a later version, and the secret behind the pseudonyms."""
    properties = other.properties()
    # A name with a space is a note on one grader or file, such as where they left off.
    study.set(**{name: properties[name] for name in properties if name not in ("id", "root") and " " not in name})


def _create(study: Study, with_style: bool) -> None:
    """One that carries on other studies does not turn their style on unasked."""
    try:
        study.path.parent.mkdir(parents=True, exist_ok=True)
        if study.path == locating.in_data_folder(study.root):
            study.path.with_name(locating.FOLDER_NOTE).write_bytes(os.fsencode(study.root))
    except OSError as error:
        raise StudyUnavailable(f"Cannot create the study {study.path}: {error.strerror}.") from error
    with transaction(study.path, "rwc") as db:
        if not single_value(db, "SELECT 1 FROM sqlite_master"):  # another process may have been quicker
            create_schema(db)
            write_properties(db, {"id": uuid.uuid4().hex, "secret": secrets.token_hex(16), "root": str(study.root)})
            if with_style:
                write_properties(db, {"style": True})


def _list_first_files(study: Study) -> None:
    files = [file._replace(path=study.scope + file.path) for file in islice(scan(study.folder), FIRST_FILES)]
    with study.writing() as db:
        add_files(db, files)


def _absorb(study: Study, other: Study) -> bool:
    """False when there is nothing new in it since the last time."""
    if not other.path.stat().st_size:
        return False
    check(other.path, thoroughly=False)
    if Outbox(other).has_letters() and locating.can_write(other.path):
        back_up_and_migrate(other)
        Outbox(other).deliver()
    status = other.path.stat()
    key, state = f"absorbed {locating.place_key(other.path)}", [status.st_size, status.st_mtime_ns]
    if study.get(key) == state:
        return False
    merge(study, other, subfolder=locating.scope_of(other.root, study.root))
    study.set(**{key: state})
    return True
