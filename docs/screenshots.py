"""Make the README's screenshot from the public-domain sample. With a folder, also picture every dialog there."""

import shutil
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication, QDialog

from benchmarks.common import scratch_folder
from fundus_viewer.gui.application import prepare
from harness.samples import SAMPLE, another_eye, grade, run, save
from harness.window import DIALOGS, TOP, Grader, pause


def shoot(widget, path):
    pause(0.7)
    widget.grab().save(str(path), quality=88)


def picture_the_sample(scratch):
    (folder := scratch / "Sample").mkdir()
    shutil.copy(SAMPLE, folder)
    grader = Grader(folder, "Grader 1")
    grader.wait_for_outlines()
    grader.press("V")
    grader.drag_edge("cup", TOP, (0, 3))
    shoot(grader.window, Path(__file__).with_name("window.jpg"))
    grader.close()


def picture_the_dialogs(scratch, out):
    folder = scratch / "Study"
    for seed in range(8):
        save(folder / f"{seed // 6}_{'OD' if seed % 2 else 'OS'}_202{seed // 2}0105.jpg", another_eye(seed))
    save(folder / "no disc.jpg", another_eye(0)[200:600, 300:700])
    run("analyze", folder)
    run("patients", folder, "--pattern", "{patient}_{eye}_{visit}", "--grader", "Lead")
    for position, vcdrs in enumerate([(0.4, 0.7), (0.45, 0.5), (0.6, 0.55), (0.3, 0.35)]):
        for name, vcdr in zip(("Grader 1", "Grader 2"), vcdrs, strict=True):
            grade(folder, name, vcdr, position)
    grader = Grader(folder, "Lead")
    grader.window.setGeometry(grader.window.screen().availableGeometry())
    grader.press("Right")
    for command in DIALOGS:
        grader.choose(command)
        shoot(dialog := grader.dialog(QDialog), out / f"{command}.png")
        dialog.reject()
    grader.window.show_help()
    shoot(dialog := grader.dialog(QDialog), out / "help.png")
    dialog.reject()
    for command in ("fellow", "adjudicate"):
        grader.choose(command)
        shoot(grader.window, out / f"{command}.png")
        grader.choose(command)
    grader.session.go_to(grader.session.listing.order[-1])
    shoot(grader.window, out / "failed.png")
    grader.close()
    (empty := scratch / "Empty").mkdir()
    grader = Grader()
    shoot(grader.window, out / "welcome.png")
    grader.window.open_folder(empty)
    shoot(grader.window, out / "empty.png")
    grader.close()


if __name__ == "__main__":
    application = QApplication([])
    prepare(application)
    with scratch_folder() as temporary:
        picture_the_sample(temporary)
        if sys.argv[1:]:
            picture_the_dialogs(temporary, Path(sys.argv[1]))
