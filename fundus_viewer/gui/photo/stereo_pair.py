"""The photo, and beside it the other half of a stereo pair, zoomed and panned in step."""

from PySide6.QtWidgets import QBoxLayout, QWidget

from fundus_viewer.anatomy.analysis import Analysis
from fundus_viewer.anatomy.outline import Point
from fundus_viewer.gui.photo.photo_view import PhotoView
from fundus_viewer.gui.photo.scene import Scene
from fundus_viewer.gui.widgets.basics import hbox

_Direction = QBoxLayout.Direction


class StereoPair(QWidget):
    """The other half has no outlines: the cup's depth moves its edge between the two."""

    def __init__(self, view: PhotoView) -> None:
        super().__init__()
        self._view, self.other_half = view, _OtherHalf(view.display, "The other half of the stereo pair")
        self._shift: Point = (0, 0)
        self.other_half.hide()
        self._halves = hbox(view, self.other_half, spacing=2)
        self.setLayout(self._halves)
        view.looked_elsewhere.connect(self._lead)
        self.other_half.looked_elsewhere.connect(self._follow)

    def show_other_half(self, analysis: Analysis | None) -> None:
        shift = analysis.stereo_shift if analysis and self._view.scene.pyramid else None
        self.other_half.setVisible(shift is not None)
        self._view.has_inset = self.other_half.has_inset = shift is None  # it would spoil the depth
        self.other_half.set_scene(Scene(pyramid=self._view.scene.pyramid if shift else None))
        if shift:
            self._shift = shift
            self._halves.setDirection(_Direction.LeftToRight if sum(shift) > 0 else _Direction.RightToLeft)
            self._lead()

    def _lead(self) -> None:
        self.other_half.follow(self._view, self._shift)

    def _follow(self) -> None:
        across, down = self._shift
        self._view.follow(self.other_half, (-across, -down))


class _OtherHalf(PhotoView):
    def fit(self) -> None:
        """It goes where the first half does."""
