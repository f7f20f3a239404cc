"""The top of the panel: the vCDR with its range, whose eye it is, and how far its grading has come."""

from functools import partial

from PySide6.QtWidgets import QWidget

from fundus_viewer.anatomy.analysis import EYES
from fundus_viewer.exchange import readout
from fundus_viewer.gui.panel.verdict_button import VerdictButton
from fundus_viewer.gui.widgets import theme
from fundus_viewer.gui.widgets.basics import STRETCH, button, hbox, label, set_role, vbox
from fundus_viewer.gui.widgets.compact import OneLine
from fundus_viewer.review import decisions
from fundus_viewer.review.session import Session
from fundus_viewer.study.rows import Row
from fundus_viewer.wording import joined

_RANGE_TIP = "This study's graders would draw within the range in nine of ten such eyes. It needs some reviewed eyes."


class Headline(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.vcdr, self._flag, self.range = label(role="figure"), label(role="caution"), label()
        self.vcdr.setAccessibleName("Vertical cup-to-disc ratio")
        self.range.setToolTip(_RANGE_TIP)
        self.eye = VerdictButton(session, "eye", "Eye", {eye: readout.EYE_NAMES[eye] for eye in EYES}, key="E")
        self.confirm_eye = button("Confirm", self._confirm_eye, "chip", in_window=True)
        self.confirm_eye.setToolTip("The eye is guessed from the photo. If the guess is wrong, click the guess.")
        self._identity, self._status = OneLine("muted", name="Patient"), OneLine(name="Status")
        self.style_note = label(role="muted", wrap=True, may_be_cut=True)
        beside = vbox(STRETCH, hbox(label("vCDR", "muted"), self._flag, STRETCH), self.range, STRETCH, spacing=0)
        eye = hbox(self.eye, self.confirm_eye, STRETCH)
        self.setLayout(vbox(hbox(self.vcdr, beside), eye, self._identity, self._status, self.style_note, spacing=2))

    def show_eye(self, row: Row | None) -> None:
        is_guess = row is not None and row.eye_source == "pixels"
        self.eye.setText(readout.eye_text(row) if row else readout.EYE_NAMES[None])
        set_role(self.eye, "guess" if is_guess else "verdict")
        self.confirm_eye.setVisible(is_guess and self._session.editable is not None)
        patient = f"Patient {row.facts.patient}" if row and row.facts.patient else ""
        self._identity.setText(joined(" · ", patient, readout.visit_text(row)) or row.file if row else "")

    def show_numbers(self, row: Row | None) -> None:
        self.vcdr.setText(readout.vcdr_text(row) if row else readout.UNKNOWN)
        self._flag.setText(f"  {readout.flag_text(row.settings.vcdr_flag)}" if row and row.vcdr_flagged else "")
        self._status.setText(_status_text(row) if row else "")
        self.range.setText(_range_text(row) if row else "")
        adjusted = readout.style_text(row) if row else ""
        if row and adjusted:
            self.style_note.setText(f"Outlines {adjusted}. Before that, the vCDR was {readout.number(row.model_vcdr)}.")
        self.style_note.setVisible(bool(adjusted))

    def _confirm_eye(self) -> None:
        if shown := self._session.shown:
            self._session.decide(partial(decisions.give_verdict, name="eye", verdict=shown.row.eye))


def _range_text(row: Row) -> str:
    if row.grading.cup_unjudgeable and row.vcdr is None:
        return "Cup cannot be judged"
    if likely := readout.range_text(row):
        return f"90% range {likely}"
    return "Too few eyes for a range" if row.status == "automatic" and row.settings.style else ""


def _status_text(row: Row) -> str:
    sign = theme.STATUS_STYLES[row.status].sign
    if row.status == "automatic":
        return f"{sign} Automatic, not reviewed"
    is_somebodys = row.grader and row.grading.status not in ("", "disputed")
    return joined(" by ", f"{sign} {row.status.capitalize()}", row.grader if is_somebodys else "")
