"""Step 4: refusing a disc that is made up, too small or cut."""

from collections.abc import Sequence

from fundus_viewer.vision.pipeline.finding import CLEAR, MIN_DISC_PIXELS, reaches
from fundus_viewer.vision.pipeline.looking import look_closer
from fundus_viewer.vision.pipeline.stages import Outlined, Reason, Refused
from fundus_viewer.vision.runner import Runner

MAX_VAGUENESS = 0.12
BEYOND_SUSPICION = 0.9995  # the finder's belief in most real discs, and in hardly any blob
MIN_DISC_SHARE = 0.055  # of the field's height; a 60° field is about 12 discs across
MAX_CUT = 0.15  # of the diameter; a smaller nick in the disc's side leaves the vCDR in view, and raises doubt


def check_discs(finder: Runner, knows_blobs: bool, outlined: Sequence[Outlined]) -> list[Outlined | Refused]:
    """The outliner draws something wherever it is aimed, so a suspect disc needs the finder to agree from closer."""
    suspects = [each for each in outlined if _is_suspect(each, knows_blobs)]
    seen_closer = look_closer(finder, [(each.frame, each.disc) for each in suspects])
    made_up = {each for each, closer in zip(suspects, seen_closer, strict=True) if not reaches(closer, CLEAR)}
    return [_checked(each, each in made_up) for each in outlined]


def _is_suspect(outlined: Outlined, knows_blobs: bool) -> bool:
    is_vague = outlined.vagueness.get("disc", 0) > MAX_VAGUENESS
    may_be_blob = knows_blobs and outlined.found.presence < BEYOND_SUSPICION
    return (is_vague or may_be_blob) and not outlined.found.pointed_out


def _checked(outlined: Outlined, is_made_up: bool) -> Outlined | Refused:
    diameter = outlined.disc.diameter
    if is_made_up or diameter < MIN_DISC_SHARE * outlined.frame.field.box.height:
        reason = Reason.NO_DISC
    elif diameter < MIN_DISC_PIXELS:
        reason = Reason.TOO_SMALL
    elif outlined.cut > MAX_CUT or not _poles_in_view(outlined):
        reason = Reason.DISC_CUT
    else:
        return outlined
    return Refused.after(outlined.found, reason)


def _poles_in_view(outlined: Outlined) -> bool:
    disc = outlined.disc
    return bool(outlined.frame.field.clearance(disc.poles).min() > -0.03 * disc.diameter)
