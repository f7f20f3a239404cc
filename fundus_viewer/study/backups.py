"""Automatic backups, and restoring one without losing what is newer."""

import mmap
import re
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.study.database import StudyDamaged, check, connect, transaction
from fundus_viewer.study.records import Revision
from fundus_viewer.study.store import Study, insert_revisions

KEPT = 5
_REVISION = re.compile(rb"revision:[0-9a-f]{8}\{[ -~]*\}\}")


def list_backups(study: Study) -> list[Path]:
    """From the fewest revisions to the most. Names start with the count, because clocks can be wrong."""
    return sorted(study.backups.glob("[0-9]*.sqlite"))


def back_up(study: Study) -> None:
    """Make a backup if there is none, or there are revisions that the last one lacks."""
    count, backups = study.revision_count(), list_backups(study)
    if backups and count <= int(backups[-1].name[:9]):
        return
    with written_aside(study.backups / f"{count:09}-{_now()}.sqlite") as scratch:
        with connect(study.path) as source, connect(scratch, "rwc") as copy:
            source.backup(copy)
        try:
            check(scratch, thoroughly=True)
        except StudyDamaged as error:  # damage must not push the good backups out
            raise StudyDamaged(study.path, "its copy failed the check") from error
    for old in list_backups(study)[:-KEPT]:
        old.unlink(missing_ok=True)


def restore(study: Study, backup: Path | None = None) -> tuple[Path, int]:
    """Put a backup in the study's place; give it, and how many newer revisions were saved.

    The replaced file is kept beside it.
    """
    if study.path.exists():
        with suppress(StudyDamaged):
            check(study.path, thoroughly=False)  # a newer study is not ours to replace
    backup = backup or next((path for path in list_backups(study)[::-1] if _is_sound(path)), None)
    if backup is None:
        raise FundusError(f"There is no sound backup in {study.backups}.")
    check(backup.resolve(), thoroughly=True)
    with written_aside(study.path) as scratch:
        shutil.copyfile(backup, scratch)
        with transaction(scratch) as db:
            saved = insert_revisions(db, _salvage(study.path))
        if study.path.exists():
            shutil.copyfile(study.path, study.path.with_name(f"{study.path.stem}.replaced-{_now()}.sqlite"))
        # A journal that is left over belongs to the replaced file, and would be rolled into the new one.
        Path(f"{study.path}-journal").unlink(missing_ok=True)
    return backup, saved


def _now() -> str:
    return datetime.now(UTC).strftime("%Y%m%dT%H%M%SZ")


def _is_sound(path: Path) -> bool:
    try:
        check(path, thoroughly=True)
    except FundusError:
        return False
    return True


def _salvage(path: Path) -> list[Revision]:
    """Every intact revision in the file's bytes. This works even where SQLite cannot open the file."""
    if not path.exists() or not path.stat().st_size:
        return []
    revisions = []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        texts = [text.decode() for text in _REVISION.findall(content)]
    for text in texts:
        try:
            revisions.append(Revision.from_text(text))
        except ValueError:
            continue
    return sorted(revisions, key=lambda revision: revision.depth)
