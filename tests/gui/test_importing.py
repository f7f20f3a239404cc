from PySide6.QtWidgets import QFileDialog, QMessageBox

from fundus_viewer.gui.dialogs.importing import ImportDialog
from fundus_viewer.gui.dialogs.patients import PatientsDialog
from harness.outline_files import MASK, STEM
from harness.samples import report, retina, save
from harness.window import LEFT, wait


def test_an_import_is_shown_over_the_photos_before_it_is_stored(grader, folder, tmp_path, qtbot, monkeypatch):
    save(folder / f"{STEM}.jpg", retina())
    masks = save(tmp_path / "masks" / f"{STEM}.png", MASK).parent
    save(masks / "1_OD_20230105.png", MASK)  # a left eye's, for a right eye
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(masks))
    grader.choose("import")
    dialog = grader.dialog(ImportDialog)
    assert [(fate, vcdr) for _, fate, vcdr, _ in dialog.table.cells.rows] == [
        ("Refused", "0.60"),
        ("To be stored", "0.60"),
    ]
    wait(lambda: not dialog.picture.pixmap().isNull())
    assert {row["status"] for row in report(folder).values()} == {"automatic"}
    dialog.anywhere.click()
    wait(lambda: dialog.store.text() == "Store 2 eyes")
    qtbot.mouseClick(dialog.store, LEFT)
    assert grader.dialog(QMessageBox).text() == "2 stored, 0 skipped, 0 refused."
    wait(lambda: grader.session.row.status == "corrected")


def test_a_lists_encoding_is_asked_for(grader, tmp_path):
    (path := tmp_path / "list.csv").write_text(f"file;patient\n{STEM};Sørensen\n", "cp1252")
    grader.choose("patients")
    dialog = grader.dialog(PatientsDialog)
    dialog.read(path)
    wait(dialog.encoding.isVisible)
    dialog.encoding.setCurrentText("Western European")
    dialog.encoding.activated.emit(dialog.encoding.currentIndex())
    wait(dialog.apply.isEnabled)
    assert "Sørensen" in [patient for _, patient, *_ in dialog.table.cells.rows]
