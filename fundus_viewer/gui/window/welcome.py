"""What the window shows while nothing is open."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from fundus_viewer.about import RESEARCH_USE
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, label, vbox

LINK_WIDTH = 600


class Welcome(QWidget):
    def __init__(
        self,
        choose: Callable[[], None],
        open_sample: Callable[[], None],
        open_folder: Callable[[Path], None],
        recent: Sequence[Path],
    ) -> None:
        super().__init__()
        self.sample = button("Try the sample photo", open_sample)
        links: list[QWidget] = [
            button(self._shortened(folder), partial(open_folder, folder), "link") for folder in recent[:5]
        ]
        if links:
            links.insert(0, label("Recent", "muted"))
        middle = vbox(
            STRETCH,
            label("Fundus Viewer", "title"),
            label(
                "Open a folder of fundus photos, or drop one here.\nThe photos are never changed, "
                "and never leave this computer."
            ),
            hbox(button("Open a folder…", choose, "primary"), self.sample, STRETCH),
            *links,
            STRETCH,
            label(RESEARCH_USE, "muted"),
        )
        middle.setSpacing(12)
        self.setLayout(hbox(STRETCH, middle, STRETCH, margin=20))

    def _shortened(self, folder: Path) -> str:
        return self.fontMetrics().elidedText(str(folder), Qt.TextElideMode.ElideMiddle, LINK_WIDTH)
