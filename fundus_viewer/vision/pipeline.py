"""A photo's way through the networks: find the disc, outline it, judge its tilt."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fundus_viewer.anatomy.analysis import Analysis, Eye, Heatmap, Outlines
from fundus_viewer.anatomy.edits import contained
from fundus_viewer.anatomy.outline import Box, Outline, Pixels, Point
from fundus_viewer.photos.field import Field, find_fields
from fundus_viewer.photos.likeness import SAME_EYE, vessel_pattern
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.device import Device
from fundus_viewer.vision.doubt import Signs, has_few_colours, picture_faults, vagueness, vessel_contrast, weigh
from fundus_viewer.vision.gradcam import grad_cam_plus_plus
from fundus_viewer.vision.model_file import ModelError, ModelFile
from fundus_viewer.vision.runner import Prediction, Runner
from fundus_viewer.vision.tracing import Trace, sigmoid, trace
from fundus_viewer.vision.views import view, view_box

NOT_FUNDUS = "not a fundus photo"
NOT_COLOUR = "a grey or red-free picture; the models measure colour fundus photos only"
NO_DISC = "no optic disc in view"
DISC_CUT = "the disc is cut by the edge of the field"
TOO_SMALL = "the disc is too few pixels across to measure"

WORTH_A_LOOK, MIN_DISC_PROBABILITY, CONFIRMED_PROBABILITY, SURE_PROBABILITY = 0.1, 0.3, 0.8, 0.99
CLEAR_PROBABILITY, MAX_VAGUENESS = 0.97, 0.12
MIN_DISC_SHARE, MIN_DISC_PIXELS = 0.055, 20  # a 60° field is about 12 discs across
MAX_CUT = 0.15  # of the diameter; a smaller nick in the disc's side leaves the vCDR in view, and raises doubt
MIN_EYE_LOGIT, SURE_EYE_LOGIT = 0.5, 8
MAX_PASSES = 3


@dataclass(eq=False)
class _Sighting:
    """One field of one photo on its way through the networks."""

    photo: Photo
    region: Box
    fov: Field
    reason: str = ""
    aim: Box | None = None  # where the disc is thought to be
    presence: float = 1.0
    pointed_out: bool = False
    right_eye: float = 0.0
    traces: dict[str, Trace] = field(default_factory=dict)
    vagueness: dict[str, float] = field(default_factory=dict)
    crop: Pixels | None = None
    tilt: float | None = None
    heatmap: Heatmap | None = None
    halves: list["_Sighting"] = field(default_factory=list)

    @property
    def cut(self) -> float:
        disc = self.traces["disc"].outline
        return -float(self.fov.clearance(disc.points).min()) / disc.diameter

    @property
    def poles_in_view(self) -> bool:
        disc = self.traces["disc"].outline
        poles = disc.points[[disc.points[:, 1].argmin(), disc.points[:, 1].argmax()]]
        return bool(self.fov.clearance(poles).min() > -0.03 * disc.diameter)

    @property
    def eye(self) -> Eye | None:
        return None if abs(self.right_eye) < MIN_EYE_LOGIT else "OD" if self.right_eye > 0 else "OS"


class Analyzer:
    """Safe to call from several threads at once."""

    def __init__(self, model: ModelFile, device: Device) -> None:
        self.model_id = model.description.id
        runners = {
            role: Runner(spec, model.weights[role], device, explains=role == "classifier")
            for role, spec in model.description.networks.items()
        }
        if missing := {"finder", "outliner"} - set(runners):
            raise ModelError(f"The model {self.model_id} has no {min(missing)}, so it cannot analyse photos.")
        self.finder, self.outliner, self.classifier = runners["finder"], runners["outliner"], runners.get("classifier")

    @property
    def device(self) -> Device:
        return self.outliner.device

    def analyse(self, photos: Sequence[Photo]) -> list[list[Analysis]]:
        """For each photo, one analysis per eye: two for a photo of both eyes, otherwise one."""
        sightings = [_sightings(photo) for photo in photos]
        self._find([sighting for pair in sightings for sighting in pair], may_split=True)
        self._find([half for pair in sightings if len(pair) == 1 for half in pair[0].halves], may_split=False)
        sightings = [pair if len(pair) == 2 else pair[0].halves or pair for pair in sightings]
        self._measure([sighting for pair in sightings for sighting in pair])
        return [self._eyes(pair) for pair in sightings]

    def analyse_at(self, photo: Photo, region: Box, point: Point) -> Analysis:
        """Outline the disc that a grader has pointed at, whatever the finder thinks of the place."""
        fov = find_fields(photo, region)[0]
        height = max(fov.box.height, fov.box.width / fov.stretch)
        # The finder, shown only the neighbourhood, still gives the best first guess at the size.
        found = self._look_closer(photo, fov, point)
        under = [t for t in found if t.peak > 0.5 and t.outline.depth(*np.array(point)[:, None])[0] > 0]
        aim = Box.around(point, height / 6 * fov.stretch, height / 6)
        sighting = _Sighting(photo, region, fov, aim=aim, pointed_out=True)
        if under:
            sighting.traces["disc"], sighting.aim = under[0], under[0].outline.box
        self._measure([sighting])
        return self._analysis(sighting)

    def _look(self, runner: Runner, sightings: list[_Sighting]) -> list[tuple[_Sighting, Box, Pixels, Prediction]]:
        going = [sighting for sighting in sightings if not sighting.reason]
        boxes = [view_box(runner.spec, s.region, s.fov.box, s.aim, s.fov.stretch) for s in going]
        pictures = [view(runner.spec, s.photo, box) for s, box in zip(going, boxes, strict=True)]
        return list(zip(going, boxes, pictures, runner(pictures), strict=True))

    def _find(self, sightings: list[_Sighting], may_split: bool) -> None:
        for sighting, box, picture, prediction in self._look(self.finder, sightings):
            discs = trace(prediction.maps["disc"].mean(axis=0), box, most=2)
            blank = min(sighting.region[2:]) < MIN_DISC_PIXELS or np.ptp(picture[32:-32:4, 32:-32:4]) < 4
            fundus = float(sigmoid(prediction.scores.get("fundus", np.inf)))
            # Glare can make the whole field look like no fundus, while the disc is plain to see.
            likely = [disc.outline for disc in discs[:1] if disc.peak >= 0.5]
            if blank or (fundus < 0.5 and not any(self._seen_closer(sighting, disc) for disc in likely)):
                sighting.reason = NOT_FUNDUS
                continue
            if not sighting.fov.in_colour:
                sighting.reason = NOT_COLOUR
                continue
            sighting.right_eye = prediction.scores.get("right_eye", 0)
            if not discs or not (disc := self._confirmed(sighting, discs[0])):
                sighting.reason = NO_DISC
            else:
                sighting.traces["disc"], sighting.aim = disc, disc.outline.box
                sighting.presence = min(discs[0].peak, fundus)
                sighting.right_eye *= _eye_trust(sighting.right_eye, disc.outline.centre, sighting.fov.box)
                if may_split and _side_by_side(discs, sighting.fov.box):
                    sighting.halves = _halves(sighting.photo, sighting.fov.box.centre[0])

    def _confirmed(self, sighting: _Sighting, disc: Trace) -> Trace | None:
        """Where the finder hesitates, a closer look tells a faint disc from a lesion."""
        if disc.peak >= SURE_PROBABILITY or self.finder.spec.view != "field":
            return disc if disc.peak >= MIN_DISC_PROBABILITY else None
        return self._seen_closer(sighting, disc.outline, CONFIRMED_PROBABILITY) if disc.peak >= WORTH_A_LOOK else None

    def _seen_closer(self, sighting: _Sighting, disc: Outline, probability: float = CLEAR_PROBABILITY) -> Trace | None:
        closer = self._look_closer(sighting.photo, sighting.fov, disc.centre, 2.5 * disc.diameter)
        return closer[0] if closer and closer[0].peak >= probability else None

    def _look_closer(self, photo: Photo, fov: Field, point: Point, at_least: float = 0) -> list[Trace]:
        height = max(0.5 * fov.box.height, at_least)
        near = Box.around(point, height * fov.stretch, height)
        return trace(self.finder([view(self.finder.spec, photo, near)])[0].maps["disc"].mean(axis=0), near, most=3)

    def _measure(self, sightings: list[_Sighting]) -> None:
        unsettled = sightings
        for _ in range(MAX_PASSES):
            unsettled = [looked[0] for looked in self._look(self.outliner, unsettled) if not _outline(*looked)]
        for sighting in sightings:
            if sighting.reason:
                continue
            disc = sighting.traces["disc"].outline
            # The outliner draws something wherever it is aimed, so a vague outline needs the finder to agree.
            vague = sighting.vagueness.get("disc", 0) > MAX_VAGUENESS and not sighting.pointed_out
            made_up = vague and not self._seen_closer(sighting, disc)
            if made_up or disc.diameter < MIN_DISC_SHARE * sighting.fov.box.height:
                sighting.reason = NO_DISC
            elif disc.diameter < MIN_DISC_PIXELS:
                sighting.reason = TOO_SMALL
            elif sighting.cut > MAX_CUT or not sighting.poles_in_view:
                sighting.reason = DISC_CUT
        if self.classifier:
            for sighting, box, _, prediction in self._look(self.classifier, sightings):
                logit = prediction.scores["tilted"] - prediction.scores["untilted"]
                sighting.tilt = float(sigmoid(logit / self.classifier.spec.temperature))
                sighting.right_eye += prediction.scores.get("right_eye", 0)
                assert prediction.features is not None
                weights = self.classifier.scorer_weights("tilted" if logit >= 0 else "untilted")
                heat = grad_cam_plus_plus(prediction.features, weights)
                sighting.heatmap = Heatmap((255 * heat).round().astype(np.uint8), box)

    def _eyes(self, sightings: list[_Sighting]) -> list[Analysis]:
        analyses = [self._analysis(sighting) for sighting in sightings]
        if len(analyses) == 1:
            return analyses
        first, second = analyses
        if first.outlines and second.outlines:
            patterns = [vessel_pattern(sightings[0].photo, a.disc) for a in (first.outlines, second.outlines)]
            stereo = first.eye == second.eye or float((patterns[0] * patterns[1]).sum()) >= SAME_EYE
            return [min(analyses, key=lambda analysis: analysis.doubt or 0)] if stereo else analyses
        if all(analysis.reason != NOT_FUNDUS for analysis in analyses):
            return analyses
        return [next((a for a in analyses if a.reason != NOT_FUNDUS), first)]

    def _analysis(self, sighting: _Sighting) -> Analysis:
        if sighting.reason:
            return Analysis(
                self.model_id, sighting.region, None, sighting.reason, sighting.fov.stretch, eye=sighting.eye
            )
        disc, cup = sighting.traces["disc"], sighting.traces.get("cup")
        assert sighting.crop is not None
        doubt, remarks = weigh(
            Signs(
                1 - sighting.presence,
                sighting.vagueness.get("disc", 0),
                sighting.vagueness["cup"],
                float(cup.leeway.mean() / cup.outline.radii.mean()) if cup else 1,
                *picture_faults(sighting.crop, self.outliner.spec.margin),
                vessel_contrast(sighting.crop, self.outliner.spec.margin),
                has_few_colours(sighting.photo.pixels),
                sighting.cut,
            )
        )
        return Analysis(
            self.model_id,
            sighting.region,
            contained(Outlines(disc.outline, cup.outline if cup else None)),
            stretch=sighting.fov.stretch,
            tilt_probability=sighting.tilt,
            eye=sighting.eye,
            doubt=doubt,
            remarks=remarks,
            disc_leeway=disc.leeway / disc.outline.diameter,
            cup_leeway=cup.leeway / disc.outline.diameter if cup else None,
            heatmap=sighting.heatmap,
        )


def _sightings(photo: Photo) -> list[_Sighting]:
    fields = find_fields(photo)
    if len(fields) == 1:
        return [_Sighting(photo, photo.box, fields[0])]
    (x1, y1), (x2, y2) = (fov.box.centre for fov in fields)
    middle = (y1 + y2) / 2
    above_and_below = [Box(0, 0, photo.width, middle), Box(0, middle, photo.width, photo.height - middle)]
    regions = _left_and_right(photo, (x1 + x2) / 2) if abs(x2 - x1) > abs(y2 - y1) else above_and_below
    return [_Sighting(photo, region, fov) for region, fov in zip(regions, fields, strict=True)]


def _left_and_right(photo: Photo, middle: float) -> list[Box]:
    return [Box(0, 0, middle, photo.height), Box(middle, 0, photo.width - middle, photo.height)]


def _halves(photo: Photo, middle: float) -> list[_Sighting]:
    return [_Sighting(photo, half, find_fields(photo, half)[0]) for half in _left_and_right(photo, middle)]


def _eye_trust(logit: float, disc: Point, fov: Box) -> float:
    """How much the finder's vote counts. With the disc in the middle, a hesitant one rests on the lighting alone."""
    by_side = float(np.interp(abs(disc[0] - fov.centre[0]) / fov.width, (0.1, 0.25), (0.15, 1)))
    return max(by_side, min(abs(logit) / SURE_EYE_LOGIT, 1))


def _side_by_side(discs: list[Trace], fov: Box) -> bool:
    """Two sure discs of one size, one in each half of a wide picture that has no gap in the middle."""
    if len(discs) < 2 or discs[1].peak < 0.8 or fov.width < 1.25 * fov.height:
        return False
    a, b = discs[0].outline, discs[1].outline
    apart = (a.centre[0] - fov.centre[0]) * (b.centre[0] - fov.centre[0]) < 0
    return apart and 0.7 < a.diameter / b.diameter < 1.4 and abs(a.centre[1] - b.centre[1]) < 0.25 * fov.height


def _outline(sighting: _Sighting, box: Box, crop: Pixels, prediction: Prediction) -> bool:
    """Take the outliner's result. False when the crop was aimed too badly, and another pass is due."""
    sighting.crop = crop
    for part, views in prediction.maps.items():
        sighting.vagueness[part] = vagueness(views)
        sighting.traces.pop(part, None)
        if found := trace(views.mean(axis=0), box):
            sighting.traces[part] = found[0]
    if "disc" not in sighting.traces or sighting.traces["disc"].peak < MIN_DISC_PROBABILITY:
        sighting.reason = NO_DISC
        return True
    assert sighting.aim is not None
    aimed, sighting.aim = sighting.aim, sighting.traces["disc"].outline.box
    size, aimed_size = max(sighting.aim[2:]), max(aimed[2:])
    shift = float(np.hypot(*np.subtract(sighting.aim.centre, aimed.centre)))
    return bool(abs(np.log(size / aimed_size)) < 0.1 and shift < 0.1 * size)
