"""A study's models: finding the active one, listing, choosing, freezing, importing and exporting."""

import re
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.files import copy_aside
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import lessons_to_freeze
from fundus_viewer.vision.catalogue import find_model, list_models
from fundus_viewer.vision.model_file import Description, read_description, read_model

_SHOWN_SCORES = re.compile("dice|error|brier", re.IGNORECASE)


def study_model(study: Study, wanted: str | None = None) -> Path:
    """The study's active model, or the wanted one unless the study is frozen to another."""
    settings = study.settings()
    path = find_model(wanted or settings.model, study.models)
    if settings.frozen and read_description(path).id != settings.model:
        raise FundusError(f"This study's model is frozen at {settings.model}. Unfreeze it to use another.")
    return path


def model_table(study: Study | None) -> list[list[str]]:
    """The header, then a row for each version. An active model that is missing gets a row that says so."""
    models = list_models(study.models if study else None)
    settings = study.settings() if study else Settings()
    active = settings.model or models[find_model(None)].id
    active_state = "frozen" if settings.frozen else "active"
    table = [["model", "state", "parent", "date", "eyes", "held-out scores"]]
    for model in models.values():
        state = active_state if model.id == active else ""
        day, _, _ = model.created.partition("T")
        table.append([model.id, state, model.parent, day, str(model.training.get("eyes", "")), _main_scores(model)])
    if active not in [model.id for model in models.values()]:
        table.append([active, "active, but missing", "", "", "", ""])
    return table


def import_model(study: Study, file: Path) -> Description:
    """Copy a model into the study, so that it travels with it. It does not become active."""
    description = read_model(file).description
    copy_aside(file, study.models / description.file_name)
    return description


def export_model(study: Study | None, model: str | None, file: Path) -> Description:
    """The named model, else the study's active one, else the default."""
    if study is None:
        source = find_model(model)
    else:
        source = find_model(model, study.models) if model else study_model(study)
    description = read_model(source).description
    copy_aside(source, file)
    return description


def use_model(study: Study, model: str) -> Description:
    description = import_model(study, study_model(study, model))
    study.set(model=description.id)
    return description


def freeze_model(study: Study, frozen: bool) -> None:
    """A frozen study keeps its style as it stands, and its own copy of the model: a later release may ship another."""
    if not frozen:
        study.set(frozen=False, frozen_lessons={})
    elif not study.settings().frozen:
        model = import_model(study, study_model(study))
        study.set(frozen=True, frozen_lessons=lessons_to_freeze(study), model=model.id)


def _main_scores(model: Description) -> str:
    texts = []
    for name, value in model.scores.items():
        if _SHOWN_SCORES.search(name):
            measure, _, _on_which_eyes = name.partition(",")
            texts.append(f"{measure.replace('_', ' ')} {value:.3f}")
    return "; ".join(texts[:3])
