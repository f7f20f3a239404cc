"""Automatic backups, and restoring one without losing what is newer."""

import mmap
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.study.storage import migration, properties
from fundus_viewer.study.storage.database import StudyDamaged, check, copy_database, transaction
from fundus_viewer.study.storage.encoding import Garbled, find_sealed, unseal
from fundus_viewer.study.storage.revision_table import add_revisions
from fundus_viewer.study.store import Study

KEPT, DAYS_KEPT, MONTHS_KEPT = 5, 7, 6
REPLACED = ".replaced-"  # in the name of a file that a restore has put aside
_TIME = "%Y%m%dT%H%M%SZ"
BEFORE_MIGRATION = "before-migration"  # in place of the time; this backup is kept for good


def list_backups(study: Study) -> list[Path]:
    """From the fewest revisions to the most. Names start with the count, because clocks can be wrong."""
    return sorted(study.backups.glob("[0-9]*.sqlite"))


def back_up(study: Study) -> None:
    """Make a backup if there is none, or there are revisions that the last one lacks."""
    backups = list_backups(study)
    if backups and study.revision_count() <= _revisions_in(backups[-1]):
        return
    _write_backup(study, _now())
    _thin_out(study)


def back_up_and_migrate(study: Study) -> None:
    """Bring a study of an earlier format to today's."""
    if migration.is_outdated(study.path):
        migration.migrate(study.path, first=lambda: _write_backup(study, BEFORE_MIGRATION))


def restore(study: Study, backup: Path | None = None) -> tuple[Path, int]:
    """Put a backup in the study's place; give it, and how many newer revisions were saved.

    The replaced file is kept beside it.
    """
    if study.path.exists():
        with suppress(StudyDamaged):
            check(study.path, thoroughly=False)  # a newer study is not ours to replace
    backup = backup or next(filter(_is_sound, reversed(list_backups(study))), None)
    if backup is None:
        raise FundusError(f"There is no sound backup in {study.backups}.")
    check(backup.resolve(), thoroughly=True)
    with written_aside(study.path) as scratch:
        shutil.copyfile(backup, scratch)
        migration.migrate(scratch)
        with transaction(scratch) as db:
            saved = add_revisions(db, _salvage(study.path))
            with suppress(FundusError, ValueError), study.reading() as replaced:
                properties.take_newer_settings(db, properties.read_settings(replaced), winning_ties=properties.SETTINGS)
        if study.path.exists():
            shutil.copyfile(study.path, study.path.with_name(f"{study.path.stem}{REPLACED}{_now()}.sqlite"))
        # A journal that is left over belongs to the replaced file, and would be rolled into the new one.
        Path(f"{study.path}-journal").unlink(missing_ok=True)
    return backup, saved


def _write_backup(study: Study, label: str) -> None:
    with written_aside(study.backups / f"{study.revision_count():09}-{label}.sqlite") as scratch:
        copy_database(study.path, scratch)
        try:
            check(scratch, thoroughly=True)
        except StudyDamaged as error:  # damage must not push the good backups out
            raise StudyDamaged(study.path, "its copy failed the check") from error


def _thin_out(study: Study) -> None:
    """The last few stay, the last of each recent day and month, and any with work that the study lacks."""
    routine = [backup for backup in list_backups(study) if not backup.stem.endswith(BEFORE_MIGRATION)]
    times = {backup: time for backup in routine if (time := _time_of(backup))}
    of_day = {time.date(): backup for backup, time in times.items()}
    of_month = {(time.year, time.month): backup for backup, time in times.items()}
    kept = {
        *routine[-KEPT:],
        *(of_day[day] for day in sorted(of_day)[-DAYS_KEPT:]),
        *(of_month[month] for month in sorted(of_month)[-MONTHS_KEPT:]),
    }
    for old in times.keys() - kept:
        with suppress(FundusError):
            if Study(old, study.root).revision_ids() <= study.revision_ids():
                old.unlink(missing_ok=True)


def _time_of(backup: Path) -> datetime | None:
    """By its name or its date, whichever is earlier: copying a folder can renew the dates."""
    with suppress(ValueError, OSError):
        named = datetime.strptime(backup.stem.partition("-")[2], _TIME).replace(tzinfo=UTC)
        return min(named, datetime.fromtimestamp(backup.stat().st_mtime, UTC)).astimezone()
    return None


def _revisions_in(backup: Path) -> int:
    return int(backup.name[:9])


def _now() -> str:
    return datetime.now(UTC).strftime(_TIME)


def _is_sound(path: Path) -> bool:
    try:
        check(path, thoroughly=True)
    except FundusError:
        return False
    return True


def _salvage(path: Path) -> list[bytes]:
    """Every intact revision in the file's bytes, parents first. This works even where SQLite cannot open the file."""
    if not path.exists() or not path.stat().st_size:
        return []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        candidates = [*find_sealed(content), *migration.find_outdated_revisions(content)]
    depths = {}
    for sealed in candidates:
        with suppress(Garbled):
            depths[sealed] = unseal(sealed).depth
    return sorted(depths, key=lambda sealed: depths[sealed])
