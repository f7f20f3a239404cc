"""What the window shows while nothing is open."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from fundus_viewer import RESEARCH_USE
from fundus_viewer.gui.widgets import STRETCH, button, column, label, row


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
        links = [button(str(folder), partial(open_folder, folder), "link") for folder in recent[:5]]
        middle = column(
            STRETCH,
            label("Fundus Viewer", "title"),
            label(
                "Open a folder of fundus photos, or drop one here.\nThe photos are never changed, "
                "and never leave this computer."
            ),
            row(button("Open a folder…", choose, "primary"), self.sample, STRETCH),
            *([label("Recent", "muted"), *links] if links else []),
            STRETCH,
            label(RESEARCH_USE, "muted"),
        )
        middle.setSpacing(12)
        self.setLayout(row(STRETCH, middle, STRETCH, margin=20))
