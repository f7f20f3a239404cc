"""A screenful of easy eyes, to accept at once."""

import time
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QKeyEvent, QPainter, QPixmap
from PySide6.QtWidgets import QGridLayout, QToolButton, QWidget

from fundus_viewer.errors import FundusError
from fundus_viewer.exchange import readout
from fundus_viewer.exchange.pictures import disc_box, overlay
from fundus_viewer.gui import theme
from fundus_viewer.gui.link import Link
from fundus_viewer.gui.widgets import STRETCH, Dialog, button, label, row, to_image
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.review.sheets import Sheet
from fundus_viewer.study.records import Entry
from fundus_viewer.study.rows import Row

COLUMNS, ROWS, SIDE = 6, 3, 168


class Tile(QToolButton):
    """Checked while it is to be accepted. It can be so only once its picture is on show."""

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.setCheckable(True)
        self.setIconSize(QSize(SIDE, SIDE))
        self.setFixedSize(SIDE + 12, SIDE + 28)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.setStyleSheet(
            f"QToolButton {{ border: 2px solid {theme.SURFACE}; color: {theme.MUTED}; }}"
            f"QToolButton:checked {{ color: {theme.TEXT}; }} QToolButton:focus {{ border-color: {theme.ACCENT}; }}"
        )
        self._vcdr = ""
        self.toggled.connect(self._label)

    def clear(self) -> None:
        self.sheet, self._vcdr = None, ""
        self.setIcon(QIcon())
        self.setChecked(False)
        self.setEnabled(False)
        self.setText("")

    def show_eye(self, sheet: Sheet, image: QImage, vcdr: str) -> None:
        self.sheet, self._vcdr = sheet, vcdr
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
    def __init__(self, parent: QWidget, link: Link) -> None:
        super().__init__(parent, "Easy eyes", 1130, 660)
        self._link, self._session = link, link.session
        self._seen: set[str] = set()
        self._awaited = 0
        self.tiles = [Tile() for _ in range(COLUMNS * ROWS)]
        grid = QGridLayout()
        grid.setSpacing(2)
        for number, tile in enumerate(self.tiles):
            grid.addWidget(tile, number // COLUMNS, number % COLUMNS)
            tile.toggled.connect(self._count)
        self._note = label(role="muted")
        self.accept_all = button("", self._accept_page, "primary")
        self.lay_out(grid, row(self._note, STRETCH, self.accept_all, button("Close", self.reject)))
        self._next_page()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():  # a held Enter must not accept the next page
            super().keyPressEvent(event)

    def _next_page(self) -> None:
        listing = self._session.listing
        easy = (listing.rows[key] for key in listing.order if key not in self._seen)
        easy = (
            each
            for each in easy
            if each.status == "automatic" and not (each.doubtful or each.grading.flagged or each.entry.missing)
        )
        page = [each for _, each in zip(self.tiles, easy, strict=False)]
        self._seen |= {each.id for each in page}
        self._awaited = len(page)
        for tile in self.tiles:
            tile.clear()
        for tile, shown in zip(self.tiles, page, strict=False):
            render = partial(self._render, shown.entry, round(SIDE * self.devicePixelRatioF()))
            self._link.background.run(render, partial(self._show, tile, shown), self)
        hint = "Click, or press Space on, any eye that needs a closer look. Doubtful eyes are not shown here."
        self._note.setText(hint if page else "There are no more easy, unreviewed eyes in the list.")
        self._count()

    def _render(self, entry: Entry, side: int) -> tuple[Sheet, QImage] | None:
        study = self._link.study
        try:
            analysis, photo = study.analysis(entry.id), read_photo(study.photo_path(entry), ANALYSIS_SIDE)
        except FundusError:
            return None
        if analysis is None or analysis.outlines is None or photo.fingerprint != entry.fingerprint:
            return None
        picture = overlay(photo, disc_box(analysis.outlines.disc, 1.4), side, analysis.outlines)
        return Sheet(entry, time.monotonic(), analysis=analysis), to_image(picture)

    def _show(self, tile: Tile, shown: Row, rendered: tuple[Sheet, QImage] | None) -> None:
        self._awaited -= 1
        if rendered:
            settings = self._session.settings
            tile.show_eye(*rendered, "▲ " * bool(shown.vcdr_flagged(settings)) + readout.vcdr_text(shown, settings))
        if tile is self.tiles[0]:
            tile.setFocus()
        self._count()

    def _count(self) -> None:
        self.accept_all.setText(f"Accept {sum(tile.isChecked() for tile in self.tiles)} and go on")
        self.accept_all.setEnabled(not self._awaited and any(tile.sheet for tile in self.tiles))

    def _accept_page(self) -> None:
        self._session.accept_in_grid([tile.sheet for tile in self.tiles if tile.sheet and tile.isChecked()])
        self._link.noticed.emit("Accepted in the grid. Ctrl+Z on the photo takes the last screenful back.")
        self._next_page()
