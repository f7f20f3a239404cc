"""Making one study of those in a folder's subfolders."""

from dataclasses import asdict, fields

from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study import locating
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.opening import absorb, open_study, take_over_settings
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import stored_lessons
from fundus_viewer.wording import joined
from fundus_viewer.workflows.analyse import refresh


def what_joining_does(folder: Folder) -> str:
    if folder.study_file or not folder.subfolder_studies:
        raise FundusError(f"No subfolder of {folder.path} has a study of its own.")
    leader, settings = _leader(folder), _settings(folder)
    differing = [field.name for field in fields(Settings) if len({getattr(each, field.name) for each in settings}) > 1]
    return joined(
        " ",
        f"The {len(folder.studies)} studies become one, in {folder.own.root}.",
        "Patients with the same id become one person, and work no longer travels with a subfolder.",
        f"Settings and pseudonyms are those of “{leader.root.name}”.",
        f"The studies differ in: {', '.join(differing)}." if differing else "",
    )


def join(folder: Folder, report: Reporter = silent) -> str:
    """Every study is backed up first, and the subfolders' files stay as they are."""
    outcome, leader = what_joining_does(folder), _leader(folder)
    settings, lessons = _settings(folder), []
    for study in folder.studies:
        refresh(study, report)
        back_up(study)
        lessons += stored_lessons(study)
    whole = open_study(folder.path)
    # Settings come first, so that a kill leaves no joined photo unmasked.
    if leader.path != whole.path:
        take_over_settings(whole, leader)
        whole.set(**asdict(leader.settings()))
    whole.set(
        masked=any(each.masked for each in settings),
        hide_model=any(each.hide_model for each in settings),
        mm_per_pixel=settings[0].mm_per_pixel if len({each.mm_per_pixel for each in settings}) == 1 else 0.0,
        lessons=list(dict.fromkeys(lessons)),
    )
    below = [other for other in locating.studies_below(whole.root) if _is_new_to(other, folder)]
    for done, other in enumerate(below, 1):
        absorb(whole, other, as_a_whole=any(other.path == study.path for study in folder.studies))
        report(Progress("Joining", done, len(below)))
    whole = open_study(folder.path)
    refresh(whole, report)
    back_up(whole)
    return outcome


def _is_new_to(other: Study, folder: Folder) -> bool:
    """Not those that were joined before."""
    return any(other.root.is_relative_to(study.root) for study in folder.subfolder_studies)


def _settings(folder: Folder) -> list[Settings]:
    """A parent's study without photos, as an interrupted join leaves it, has a say only if it is masked."""
    studies = [study for study in folder.studies if study.home or study.entries(1) or study.settings().masked]
    return [study.settings() for study in studies]


def _leader(folder: Folder) -> Study:
    """The folder's own study if anything was decided in it, else the one with the most work."""
    return max(
        folder.studies, key=lambda study: (not study.home and study.revision_count() > 0, study.revision_count())
    )
