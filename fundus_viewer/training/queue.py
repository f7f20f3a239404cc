"""What a study offers to learn from, and whether that is enough. It needs no torch."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from fundus_viewer.anatomy.analysis import called_tilted
from fundus_viewer.study.patients import owner
from fundus_viewer.study.rows import Row, outlines_of
from fundus_viewer.study.store import Study
from fundus_viewer.training.examples import Example

MIN_CORRECTED = 12
MIN_VERDICTS = 8  # against the model, beside as many other eyes: the gate tests on both
MIN_PATIENTS = 7
MIN_HELD_OUT = 4  # patients
HELD_OUT_SHARE = 0.3
WORTH_A_RUN = 30


class Readiness(NamedTuple):
    outlines: bool
    tilt: bool
    message: str


def teaches_outlines(row: Row) -> bool:
    return row.status in ("accepted", "corrected")


def teaches_tilt(row: Row) -> bool:
    return row.grading.tilted is not None and row.shape is not None


def contradicts_model(row: Row) -> bool:
    return teaches_tilt(row) and row.tilted != bool(called_tilted(row.tilt_probability))


def candidates(rows: Sequence[Row]) -> list[Row]:
    """The eyes that a person has labelled, including those that were left out."""
    return [row for row in rows if (teaches_outlines(row) or teaches_tilt(row)) and not row.entry.missing]


def queued(rows: Sequence[Row]) -> list[Row]:
    return [row for row in candidates(rows) if not row.facts.left_out]


def picture_key(row: Row) -> str:
    return f"{row.entry.fingerprint}/{row.entry.part}"


def most_instructive(rows: Sequence[Row], count: int = 10) -> list[Row]:
    """The unreviewed eyes that the model is least sure of, one for each patient."""
    unreviewed = [row for row in rows if row.status == "automatic" and not row.entry.missing]
    by_patient: dict[tuple[str, str], Row] = {}
    for row in sorted(unreviewed, key=lambda row: -(row.doubt or 0)):
        if len(by_patient) < count:
            by_patient.setdefault(owner(row), row)
    return list(by_patient.values())


def readiness(queue: Sequence[Row]) -> Readiness:
    corrected = {picture_key(row): row for row in queue if row.status == "corrected"}
    patients = len({owner(row) for row in corrected.values()})
    against = sum(map(contradicts_model, queue))
    lacking = max(MIN_CORRECTED - len(corrected), MIN_PATIENTS - patients)
    tilt = min(against, len(queue) - against) >= MIN_VERDICTS
    if lacking > 0:
        whose = " of other patients" if MIN_PATIENTS - patients > max(MIN_CORRECTED - len(corrected), 0) else ""
        more = f"{lacking} more corrected eye{'s' * (lacking > 1)}{whose}"
        need = f"{more} {'are' if lacking > 1 else 'is'} needed (at least {MIN_CORRECTED}, of {MIN_PATIENTS} patients)."
        return Readiness(
            False,
            tilt,
            f"There are enough tilt verdicts for a run. For the outlines, {need}" if tilt else f"Too few eyes: {need}",
        )
    if len(corrected) < WORTH_A_RUN:
        return Readiness(
            True,
            tilt,
            f"{len(corrected)} corrected eyes are enough to try. About {WORTH_A_RUN} make a gain easier to show.",
        )
    return Readiness(True, tilt, f"{len(corrected)} corrected eyes: a run is worthwhile.")


def labels_digest(queue: Sequence[Row], role: str) -> str:
    """Changes when this network has other labels to learn from."""
    labels = {
        "finder": [
            (picture_key(row), row.grading.drawn) for row in queue if teaches_outlines(row) and row.grading.pointed_out
        ],
        "outliner": [(picture_key(row), row.grading.drawn) for row in queue if teaches_outlines(row)],
        "classifier": [(picture_key(row), str(row.grading.tilted)) for row in queue if teaches_tilt(row)],
    }[role]
    return hashlib.sha256(repr(sorted(labels)).encode()).hexdigest()[:16] if labels else ""


def as_example(study: Study, row: Row) -> Example:
    """Outlines that nobody has accepted are marked as the model's: they only place a tilt verdict's crop."""
    analysis = study.analysis(row.entry.id)
    outlines = outlines_of(study, row)
    return Example(
        row.file,
        study.photo_path(row.entry),
        patient=row.facts.patient,
        outlines=outlines,
        tilted=row.grading.tilted,
        eye=None if row.eye_source == "pixels" else row.eye,
        region=analysis.region if analysis and outlines and analysis.region.contains(outlines.disc.centre) else None,
        model_labelled=not teaches_outlines(row),
        corrected=row.status == "corrected",
        pointed_out=row.grading.pointed_out,
        contradicts=contradicts_model(row),
        picture=picture_key(row),
    )
