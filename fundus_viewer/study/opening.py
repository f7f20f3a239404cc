"""Opening a folder's study: making or migrating it, and taking in what belongs in it."""

import os
import secrets
import uuid
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from fundus_viewer.errors import FundusError, NeedsRestore
from fundus_viewer.photos.scanning import scan
from fundus_viewer.study import locating
from fundus_viewer.study.backups import back_up_and_migrate, list_backups
from fundus_viewer.study.catching_up import catch_up
from fundus_viewer.study.merging import merge_from_above, merge_subfolder
from fundus_viewer.study.outbox import Outbox
from fundus_viewer.study.stand_ins import readable_until_exit
from fundus_viewer.study.storage import properties
from fundus_viewer.study.storage.database import (
    StudyUnavailable,
    check,
    connect,
    create_schema,
    format_version,
    single_value,
    transaction,
)
from fundus_viewer.study.store import Study
from fundus_viewer.study.syncing import add_files
from fundus_viewer.style.lessons import short_digest

CHECKED_ON_OPENING = 64 * 2**20  # larger studies are checked when they are backed up
FIRST_FILES = 200  # listed at once, so that a window has something to show while the scan goes on


def open_study(folder: Path, file: Path | None = None) -> Study:
    """The study that the folder's own photos belong to. It is made if there is none."""
    study = locating.locate(folder, file)
    return opened(study, None if file else locating.survey(study))


def opened(study: Study, others: locating.Others | None) -> Study:
    """With what other files hold of its work, and edits that had not reached it. A named file has no `others`."""
    is_new, ours = _is_new(study), others.ours if others else []
    if is_new:
        _create(study, with_style=not ours)
    check(study.path, thoroughly=study.path.stat().st_size < CHECKED_ON_OPENING)
    study = replace(_in_current_format(study), nested=others.nested if others else ())
    joined_before = study.get("joined")
    with suppress(StudyUnavailable):  # one that cannot be written can still be read
        catch_up(study)  # first, since any change of settings would replace the spare ones
    if others and others.nested and study.get("joined") != joined_before:  # the file was from before a join
        return opened(study, locating.survey(study))
    if others is None and study.get("root") != str(study.root):
        study.set(root=str(study.root))
    for other in ours:
        absorb(study, other, as_a_whole=is_new)
    if is_new and ours:
        take_over_settings(study, ours[0])
    if is_new and not ours:
        _list_first_files(study)
    if others and others.above:
        _take_from_above(study, others.above)
    Outbox(study).deliver()
    return study


def absorb(study: Study, other: Study, as_a_whole: bool) -> None:
    """Take in the study of a joined subfolder, or this folder's other one.

    After the first time only its new work counts, since its photos may have been renamed or replaced here.
    """
    if not other.path.stat().st_size:
        return
    check(other.path, thoroughly=False)
    if Outbox(other).has_letters() and locating.can_write(other.path):
        back_up_and_migrate(other)
        Outbox(other).deliver()
    theirs = other.revision_ids()
    note = f"took in {short_digest(repr([other.get('id'), *sorted(theirs)]).encode())}"
    if as_a_whole or not study.get(note):
        if as_a_whole or theirs - study.revision_ids():
            merge_subfolder(study, other, locating.scope_of(other.root, study.root), only_new_work=not as_a_whole)
        study.set(**{note: True}, joined=sorted({*study.get("joined", []), other.get("id")}))


def take_over_settings(study: Study, other: Study) -> None:
    """All of them, also those of a later version, and the secret behind the pseudonyms."""
    theirs = other.all_properties()
    theirs["joined"] = sorted({*study.get("joined", []), *theirs.get("joined", [])})
    study.set(**{name: value for name, value in theirs.items() if properties.is_inherited(name)})


def _take_from_above(study: Study, above: Study) -> None:
    """What was graded there before this folder had a study of its own."""
    with suppress(FundusError):  # that study says what ails it when it is opened itself
        if above.revision_ids(below=above.scope) - study.revision_ids():
            restrictions = {name: True for name in properties.RESTRICTIONS if above.get(name)}
            study.set(**restrictions)  # that work was done on the promise of them
            merge_from_above(study, above)


def _is_new(study: Study) -> bool:
    if study.path.exists():
        with connect(study.path) as db:
            format_version(db)  # reading rolls back a creation that was killed halfway
        return study.path.stat().st_size == 0 and not list_backups(study)
    if list_backups(study):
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


def _create(study: Study, with_style: bool) -> None:
    """One that carries on another study does not turn its style on unasked."""
    try:
        study.path.parent.mkdir(parents=True, exist_ok=True)
        if study.path == locating.in_data_folder(study.root):
            study.path.with_name(locating.FOLDER_NOTE).write_bytes(os.fsencode(study.root))
    except OSError as error:
        raise StudyUnavailable(f"Cannot create the study {study.path}: {error.strerror}.") from error
    with transaction(study.path, "rwc") as db:
        if not single_value(db, "SELECT 1 FROM sqlite_master"):  # another process may have been quicker
            create_schema(db)
            identity = {"id": uuid.uuid4().hex, "secret": secrets.token_hex(16), "root": str(study.root)}
            properties.write_uncounted(db, identity | {"style": True} if with_style else identity)


def _list_first_files(study: Study) -> None:
    found = islice(scan(study.folder, study.nested_in_folder), FIRST_FILES)
    with study.writing() as db:
        add_files(db, [file._replace(path=study.scope + file.path) for file in found])
