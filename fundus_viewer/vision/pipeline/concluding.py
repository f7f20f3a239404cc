"""Step 6: an analysis for each eye, with its doubt."""

from msgspec.structs import replace

from fundus_viewer.anatomy.analysis import Analysis, Eye, Leeway, Quality
from fundus_viewer.anatomy.combining import contained
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Box
from fundus_viewer.photos.likeness import SAME_EYE, tint_of, vessel_pattern
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.doubt import Signs, cup_pallor, has_few_colours, picture_faults, vessel_contrast, weigh
from fundus_viewer.vision.grey import label_in
from fundus_viewer.vision.model_file import NetworkSpec
from fundus_viewer.vision.pipeline.landmarks import fitting, vote_for_right_eye
from fundus_viewer.vision.pipeline.stages import Classified, Frame, Reason, Refused, Turn
from fundus_viewer.vision.quality import Faults, quality_of

MIN_EYE_LOGIT = 0.5
LEAST_VESSEL_CONTRAST = 0.022  # under that of every real disc in the train splits, and over that of most blobs
FAINT_VESSEL_CONTRAST = 0.055  # under that of 99% of them
# A small cup with no pallor and no clear edge is the network's guess, and would read as a healthy disc.
SMALL_CUP, NO_PALLOR, NO_EDGE = 0.5, 0.04, 0.2


def conclude(eye: Classified | Refused, model: str, outliner: NetworkSpec, judges_quality: bool) -> Analysis:
    if isinstance(eye, Refused):
        return _without_disc(eye, model, judges_quality)
    outlined = eye.outlined
    signs, fovea = _signs(eye, outliner.margin), fitting(outlined.found.fovea, outlined.disc)
    if judges_quality and _lacks_vessels(signs) and not outlined.found.pointed_out:
        return _without_disc(Refused.after(outlined.found, Reason.NO_VESSELS), model, judges_quality)
    quality, quality_reason = _quality(eye.blur, signs)
    marks = contained(Marks.of({name: trace.outline for name, trace in outlined.traces.items()}))
    if judges_quality:
        pallor = cup_pallor(outlined.crop, outlined.seen, marks.disc, marks.cup) if marks.cup else 0
        cup_unseen = (marks.vcdr or 0) < SMALL_CUP and pallor < NO_PALLOR and signs.cup_vagueness > NO_EDGE
        signs = signs._replace(poor=quality == "poor", pallor=pallor, cup_unseen=cup_unseen)
        marks = marks.with_unknown("cup") if cup_unseen else marks
    doubt, remarks = weigh(signs, outliner.doubt_factor)
    return Analysis(
        model=model,
        region=outlined.frame.region,
        marks=marks,
        stretch=outlined.frame.field.stretch,
        tint=tint_of(outlined.crop),
        tilt_probability=eye.tilt_probability,
        eye=_side(eye.right_eye + vote_for_right_eye(fovea, outlined.disc), eye.turn),
        doubt=doubt,
        remarks=remarks,
        leeways={name: Leeway.of(trace.leeway / outlined.disc.diameter) for name, trace in outlined.traces.items()},
        heatmap=eye.heatmap,
        fovea=fovea,
        quality=quality,
        quality_reason=quality_reason,
    )


def _lacks_vessels(signs: Signs) -> bool:
    is_unsure = signs.disc_missing > 0.002
    return signs.vessel_contrast < (FAINT_VESSEL_CONTRAST if is_unsure else LEAST_VESSEL_CONTRAST)


def _quality(blur: float | None, signs: Signs) -> tuple[Quality | None, str]:
    if blur is None:
        return None, ""
    return quality_of(
        Faults(dark=signs.darkness, blurred=blur, overexposed=signs.glare, veiled=1 - signs.vessel_contrast)
    )


def _without_disc(eye: Refused, model: str, judges_quality: bool) -> Analysis:
    is_poor = judges_quality and eye.reason in (Reason.NO_DISC, Reason.NO_VESSELS, Reason.DISC_CUT, Reason.TOO_SMALL)
    return Analysis(
        model=model,
        region=eye.frame.region,
        reason=eye.reason.value,
        stretch=eye.frame.field.stretch,
        eye=_side(eye.right_eye, eye.turn),
        fovea=eye.fovea,
        quality="poor" if is_poor else None,
        quality_reason=_faults_of_the_field(eye.frame) or eye.reason.value if is_poor else "",
    )


def _faults_of_the_field(frame: Frame) -> str:
    """In its middle, where there is no disc to judge them on."""
    middle = frame.photo.cut(Box.around(frame.field.box.centre, *[0.6 * min(frame.field.box.size)] * 2), 96, 96)
    _, darkness, glare = picture_faults(middle, margin=1)
    _, causes = quality_of(Faults(dark=darkness, blurred=0, overexposed=glare, veiled=0))
    return causes


def distinct_eyes(photo: Photo, analyses: list[Analysis]) -> list[Analysis]:
    """A stereo pair is one eye, and so is a fundus beside a picture of something else."""
    if len(analyses) == 1:
        return analyses
    first, second = analyses
    if first.marks and second.marks:
        likeness = (vessel_pattern(photo, first.marks.disc) * vessel_pattern(photo, second.marks.disc)).sum()
        if likeness < SAME_EYE:
            return analyses
        (x1, y1), (x2, y2) = first.marks.disc.box.centre, second.marks.disc.box.centre
        halves = replace(first, stereo_shift=(x2 - x1, y2 - y1)), replace(second, stereo_shift=(x1 - x2, y1 - y2))
        return [min(halves, key=lambda half: half.doubt or 0)]
    of_a_fundus = [analysis for analysis in analyses if analysis.reason != Reason.NOT_FUNDUS]
    return of_a_fundus or [first]


def _side(right_eye: float, turn: Turn) -> Eye | None:
    """Upside down, each eye looks like the other."""
    if abs(right_eye) < MIN_EYE_LOGIT or turn.is_upside_down or turn.is_sideways:
        return None
    return "OD" if right_eye > 0 else "OS"


def _signs(eye: Classified, margin: float) -> Signs:
    outlined = eye.outlined
    cup, frame = outlined.traces.get("cup"), outlined.frame
    blur, darkness, glare = picture_faults(outlined.crop, margin)
    return Signs(
        disc_missing=1 - outlined.found.presence,
        disc_vagueness=outlined.vagueness.get("disc", 0),
        cup_vagueness=outlined.vagueness["cup"],
        cup_leeway=float(cup.leeway.mean() / cup.outline.radii.mean()) if cup else 1,
        blur=blur,
        darkness=darkness,
        glare=glare,
        vessel_contrast=vessel_contrast(outlined.crop, margin),
        few_colours=frame.field.in_colour and has_few_colours(frame.photo.pixels),
        cut=outlined.cut,
        upside_down=eye.turn.is_upside_down,
        sideways=eye.turn.is_sideways,
        labelled=0 if frame.field.in_colour else label_in(frame.photo.cut(outlined.disc.box, 48, 48)).mean(),
    )
