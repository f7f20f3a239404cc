"""The two hints that a newcomer gets on the photo, until they have accepted an eye."""

from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.review.session import Session

DRAG = "Drag a line where it is wrong.\nIf all is right, press Enter."
ENTER = "That is saved as a draft.\nEnter or Accept makes it final."


class FirstEye:
    def __init__(self, session: Session, preferences: Preferences) -> None:
        self._session, self._preferences = session, preferences
        self._is_over = bool(preferences.text("hint_seen"))

    @property
    def hint(self) -> str:
        shown = self._session.editable
        if self._is_over or shown is None or shown.marks is None:
            return ""
        return ENTER if shown.grading.status else DRAG

    def notice_acceptance(self) -> None:
        if not self._is_over and (shown := self._session.shown) and shown.marks and shown.grading.is_final:
            self._is_over = True
            self._preferences.put("hint_seen", "yes")
