"""What became of one file that was given to a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.photos.miniatures import Miniature
from fundus_viewer.photos.photo import Photo, PhotoError


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Its photo without the pixels and an analysis for each eye in it, or why it could not be read."""

    photo: Photo | None = None
    miniature: Miniature | None = None
    analyses: Sequence[Analysis] = ()
    error: PhotoError | None = None
