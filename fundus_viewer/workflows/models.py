"""A study's models: finding the active one, listing, choosing, freezing, importing and exporting."""

from collections import defaultdict
from pathlib import Path

from msgspec import Struct, ValidationError, convert
from msgspec.structs import replace

from fundus_viewer.errors import FundusError
from fundus_viewer.files import copy_aside
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import lessons_to_freeze, stored_lessons
from fundus_viewer.style.lessons import Lesson, picture_digest
from fundus_viewer.vision.catalogue import find_model, list_models
from fundus_viewer.vision.model_file import Description, ModelError, Role, read_description, read_model

_COMPARED = ("cup Dice", "vCDR error", "disc Dice", "tilt Brier score")  # the most telling first

AGAINST_PARENT = "parent → this, on the same eyes"


class Adaptation(Struct, frozen=True, kw_only=True):
    """What a retrained model's file says of its training. Pictures and labels are known by digests alone."""

    recipe: str = ""
    eyes: int | None = None
    labels: dict[Role, str] = {}
    pictures: dict[Role, list[str]] | None = None
    against_parent: dict[str, tuple[float, float]] = {}  # on the same eyes
    lessons: list[Lesson] = []  # for its style, each from a fold that had not learned from that eye

    @classmethod
    def of(cls, model: Description) -> "Adaptation":
        try:
            return convert(model.training, cls) if model.training.get("recipe") == "retrain" else cls()
        except ValidationError as error:
            raise ModelError(f"The model {model.id} has a damaged description: {error}.") from error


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
    table = [["model", "state", "parent", "date", "eyes", AGAINST_PARENT]]
    for model in models.values():
        state = active_state if model.id == active else ""
        day, _, _ = model.created.partition("T")
        table.append([model.id, state, model.parent, day, str(model.training.get("eyes", "")), _against_parent(model)])
    if active not in [model.id for model in models.values()]:
        table.append([active, "active, but missing", "", "", "", ""])
    return table


def import_model(study: Study, file: Path) -> Description:
    """Copy a model into the study, so that it travels with it. It does not become active."""
    description = read_model(file).description
    Adaptation.of(description)  # so that a damaged one is refused now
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
    activate(study, description)
    return description


def activate(study: Study, model: Description) -> None:
    """A retrained model brings lessons for its style, since the graded eyes are not analysed again."""
    lessons = stored_lessons(study)
    if all(lesson.model != model.id for lesson in lessons):
        lessons += [replace(lesson, model=model.id) for lesson in Adaptation.of(model).lessons]
    study.set(model=model.id, lessons=lessons)


def freeze_model(study: Study, frozen: bool) -> None:
    """A frozen study keeps its style as it stands, and its own copy of the model: a later release may ship another."""
    if not frozen:
        study.set(frozen=False, frozen_lessons={})
    elif not study.settings().frozen:
        model = import_model(study, study_model(study))
        study.set(frozen=True, frozen_lessons=lessons_to_freeze(study), model=model.id)


def learned_pictures(study: Study, model: Description) -> dict[Role, set[str]]:
    """The digests of those that each network has been retrained on."""
    adaptation = Adaptation.of(model)
    if adaptation.pictures is not None:
        return {role: set(adaptation.pictures.get(role, ())) for role in Role}
    # Release 0.3.0 kept them in the study.
    learned = [picture_digest(picture) for picture, held in study.held_out().items() if not held]
    return {role: set(learned if role in adaptation.labels else ()) for role in Role}


def _against_parent(model: Description) -> str:
    """Figures on other eyes cannot be compared, so each stands only beside the parent's on the same ones."""
    figures = Adaptation.of(model).against_parent
    names = [name for measure in _COMPARED for name in figures if name.startswith(measure) and "accepted" not in name]
    by_eyes = defaultdict(list)
    for name in names[:2]:
        measure, _, eyes = name.partition(", ")
        by_eyes[eyes].append(f"{measure} {figures[name][0]:.3f} → {figures[name][1]:.3f}")
    return "; ".join(f"{', '.join(changes)} ({eyes})" for eyes, changes in by_eyes.items())
