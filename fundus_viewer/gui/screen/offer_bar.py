"""The strip in which the window suggests joining studies, a profile, the style or a retraining run."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from fundus_viewer.errors import FundusError
from fundus_viewer.gui.background.controller import StudyController
from fundus_viewer.gui.widgets.basics import button, hbox, label
from fundus_viewer.review.offers import Offer, next_offer, offer_to_join
from fundus_viewer.study.folders import Folder
from fundus_viewer.study.rows import Row
from fundus_viewer.study.store import Study
from fundus_viewer.style.style import Style

EVERY_MILLISECONDS = 700  # at most, and only after the list has changed
ROWS_A_MILLISECOND = 10


class OfferBar(QWidget):
    def __init__(self, controller: StudyController, request: Callable[[str], None]) -> None:
        super().__init__()
        self._controller, self._request = controller, request
        self._offer: Offer | None = None
        self._answers = 0  # an offer that was found before the latest answer is out of date
        self.text = label(wrap=True)
        self.yes = button("", self._accept, "primary", in_window=True)
        self.no = button("No thanks", self._decline, in_window=True)
        layout = hbox(self.text, self.yes, self.no, margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()
        self._due = QTimer(self, singleShot=True)
        self._due.timeout.connect(self._look)
        controller.session.listing.rows_changed.connect(self._look_soon)

    def _look_soon(self) -> None:
        if not self._due.isActive():  # going through a long list takes a while, and the window shares the processor
            self._due.start(max(EVERY_MILLISECONDS, len(self._controller.session.listing.rows) // ROWS_A_MILLISECOND))

    def _look(self) -> None:
        session = self._controller.session
        study = session.study
        style = session.listing.snapshot.perspectives[study.home].style
        find = partial(_find, session.folder, study, session.rows_of(study), style)
        self._controller.worker.run(find, partial(self._show, self._answers), self)

    def _show(self, answers: int, offer: Offer | None) -> None:
        if answers != self._answers or QApplication.mouseButtons():  # the photo must not shift under a drag
            self._look_soon()
            return
        self._offer = offer
        if offer:
            self.text.setText(offer.text)
            self.yes.setText(offer.yes)
        self.setVisible(offer is not None)

    def _accept(self) -> None:
        if self._offer is None:
            return
        if isinstance(self._offer.accept, str):
            self._decline()  # so that it does not come back meanwhile
            self._request(self._offer.accept)
        else:
            self._controller.change_study(self._offer.accept)
            self._answered()

    def _decline(self) -> None:
        if self._offer:
            self._controller.worker.run(self._offer.decline)
        self._answered()

    def _answered(self) -> None:
        self._answers += 1
        self.hide()


def _find(folder: Folder, study: Study, rows: list[Row], style: Style) -> Offer | None:
    with suppress(FundusError):  # a study that is out of reach raises its own alarm
        return offer_to_join(folder) or next_offer(study, rows, style)
    return None
