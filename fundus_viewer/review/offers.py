"""What the window suggests by itself, one thing at a time. Finding one takes the disk."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from statistics import fmean, median
from typing import NamedTuple

from fundus_viewer.anatomy.outline import dice
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.proposal import in_style
from fundus_viewer.study.rows import Row
from fundus_viewer.study.settings import Settings
from fundus_viewer.study.store import Study
from fundus_viewer.style.eyes import can_be_styled
from fundus_viewer.style.style import Style
from fundus_viewer.training import queue
from fundus_viewer.workflows.profiles import list_profiles, use_profile
from fundus_viewer.workflows.retrain import last_result

EYES_TO_RECOGNISE, LEAST_EYES_TO_RECOGNISE = 40, 3
LEAST_SHARE = 0.5  # of the photos, that look like a profile's camera
NEW_CORRECTIONS_FOR_A_RUN = 20
GROWTH_FOR_ANOTHER_RUN = 1.5
GOOD_DICE = 0.93  # proposals that come this close leave a run little to gain
GOOD_RANGE = 0.1  # so does a style whose range of the vCDR is this narrow
EYES_TO_JUDGE, LEAST_EYES_TO_JUDGE = 40, 10


class Offer(NamedTuple):
    text: str
    yes: str
    accept: Callable[[], object] | str  # what it writes to the study, or the name of a command
    decline: Callable[[], object]


def offer_to_join(folder: Folder) -> Offer | None:
    """Until it is declined for every study that is there."""
    unasked = [study for study in folder.subfolder_studies if not study.get("declined join")]
    if len(folder.studies) < 2 or not unasked or any(study.settings().masked for study in folder.studies):
        return None

    def decline() -> None:
        for study in unasked:
            study.set(**{"declined join": True})

    text = (
        f"These photos belong to {len(folder.studies)} separate studies. Join them, so that patients' visits connect?"
    )
    return Offer(text, "Join…", "join", decline)


def next_offer(study: Study, rows: Sequence[Row], style: Style) -> Offer | None:
    """A frozen or masked study is its lead's business."""
    settings = study.settings()
    if settings.frozen or settings.masked or settings.hide_model:
        return None
    return _profile(study, settings, rows) or _style(study) or _retraining(study, settings, rows, style)


def _style(study: Study) -> Offer | None:
    if study.get("style") is not None:
        return None
    text = "Proposals can follow how this study's graders draw. That changes the numbers of unreviewed eyes only."
    return Offer(text, "Turn it on", partial(study.set, style=True), partial(study.set, style=False))


def _profile(study: Study, settings: Settings, rows: Sequence[Row]) -> Offer | None:
    """Only to a study that has no model or style of its own yet."""
    if settings.profile or settings.model or study.get("declined profile") or any(row.style for row in rows):
        return None
    analysed = list(islice(filter(can_be_styled, (row.entry.summary for row in rows)), EYES_TO_RECOGNISE))
    more_to_come = any(row.status == "pending" for row in rows)
    if len(analysed) < (LEAST_EYES_TO_RECOGNISE if more_to_come else 1):
        return None
    fitting = [(share, profile) for profile in list_profiles() if (share := profile.share_of(analysed)) >= LEAST_SHARE]
    if not fitting:
        return None
    _, profile = max(fitting, key=lambda pair: round(pair[0], 1))
    text = f"These photos look like those of the profile “{profile.name}”. Start from what it has learned?"
    decline = partial(study.set, **{"declined profile": True})
    return Offer(text, "Use the profile", partial(use_profile, study, profile.name), decline)


def _retraining(study: Study, settings: Settings, rows: Sequence[Row], style: Style) -> Offer | None:
    labelled = queue.queued([row for row in rows if row.reviewed])
    corrected = [row for row in labelled if row.status == "corrected"]
    new = [row for row in corrected if settings.model in ("", row.model)]  # the others came before its training
    last = last_result(study)
    asked_at = max(last.corrected if last else 0, study.get("declined retraining", 0))
    if len(new) < NEW_CORRECTIONS_FOR_A_RUN or len(corrected) < GROWTH_FOR_ANOTHER_RUN * asked_at:
        return None
    if not queue.readiness(labelled).outlines or _proposals_are_good(labelled, settings):
        return None
    if _style_is_good(style, labelled):
        return None
    text = f"{len(new)} eyes have needed correcting. Retraining on them is likely to help, and grading can go on."
    return Offer(text, "Retrain", "retrain now", partial(study.set, **{"declined retraining": len(corrected)}))


def _proposals_are_good(labelled: Sequence[Row], settings: Settings) -> bool:
    """Those with a style count alone, once there are enough: retraining has to beat the style."""
    proposed = [row for row in labelled if row.grading.proposal and settings.model in ("", row.model)]
    styled = [row for row in proposed if row.style]
    judged = styled if len(styled) >= LEAST_EYES_TO_JUDGE else proposed
    pairs = [(row.grading.marks, row.grading.proposal) for row in judged[:EYES_TO_JUDGE]]
    overlaps = [
        dice(graded.outline(name), proposal.outline(name))
        for graded, proposal in pairs
        if graded and proposal
        for name in ("disc", "cup")
        if graded.knows(name)
    ]
    return bool(overlaps) and fmean(overlaps) >= GOOD_DICE


def _style_is_good(style: Style, labelled: Sequence[Row]) -> bool:
    """Imported masks never had the style on show, so only its own estimate of its errors can tell."""
    proposals = in_style([row.proposal for row in labelled[:EYES_TO_JUDGE] if row.proposal], style)
    ranges = [each.styled.vcdr_range for each in proposals if each.styled and each.styled.vcdr_range]
    return len(ranges) >= LEAST_EYES_TO_JUDGE and median(high - low for low, high in ranges) <= GOOD_RANGE
