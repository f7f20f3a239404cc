"""A value in the panel that a click can overrule."""

from collections.abc import Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPushButton

from fundus_viewer.review import decisions
from fundus_viewer.review.session import Session


class VerdictButton(QPushButton):
    def __init__(self, session: Session, name: str, title: str, verdicts: Mapping[object, str], key: str = "") -> None:
        """`name` is the field of `Grading`, and `verdicts` has the words for its values."""
        super().__init__()
        self._session, self._name = session, name
        self.setProperty("role", "verdict")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(title)
        self.setToolTip(f"Give your own verdict ({key})" if key else "Give your own verdict")
        menu = QMenu(self)
        self._choices = {
            verdict: menu.addAction(text, partial(session.decide, decisions.give_verdict, name, verdict))
            for verdict, text in {**verdicts, None: "Automatic"}.items()
        }
        menu.aboutToShow.connect(self._tick_own)
        self.setMenu(menu)

    def setText(self, text: str) -> None:
        super().setText(f" {text}")  # with a menu, Qt leaves out the padding

    def _tick_own(self) -> None:
        shown = self._session.editable
        for verdict, choice in self._choices.items():
            choice.setEnabled(shown is not None)
            choice.setCheckable(True)
            choice.setChecked(shown is not None and getattr(shown.grading, self._name) == verdict)
