"""What a study offers to learn from, and whether that is enough. It needs no torch."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from fundus_viewer.study.patients import Owner, owner
from fundus_viewer.study.revisions import ACCEPTED_OR_CORRECTED
from fundus_viewer.study.rows import Row
from fundus_viewer.study.storage.encoding import marks_for_digest
from fundus_viewer.study.store import Study
from fundus_viewer.study.teaching import marks_on_show, teaches_style
from fundus_viewer.training.examples import Example
from fundus_viewer.vision.model_file import Role

MIN_CORRECTED = 12
MIN_VERDICTS = 8  # against the model, beside as many other eyes: the gate tests on both
MIN_PATIENTS = 7
WORTH_A_RUN = 30
MAX_EYES = 600  # in a run; holds memory and time down


class Readiness(NamedTuple):
    outlines: bool
    tilt: bool
    message: str

    def suffices_for(self, role: Role) -> bool:
        return self.tilt if role is Role.CLASSIFIER else self.outlines


def teaches_outlines(row: Row) -> bool:
    return row.status in ACCEPTED_OR_CORRECTED


def teaches_tilt(row: Row) -> bool:
    return row.grading.tilted is not None and row.measurements is not None


def contradicts_model(row: Row) -> bool:
    """A model that gave no verdict has not called the disc tilted."""
    return teaches_tilt(row) and row.tilted != bool(row.model_says_tilted)


def candidates(rows: Sequence[Row]) -> list[Row]:
    """The eyes that a person has labelled, including those that were left out."""
    return [row for row in rows if (teaches_outlines(row) or teaches_tilt(row)) and not row.entry.missing]


def queued(rows: Sequence[Row]) -> list[Row]:
    return [row for row in candidates(rows) if not row.facts.left_out]


def most_instructive(rows: Sequence[Row], count: int = 10) -> list[Row]:
    """The unreviewed eyes that the model is least sure of, one for each patient."""
    unreviewed = [row for row in rows if row.status == "automatic" and not row.entry.missing]
    by_patient: dict[Owner, Row] = {}
    for row in sorted(unreviewed, key=lambda row: row.doubt or 0, reverse=True):
        by_patient.setdefault(owner(row), row)
        if len(by_patient) == count:
            break
    return list(by_patient.values())


def most_telling_first(example: Example) -> tuple[bool, bool, str]:
    return not example.disc_missed, not (example.corrected or example.contradicts), example.picture


def readiness(queue: Sequence[Row]) -> Readiness:
    corrected = {row.entry.picture: row for row in queue if row.status == "corrected"}
    against = sum(map(contradicts_model, queue))
    for_tilt = min(against, len(queue) - against) >= MIN_VERDICTS
    if need := _corrections_needed(len(corrected), len({owner(row) for row in corrected.values()})):
        opening = "There are enough tilt verdicts for a run. For the outlines," if for_tilt else "Too few eyes:"
        return Readiness(outlines=False, tilt=for_tilt, message=f"{opening} {need}")
    if len(corrected) < WORTH_A_RUN:
        message = f"{len(corrected)} corrected eyes are enough to try. About {WORTH_A_RUN} make a gain easier to show."
    else:
        message = f"{len(corrected)} corrected eyes: a run is worthwhile."
    return Readiness(outlines=True, tilt=for_tilt, message=message)


def labels_digest(queue: Sequence[Row], role: Role) -> str:
    """Changes when this network has other labels to learn from; empty when it has none. Models store it."""
    if role is Role.CLASSIFIER:
        labels = [(row.entry.picture, str(row.grading.tilted)) for row in queue if teaches_tilt(row)]
    else:
        rows = [row for row in queue if teaches_outlines(row) and (role is Role.OUTLINER or row.grading.disc_missed)]
        labels = [(row.entry.picture, marks_for_digest(row.grading.marks)) for row in rows]
    return hashlib.sha256(repr(sorted(labels)).encode()).hexdigest()[:16] if labels else ""


def as_example(study: Study, row: Row) -> Example:
    """Marks that nobody has accepted count as the model's: they only place a tilt verdict's crop."""
    marks, analysis = row.marks, study.analysis(row.entry.id)
    region = analysis.region if analysis else None
    return Example(
        name=row.file,
        path=study.photo_path(row.entry),
        patient=row.facts.patient,
        marks=marks,
        tilted=row.grading.tilted,
        eye=None if row.eye_source == "pixels" else row.eye,
        region=region if region and marks and region.contains(marks.disc.centre) else None,
        model_labelled=not teaches_outlines(row),
        corrected=row.status == "corrected",
        disc_missed=row.grading.disc_missed,
        contradicts=contradicts_model(row),
        teaches_style=teaches_style(row.grading),
        shown=marks_on_show(row.grading),
        fingerprint=row.entry.fingerprint,
        picture=row.entry.picture,
    )


def _corrections_needed(eyes: int, patients: int) -> str:
    """In words; empty when there are enough."""
    eyes_lacking, patients_lacking = MIN_CORRECTED - eyes, MIN_PATIENTS - patients
    lacking = max(eyes_lacking, patients_lacking)
    if lacking <= 0:
        return ""
    noun, verb = ("eye", "is") if lacking == 1 else ("eyes", "are")
    whose = " of other patients" if patients_lacking > eyes_lacking else ""
    least = f"at least {MIN_CORRECTED}, of {MIN_PATIENTS} patients"
    return f"{lacking} more corrected {noun}{whose} {verb} needed ({least})."
