"""Taking back what the study file lacks, as when a sync program has put an older one in its place."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.photos.scanning import STUDY_FOLDER
from fundus_viewer.study.backups import REPLACED, back_up, list_backups
from fundus_viewer.study.merging import merge
from fundus_viewer.study.storage import properties
from fundus_viewer.study.storage.database import check
from fundus_viewer.study.storage.properties import CountedSettings
from fundus_viewer.study.store import Study
from fundus_viewer.wording import counted

log = logging.getLogger(__name__)

_CONFLICT = re.compile(r"[Cc]onflict|^-[A-Z][A-Z0-9-]{3,}\.|^ \(?\d\)?\.")
_LOOKED_AT = "files looked at"  # each one's size and date, by name


def catch_up(study: Study) -> None:
    """With its spare settings, its conflict copies and its backups. A file that cannot be read is passed over."""
    if spare := study.read_spare_settings():
        _take_settings(study, spare, study.spare_settings)
    before, now = study.get(_LOOKED_AT, {}), {}
    for file in [*_conflict_copies(study), *reversed(list_backups(study))]:
        with suppress(FundusError, OSError):
            status = file.stat()
            if before.get(file.name) != (state := [status.st_size, status.st_mtime_ns]):
                _take_work(study, file)
            now[file.name] = state
    if now != before:
        study.set(**{_LOOKED_AT: now})


def _conflict_copies(study: Study) -> list[Path]:
    """Sync programs all keep the name's beginning, and add a computer's name, a date or a number."""
    alike = (file for file in study.path.parent.iterdir() if file.name.startswith(study.path.stem))
    copies = (file for file in alike if study.path.suffix in file.name and not file.name.endswith("-journal"))
    if study.path.parent.name != STUDY_FOLDER:  # people keep copies of their own there
        copies = (file for file in copies if _CONFLICT.search(file.name.removeprefix(study.path.stem)))
    return sorted(file for file in copies if file != study.path and REPLACED not in file.name and file.is_file())


def _take_work(study: Study, file: Path) -> None:
    check(file, thoroughly=False)
    other = Study(file, study.root)
    with other.reading() as db:
        settings = properties.read_settings(db)
    # Two computers can each begin a folder's study. Elsewhere, a study of another id is no business of ours.
    if settings.study != study.get("id") and file.parent.name != STUDY_FOLDER:
        return
    if other.revision_ids() - study.revision_ids():
        back_up(study)
        added = merge(study, other)
        log.warning("The study lacked %s, which it has taken back from “%s”.", counted(added, "revision"), file.name)
    is_conflict_copy = file.parent == study.path.parent  # either of the two may be the later
    restrictions = [name for name in properties.RESTRICTIONS if is_conflict_copy and settings.values.get(name)]
    _take_settings(study, settings, file, restrictions)


def _take_settings(study: Study, theirs: CountedSettings, source: Path, winning_ties: Sequence[str] = ()) -> None:
    with study.reading() as db:
        if not properties.newer_settings(properties.read_settings(db), theirs, winning_ties):
            return
    with study.writing() as db:
        properties.take_newer_settings(db, theirs, winning_ties)
    study.keep_spare_settings()
    log.warning("The study lacked its latest settings, which it has taken back from “%s”.", source.name)
