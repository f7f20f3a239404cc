"""Step 3: the outlines, from a crop that is aimed again until it sits on the disc."""

import math
from collections.abc import Sequence
from dataclasses import replace

from fundus_viewer.vision.doubt import vagueness
from fundus_viewer.vision.pipeline.finding import POSSIBLE, reaches
from fundus_viewer.vision.pipeline.looking import Look, look
from fundus_viewer.vision.pipeline.stages import Found, Outlined, Reason, Refused
from fundus_viewer.vision.runner import Runner

MAX_PASSES = 3


def outline_discs(outliner: Runner, found: Sequence[Found], passes: int = MAX_PASSES) -> list[Outlined | Refused]:
    looks = look(outliner, [(each.frame, each.aim) for each in found])
    results = list(map(_outlined, found, looks))
    badly_aimed = [each for each in results if isinstance(each, Outlined) and not _was_well_aimed(each)]
    if passes == 1 or not badly_aimed:
        return results
    aimed_anew = [replace(each.found, aim=each.disc.box) for each in badly_aimed]
    better: dict[Outlined | Refused, Outlined | Refused] = dict(
        zip(badly_aimed, outline_discs(outliner, aimed_anew, passes - 1), strict=True)
    )
    return [better.get(each, each) for each in results]


def _outlined(found: Found, seen: Look) -> Outlined | Refused:
    maps = seen.prediction.maps
    traces = {name: strongest for name in maps for strongest in seen.traces(name)}
    if "disc" not in maps and found.disc:  # Sevastopolsky's second network draws the cup alone
        traces["disc"] = found.disc
    if not reaches(traces.get("disc"), POSSIBLE):
        return Refused.after(found, Reason.NO_DISC)
    return Outlined(
        found=found,
        traces=traces,
        vagueness={name: vagueness(maps[name]) for name in maps},
        crop=seen.picture,
        seen=seen.box,
    )


def _was_well_aimed(outlined: Outlined) -> bool:
    """Within a tenth, in size and in place."""
    aim, disc = outlined.found.aim, outlined.disc.box
    growth = max(disc.size) / max(aim.size)
    return abs(math.log(growth)) < 0.1 and math.dist(disc.centre, aim.centre) < 0.1 * max(disc.size)
