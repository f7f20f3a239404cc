"""Step 1: which parts of a photo show an eye each."""

from collections.abc import Sequence

from fundus_viewer.anatomy.outline import Box
from fundus_viewer.photos.field import find_fields
from fundus_viewer.photos.photo import Photo
from fundus_viewer.vision.pipeline.stages import Found, Frame, Refused


def frames_of(photo: Photo) -> list[Frame]:
    """One, or two for a photo with two lit fields."""
    fields = find_fields(photo)
    if len(fields) == 1:
        return [Frame(photo, photo.box, fields[0])]
    (x1, y1), (x2, y2) = (field.box.centre for field in fields)
    are_side_by_side = abs(x2 - x1) > abs(y2 - y1)
    regions = _left_and_right(photo, (x1 + x2) / 2) if are_side_by_side else _above_and_below(photo, (y1 + y2) / 2)
    return [Frame(photo, region, field) for region, field in zip(regions, fields, strict=True)]


def frame_in(photo: Photo, region: Box) -> Frame:
    return Frame(photo, region, find_fields(photo, region)[0])


def halves_of(of_photo: Sequence[Found | Refused]) -> list[Frame]:
    """Two pictures with no gap between them show only once the finder has seen two discs. Else, nothing."""
    match of_photo:
        case [Found(has_twin=True, frame=frame)]:
            middle, _ = frame.field.box.centre
            return [frame_in(frame.photo, half) for half in _left_and_right(frame.photo, middle)]
    return []


def _left_and_right(photo: Photo, middle: float) -> list[Box]:
    return [Box(0, 0, middle, photo.height), Box(middle, 0, photo.width - middle, photo.height)]


def _above_and_below(photo: Photo, middle: float) -> list[Box]:
    return [Box(0, 0, photo.width, middle), Box(0, middle, photo.width, photo.height - middle)]
