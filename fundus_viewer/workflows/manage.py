"""A study lead's small jobs: merging copies and setting identities."""

from collections.abc import Sequence
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.facts import combined_facts
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.identities import Identities
from fundus_viewer.study.locating import scope_of, studies_at
from fundus_viewer.study.merging import merge, merge_subfolder
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.revisions import Revision, own_heads
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.analyse import refresh_folder


def merge_studies(folder: Folder, places: Sequence[Path], report: Reporter = silent) -> int:
    """Count the revisions that were new. A copy's subfolders may have studies of their own too."""
    others = [other for place in places for other in studies_at(place)]
    for other in others:
        if any(other.path == study.path for study in folder.studies):
            raise FundusError(f"{other.path} is this study itself. Name a copy of it.")
    refresh_folder(folder, report)
    for study in folder.studies:
        back_up(study)
    added = 0
    for done, other in enumerate(others, 1):
        ours = _counterpart(folder, other)
        is_in_another_place = other.home and other.home != ours.home
        if is_in_another_place and other.get("id") != ours.get("id"):  # here, that subfolder is part of a larger study
            added += merge_subfolder(ours, other, scope_of(folder.path / other.home, ours.root))
        else:
            added += merge(ours, other)
        report(Progress("Merging", done, len(others)))
    refresh_folder(folder.reopened(), report)
    return added


def set_identities(folder: Folder, identities: Identities, grader: str) -> int:
    """Count the eyes whose facts changed."""
    changed, action = 0, f"took the identity from the {identities.source}"
    for study in folder.studies:
        heads, revisions = study.heads(), []
        for entry in study.entries():
            if entry.key in identities.by_entry:
                parents = own_heads(heads.get(entry.key, ()), "facts", grader)
                before = combined_facts(parents)
                if (after := identities.applied_to(before, entry.key)) != before:
                    revisions.append(Revision.after(parents, entry, "facts", grader, action, after))
        if revisions:
            back_up(study)
            study.append(revisions)
        changed += len(revisions)
    return changed


def _counterpart(folder: Folder, other: Study) -> Study:
    """The study that it is a copy of, else the one that has its photos, else the one that covers its place."""
    originals = [study for study in folder.studies if study.get("id") == other.get("id")]
    if len(originals) == 1:
        return originals[0]
    if folder.subfolder_studies:
        theirs = other.fingerprints()
        sharing = [study for study in folder.studies if study.fingerprints() & theirs]
        if len(sharing) == 1 and not other.home:
            return sharing[0]
    covering = [study for study in folder.studies if other.home.startswith(study.home)]
    return max(covering, key=lambda study: len(study.home)) if covering else open_study(folder.path)
