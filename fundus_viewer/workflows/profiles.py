"""Profiles: a style and its model, kept under a name on this computer. The file is a model's, with more in it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import msgspec
import numpy as np

from fundus_viewer.anatomy.summary import Summary
from fundus_viewer.errors import FundusError
from fundus_viewer.files import copy_aside, data_folder
from fundus_viewer.study.revisions import tidied_name
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import stored_lessons, style_of
from fundus_viewer.style.cameras import NO_CAMERA, Cameras, group_by_camera
from fundus_viewer.style.eyes import can_be_styled, looks_of
from fundus_viewer.style.lessons import Lesson, StoredLook, as_stored, short_digest
from fundus_viewer.style.style import MAX_LESSONS, MIN_CORRECTED
from fundus_viewer.vision.catalogue import list_models
from fundus_viewer.vision.model_file import (
    SUFFIX,
    Description,
    ModelError,
    copy_model,
    read_description,
    read_model,
)
from fundus_viewer.workflows.models import Adaptation, activate, study_model

MAX_NAME = 60
LEAST_PHOTOS_OF_A_CAMERA = 2
_KEY = "profile"  # in the description's `training`


class _Record(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    saved: date
    lessons: list[Lesson]
    looks: list[StoredLook]  # of its cameras' photos, also where it has no style


@dataclass(frozen=True)
class Profile:
    path: Path
    model: Description
    record: _Record

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def label(self) -> str:
        """It tells one saving of a profile from another."""
        return f"{self.name} ({short_digest(msgspec.msgpack.encode([self.model.id, self.record.lessons]))})"

    def share_of(self, summaries: Sequence[Summary]) -> float:
        """Which share of these eyes look as if from one of its cameras."""
        looks = np.array(self.record.looks, float)
        groups = [group for group in group_by_camera(looks) if len(group) >= LEAST_PHOTOS_OF_A_CAMERA]
        cameras = Cameras.from_groups(looks, groups).of(np.column_stack(looks_of(summaries)))
        return float(np.mean(cameras != NO_CAMERA))


def read_profile(path: Path) -> Profile:
    try:
        model = read_description(path)
    except ModelError as error:
        cause = f"cannot be read. {error}" if path.exists() else "is missing."
        raise ModelError(f"The profile {path} {cause}") from error
    if _KEY not in model.training:
        raise ModelError(f"{path} is a model, and no profile. Use it as the study's model instead.")
    try:
        Adaptation.of(model)
        return Profile(path, model, msgspec.convert(model.training[_KEY], _Record))
    except msgspec.ValidationError as error:
        raise ModelError(f"The profile {path} is damaged: {error}.") from error


def list_profiles() -> list[Profile]:
    """From the latest saved to the earliest. A damaged file is left out."""
    profiles = []
    for path in _folder().glob(f"[!.]*{SUFFIX}"):
        with suppress(ModelError):
            profiles.append(read_profile(path))
    return sorted(profiles, key=lambda profile: (profile.record.saved, profile.name), reverse=True)


def profile_table() -> list[list[str]]:
    rows = [
        [each.name, each.model.id, str(len(each.record.lessons)), str(each.record.saved)] for each in list_profiles()
    ]
    return [["profile", "model", "eyes in its style", "saved"], *rows]


def profile_file(name_or_file: str) -> Path:
    for path in (_path_of(name_or_file), Path(name_or_file)):
        if os.path.isfile(path):  # Path.is_file raises for a name that no file can have
            return path
    known = ", ".join(f"“{profile.name}”" for profile in list_profiles())
    choices = f"This computer has: {known}." if known else "This computer has none yet."
    raise FundusError(f"“{name_or_file}” is neither a profile's name nor a file. {choices}")


def save_profile(study: Study, typed_name: str, replace_any: bool = False) -> Profile:
    """It takes the place of one of the same name that this study has learned from or with."""
    name, path, style = _checked_name(typed_name), study_model(study), style_of(study)
    model = read_description(path)
    if not (style.shapes(model.id) or Adaptation.of(model).recipe):
        raise FundusError(f"This study has neither a style nor a retrained model to keep. {_why_no_style(study)}")
    lessons = style.lessons_for(model.id)
    if is_taken(name) and not replace_any and not _is_akin(read_profile(_path_of(name)), study, lessons):
        raise FundusError(f"The profile “{name}” comes from another study. Choose another name, or remove it first.")
    record = _Record(name=name, saved=date.today(), lessons=lessons, looks=_looks(study, lessons))
    copy_model(path, _path_of(name), model.training | {_KEY: msgspec.to_builtins(record)})
    return read_profile(_path_of(name))


def export_profile(name: str, file: Path) -> Profile:
    profile = read_profile(profile_file(name))
    copy_aside(profile.path, file)
    return profile


def import_profile(file: Path) -> Profile:
    """One of the same name stays, unless it is the same profile."""
    profile = read_profile(file)
    read_model(file)  # to check its weights
    target = _path_of(_checked_name(profile.name))
    if any(other.path == target and other.label != profile.label for other in list_profiles()):
        raise FundusError(f"This computer has another profile named “{profile.name}”. Remove that one first.")
    copy_aside(file, target)
    return profile


def remove_profile(name: str) -> None:
    """Studies that have used it keep what they took."""
    if not is_taken(name):
        raise FundusError(f"This computer has no profile named “{name}”.")
    _path_of(name).unlink()


def use_profile(study: Study, name_or_file: str) -> Profile:
    """The study takes copies, so it never changes when the profile does."""
    profile, settings = read_profile(profile_file(name_or_file)), study.settings()
    if settings.profile == profile.label and _descends_from(study, settings.model, profile.model.id):
        return profile
    if settings.masked:
        raise FundusError("This study is masked, and a profile would bring others' way of drawing to its graders.")
    if settings.frozen:
        raise FundusError(f"This study is frozen at {settings.model}. Unfreeze it to use a profile.")
    model = profile.model
    training = {key: value for key, value in model.training.items() if key != _KEY}
    copy_model(profile.path, study.models / model.file_name, training)
    of_other_models = [lesson for lesson in stored_lessons(study) if lesson.model != model.id]
    was_switched_off = study.get("style") is False
    study.set(
        profile=profile.label,
        model=model.id,
        lessons=of_other_models + profile.record.lessons,
        style=settings.style or (bool(profile.record.lessons) and not was_switched_off),
    )
    activate(study, model)
    return profile


def _is_akin(profile: Profile, study: Study, lessons: Sequence[Lesson]) -> bool:
    pictures = {lesson.picture for lesson in lessons}
    shares_eyes = any(lesson.picture in pictures for lesson in profile.record.lessons)
    return shares_eyes or study.settings().profile == profile.label or study.settings().model == profile.model.id


def _descends_from(study: Study, model: str, ancestor: str) -> bool:
    """So that naming a profile again does not undo the retraining done since."""
    parents = {description.id: description.parent for description in list_models(study.models).values()}
    while model and model != ancestor:
        model = parents.pop(model, "")
    return model == ancestor


def is_taken(name: str) -> bool:
    return _path_of(name).exists()


def _folder() -> Path:
    return data_folder() / "profiles"


def _path_of(name: str) -> Path:
    """Any name can be typed, so the file has a digest of it."""
    return _folder() / f"{short_digest(tidied_name(name).casefold().encode())}{SUFFIX}"


def _checked_name(typed: str) -> str:
    if not 0 < len(name := tidied_name(typed)) <= MAX_NAME:
        raise FundusError(f"A profile's name must have 1 to {MAX_NAME} characters.")
    return name


def _looks(study: Study, lessons: Sequence[Lesson]) -> list[StoredLook]:
    if lessons:
        return [lesson.look for lesson in lessons]
    graded = [entry.summary for entry in study.graded_entries() if can_be_styled(entry.summary)][:MAX_LESSONS]
    return [as_stored(look) for look in np.column_stack(looks_of(graded))] if graded else []


def _why_no_style(study: Study) -> str:
    settings = study.settings()
    if settings.masked:
        return "While it is masked, it has no style in common."
    return f"Correct at least {MIN_CORRECTED} eyes first." if settings.style else "Its style is off."
