from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fundus_viewer.gui.dialogs.form import FormDialog
from fundus_viewer.study.form import FormField
from fundus_viewer.study.opening import open_study
from harness.samples import report
from harness.window import wait

FIRST = "1_OD_20230105.jpg"
PRESSURE = FormField(name="iop", label="IOP", kind="number")


def add_field(grader, dialog, name, kind):
    grader.click_on("Add a field", dialog)
    QTest.keyClicks(dialog.label, name)
    grader.click_on("Kind", dialog, then_pick=kind)
    wait(lambda: dialog.table.cells.rows[-1][:2] == (name, kind))


def test_a_lead_defines_fields_and_enter_waits_for_the_required_ones(grader, folder):
    grader.choose("form")
    dialog = grader.dialog(FormDialog)
    add_field(grader, dialog, "Rim pallor", "Choice")
    grader.click_on("Save", dialog)
    assert "“Rim pallor” needs 2 to 30 different choices" in dialog.message.text()
    dialog.choices.setPlainText("none\n\n marked \nnone")
    add_field(grader, dialog, "IOP", "Number")
    grader.click_on("Required to accept an eye", dialog)
    grader.click_on("Save", dialog)
    wait(lambda: grader.session.shown.answers_due)

    grader.press("Return")
    assert grader.session.row.status == "automatic"
    assert QApplication.focusWidget().accessibleName() == "IOP, required"
    grader.type("12/14")
    grader.press("Return", "Return")
    assert "“12/14” is not saved" in grader.window.status_bar.currentMessage()
    grader.press("Ctrl+A")
    grader.type("21,5")
    grader.press("Return")
    assert grader.session.shown.grading.answers == (("iop", 21.5),)
    grader.click_on("Rim pallor", then_pick="marked")
    wait(lambda: len(grader.session.shown.grading.answers) == 2)
    grader.press("Return")
    row = wait(lambda: (row := report(folder)[FIRST])["status"] == "accepted" and row)
    assert (row["form_rim_pallor"], row["form_iop"]) == ("marked", "21.5000")


def test_what_is_being_typed_stays_with_its_own_eye(sit_down, folder):
    open_study(folder).set(form=(PRESSURE,))
    grader = sit_down(folder)
    line = grader.screen.panel.own_fields.controls[PRESSURE]
    QTest.keyClicks(line, "18")
    grader.session.step(1)
    grader.wait_for_photo()
    assert line.text() == ""
    grader.window.close()
    assert [row["form_iop"] for row in report(folder).values()] == ["18.0000", "", "", ""]
