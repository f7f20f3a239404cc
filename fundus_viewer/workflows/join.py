"""Making one study of those in a folder's subfolders."""

from dataclasses import asdict, replace

from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study import locating
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.form import united
from fundus_viewer.study.opening import absorb, open_study, take_over_settings
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import stored_lessons
from fundus_viewer.wording import joined
from fundus_viewer.workflows.analyse import refresh

_LABELS = {
    "vcdr_flag": "a vCDR is flagged from",
    "asymmetry_flag": "an asymmetry is flagged from",
    "dispute_vcdr": "a dispute begins beyond",
    "mm_per_pixel": "millimetres per pixel are",
    "masked": "masking is",
    "hide_model": "hiding the model is",
    "style": "the style is",
    "model": "the model is",
    "frozen": "freezing is",
}


def what_joining_does(folder: Folder) -> str:
    if folder.study_file or not folder.subfolder_studies:
        raise FundusError(f"No subfolder of {folder.path} has a study of its own.")
    leader, before, after = _leader(folder), _settings(folder), _joined_settings(folder)
    changes = [
        f"{label} {_in_words(getattr(after, name))}"
        for name, label in _LABELS.items()
        if any(getattr(each, name) != getattr(after, name) for each in before)
    ]
    return joined(
        " ",
        f"The {len(folder.studies)} studies become one, in {folder.own.root}.",
        "Patients with the same id become one person, and work no longer travels with a subfolder.",
        f"Settings and pseudonyms are those of “{leader.root.name}”.",
        f"For some photos that changes: {'; '.join(changes)}." if changes else "",
    )


def join(folder: Folder, report: Reporter = silent) -> str:
    """Every study is backed up first, and the subfolders' files stay as they are."""
    outcome, leader = what_joining_does(folder), _leader(folder)
    settings, lessons = _joined_settings(folder), []
    for study in folder.studies:
        refresh(study, report)
        back_up(study)
        lessons += stored_lessons(study)
    whole = open_study(folder.path)
    # Settings come first, so that a kill leaves no joined photo unmasked.
    if leader.path != whole.path:
        take_over_settings(whole, leader)
    whole.set(**asdict(settings), lessons=list(dict.fromkeys(lessons)))
    below = [other for other in locating.studies_below(whole.root) if _is_new_to(other, folder)]
    for done, other in enumerate(below, 1):
        absorb(whole, other, as_a_whole=any(other.path == study.path for study in folder.studies))
        report(Progress("Joining", done, len(below)))
    whole = open_study(folder.path)
    refresh(whole, report)
    back_up(whole)
    return outcome


def _joined_settings(folder: Folder) -> Settings:
    each_one = _settings(folder)
    scales = {settings.mm_per_pixel for settings in each_one}
    return replace(
        _leader(folder).settings(),
        masked=any(settings.masked for settings in each_one),
        hide_model=any(settings.hide_model for settings in each_one),
        form=united(settings.form for settings in [_leader(folder).settings(), *each_one]),
        mm_per_pixel=scales.pop() if len(scales) == 1 else 0.0,
    )


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return "the default" if value == "" else str(value or "unknown")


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
