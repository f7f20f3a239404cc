"""A study lead's small jobs: merging copies and setting identities."""

from collections.abc import Sequence
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.identities import Identities
from fundus_viewer.study.locating import study_at
from fundus_viewer.study.merging import merge
from fundus_viewer.study.revisions import Revision, own_heads
from fundus_viewer.study.rows import Row
from fundus_viewer.study.ruling import combined_facts
from fundus_viewer.study.store import Study
from fundus_viewer.workflows.analyse import refresh


def merge_studies(study: Study, places: Sequence[Path], report: Reporter = silent) -> int:
    """Count the revisions that were new."""
    others = [study_at(place) for place in places]
    if any(other.path == study.path for other in others):
        raise FundusError(f"{study.path} is this study itself. Name a copy of it.")
    refresh(study, report)
    back_up(study)
    added = 0
    for done, other in enumerate(others, 1):
        added += merge(study, other)
        report(Progress("Merging", done, len(others)))
    refresh(study, report)
    return added


def set_identities(study: Study, rows: Sequence[Row], identities: Identities, grader: str) -> int:
    """Count the eyes whose facts changed."""
    heads, action = study.heads(), f"took the identity from the {identities.source}"
    revisions = []
    for row in rows:
        if identity := identities.by_entry.get(row.id):
            parents = own_heads(heads.get(row.id, ()), "facts", grader)
            before = combined_facts(parents)
            after = identity.applied_to(before, identities.source)
            if after != before:
                revisions.append(Revision.after(parents, row.entry, "facts", grader, action, after))
    study.append(revisions)
    return len(revisions)
