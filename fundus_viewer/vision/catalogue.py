"""Finding a model by its id, its name or its path."""

from contextlib import suppress
from pathlib import Path

from fundus_viewer.files import bundled
from fundus_viewer.vision.model_file import SUFFIX, Description, ModelError, read_description


def list_models(study_models: Path | None = None) -> dict[Path, Description]:
    """The shipped models, then a study's own from old to new. A damaged file is left out."""
    shipped = {path: read_description(path) for path in sorted(bundled("models").glob(f"*{SUFFIX}"))}
    if study_models is None:
        return shipped
    own = {}
    for path in study_models.glob(f"[!.]*{SUFFIX}"):
        with suppress(ModelError):
            own[path] = read_description(path)
    shipped_ids = {description.id for description in shipped.values()}
    old_to_new = sorted(own, key=lambda path: own[path].created)
    return shipped | {path: own[path] for path in old_to_new if own[path].id not in shipped_ids}


def find_model(wanted: str | Path | None, study_models: Path | None = None) -> Path:
    """None is the shipped default. A model that cannot be found is an error, never a reason to use another."""
    shipped = bundled("models") / f"{wanted or 'default'}{SUFFIX}"
    for path in (shipped, Path(wanted or shipped)):
        if path.is_file():
            return path
    models = list_models(study_models)
    for path, description in models.items():
        if description.id == wanted:
            return path
    known = ", ".join(description.id for description in models.values())
    raise ModelError(f"The model “{wanted}” is missing or damaged. Import its file, or choose one of: {known}.")
