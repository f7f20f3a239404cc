"""A study lead's small jobs: models, merging and identities."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.files import written_aside
from fundus_viewer.progress import Progress, Reporter, silent
from fundus_viewer.study.backups import back_up
from fundus_viewer.study.identities import Identity
from fundus_viewer.study.locating import study_at
from fundus_viewer.study.merging import merge
from fundus_viewer.study.records import Revision, Settings, own_heads
from fundus_viewer.study.rows import Row
from fundus_viewer.study.ruling import combined_facts
from fundus_viewer.study.store import Study
from fundus_viewer.vision.catalogue import find_model, list_models
from fundus_viewer.vision.model_file import SUFFIX, Description, read_model
from fundus_viewer.workflows.analyse import refresh, study_model

_SHOWN_SCORES = re.compile("dice|error|brier", re.IGNORECASE)


def model_table(study: Study | None) -> list[list[str]]:
    """The header, then a row for each version. An active model that is missing gets a row that says so."""
    models = list_models(study.models if study else None)
    settings = study.settings() if study else Settings()
    active = settings.model or models[find_model(None)].id
    rows = [
        [
            model.id,
            ("frozen" if settings.frozen else "active") if model.id == active else "",
            model.parent,
            model.created[:10],
            str(model.training.get("eyes", "")),
            "; ".join(
                [
                    f"{name.partition(',')[0].replace('_', ' ')} {value:.3f}"
                    for name, value in model.scores.items()
                    if _SHOWN_SCORES.search(name)
                ][:3]
            ),
        ]
        for model in models.values()
    ]
    missing = [] if active in [row[0] for row in rows] else [[active, "active, but missing", "", "", "", ""]]
    return [["model", "state", "parent", "date", "eyes", "held-out scores"], *rows, *missing]


def import_model(study: Study, file: Path) -> Description:
    """Copy a model into the study, so that it travels with it. It does not become active."""
    description = read_model(file).description
    _copy(file, study.models / f"{description.id}{SUFFIX}")
    return description


def export_model(study: Study | None, model: str | None, file: Path) -> Description:
    source = study_model(study) if study and not model else find_model(model, study.models if study else None)
    description = read_model(source).description
    _copy(source, file)
    return description


def use_model(study: Study, model: str) -> Description:
    description = import_model(study, study_model(study, model))
    study.set(model=description.id)
    return description


def freeze_model(study: Study, frozen: bool) -> None:
    """A frozen study keeps its own copy of the model, since a later release may ship another."""
    if frozen:
        study.set(model=import_model(study, study_model(study)).id)
    study.set(frozen=frozen)


def _copy(source: Path, target: Path) -> None:
    if source.resolve() != target.resolve():
        with written_aside(target) as scratch:
            shutil.copyfile(source, scratch)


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


def set_identities(
    study: Study,
    rows: Sequence[Row],
    identities: Mapping[str, Identity],
    source: str,
    grader: str,
    report: Reporter = silent,
) -> int:
    """Count the eyes whose facts changed."""
    heads, revisions = study.heads(), []
    for row in rows:
        parents = own_heads(heads.get(row.id, ()), "facts", grader)
        before = combined_facts(parents)
        if row.id in identities and (after := identities[row.id].applied_to(before, source)) != before:
            revisions.append(
                Revision.after(parents, row.entry, "facts", grader, f"took the identity from the {source}", after)
            )
    study.append(revisions)
    return len(revisions)
