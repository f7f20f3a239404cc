"""A screenful of easy eyes, to accept at once."""

import time
from functools import partial
from itertools import islice

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange import readout
from fundus_viewer.exchange.pictures import disc_box, overlay
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label, to_image
from fundus_viewer.review.loading import LoadedEye
from fundus_viewer.study.rows import Row, load_proposal
from fundus_viewer.style.style import Style

COLUMNS, ROWS, SIDE = 6, 3, 168  # at most
TILE = QSize(SIDE + 12, SIDE + 28)
_AROUND_THE_TILES = QSize(40, 70)


class Tile(QToolButton):
    """Checked while it is to be accepted. It can be so only once its picture is on show."""

    def __init__(self) -> None:
        super().__init__()
        self.eye: LoadedEye | None = None
        self.setCheckable(True)
        self.setIconSize(QSize(SIDE, SIDE))
        self.setFixedSize(TILE)
        self.setAccessibleName("Accept this eye")
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.setStyleSheet(
            f"QToolButton {{ border: 2px solid {theme.SURFACE}; color: {theme.MUTED}; }}"
            f"QToolButton:checked {{ color: {theme.TEXT}; }} QToolButton:focus {{ border-color: {theme.ACCENT}; }}"
        )
        self._vcdr = ""
        self.toggled.connect(self._label)

    def clear(self) -> None:
        self.eye, self._vcdr = None, ""
        self.setIcon(QIcon())
        self.setChecked(False)
        self.setEnabled(False)
        self.setText("")

    def show_eye(self, eye: LoadedEye, image: QImage, vcdr: str) -> None:
        self.eye, self._vcdr = eye, vcdr
        dimmed = image.copy()
        with QPainter(dimmed) as painter:
            painter.fillRect(dimmed.rect(), QColor(0, 0, 0, 170))
        icon = QIcon(QPixmap.fromImage(dimmed))
        icon.addPixmap(QPixmap.fromImage(image), QIcon.Mode.Normal, QIcon.State.On)
        self.setIcon(icon)
        self.setEnabled(True)
        self.setChecked(True)

    def _label(self) -> None:
        self.setText(f"✓ {self._vcdr}" if self.isChecked() else "left for later")


class GridDialog(Dialog):
    def __init__(self, parent: QWidget, controller: StudyController) -> None:
        super().__init__(parent, "Easy eyes", 1130, 660)
        self._controller, self._session = controller, controller.session
        self._seen: set[str] = set()
        self._styles: dict[str, Style] = {}  # of the page on show, by the entry's key
        self._awaited = 0
        room = self.size() - _AROUND_THE_TILES
        columns, rows = min(room.width() // TILE.width(), COLUMNS), min(room.height() // TILE.height(), ROWS)
        self.tiles = [Tile() for _ in range(columns * rows)]
        grid = QGridLayout()
        grid.setSpacing(2)
        for number, tile in enumerate(self.tiles):
            grid.addWidget(tile, number // columns, number % columns)
            tile.toggled.connect(self._count)
        self._note = label(role="muted")
        self.accept_all = button("", self._accept_page, "primary")
        self.lay_out(grid, hbox(self._note, STRETCH, self.accept_all, button("Close", self.reject)))
        self._next_page()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():  # a held Enter must not accept the next page
            super().keyPressEvent(event)

    def _next_page(self) -> None:
        listing = self._session.listing
        unseen = (listing.rows[key] for key in listing.order if key not in self._seen)
        chosen = [row.id for row in islice(filter(_is_easy, unseen), len(self.tiles))]
        self._seen.update(chosen)
        page = list(filter(_is_easy, listing.snapshot.up_to_date(chosen)))
        self._styles = {row.id: row.perspective.style for row in page}
        self._awaited = len(page)
        for tile in self.tiles:
            tile.clear()
        for tile, row in zip(self.tiles, page, strict=False):
            render = partial(self._render, row, round(SIDE * self.devicePixelRatioF()))
            self._controller.worker.run(render, partial(self._show, tile, row), self)
        hint = "Click, or press Space on, any eye that needs a closer look. Doubtful eyes are not shown here."
        self._note.setText(hint if page else "There are no more easy, unreviewed eyes in the list.")
        self._count()

    def _render(self, row: Row, side: int) -> tuple[LoadedEye, QImage] | None:
        try:
            study = self._session.study_of(row.entry)
            proposal, photo = load_proposal(study, row), study.read_photo(row.entry)
        except FundusError:
            return None
        if proposal is None or proposal.marks is None:
            return None
        picture = overlay(photo, disc_box(proposal.marks.disc, 1.4), side, proposal.marks)
        return LoadedEye(row.entry, time.monotonic(), analysis=proposal.evidence), to_image(picture)

    def _show(self, tile: Tile, row: Row, rendered: tuple[LoadedEye, QImage] | None) -> None:
        self._awaited -= 1
        if rendered:
            tile.show_eye(*rendered, readout.vcdr_with_flag(row))
        if tile is self.tiles[0]:
            tile.setFocus()
        self._count()

    def _count(self) -> None:
        self.accept_all.setText(f"Accept {sum(tile.isChecked() for tile in self.tiles)} and go on")
        self.accept_all.setEnabled(not self._awaited and any(tile.eye for tile in self.tiles))

    def _accept_page(self) -> None:
        self._session.accept_in_grid([tile.eye for tile in self.tiles if tile.eye and tile.isChecked()], self._styles)
        self._controller.noticed.emit("Accepted in the grid. Undo takes the last screenful back.")
        self._next_page()


def _is_easy(row: Row) -> bool:
    return row.status == "automatic" and not (row.doubtful or row.grading.flagged or row.entry.missing)
