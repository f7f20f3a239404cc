"""How quickly the window starts and responds. Run it on a display, or under xvfb-run."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from benchmarks.common import command, examples, scratch_folder, seconds, show
from fundus_viewer.gui.application import prepare
from fundus_viewer.gui.dialogs.retraining.dialog import RetrainingDialog
from fundus_viewer.gui.preferences import Preferences
from harness.window import LEFT, TOP, Grader, pause, wait

EMPTY_WINDOW = """
import os, pyqtgraph
from PySide6.QtWidgets import QApplication
app = QApplication([]); window = pyqtgraph.GraphicsLayoutWidget(); window.resize(1366, 720); window.show()
app.processEvents(); os._exit(0)
"""
# The real command, which leaves as soon as the condition holds and has been painted.
OUR_WINDOW = """
import os
from PySide6.QtWidgets import QApplication
from fundus_viewer.cli.main import main
def watch(app):
    import time
    window = next(w for w in app.topLevelWidgets() if hasattr(w, "grading_screen"))
    while not ({condition}):
        app.processEvents(); time.sleep(0.002)
    app.processEvents(); os._exit(0)
QApplication.exec = watch
main({arguments!r})
"""


def launch(script):
    return seconds(lambda: subprocess.run([sys.executable, "-c", script], check=True))


def linked(folder, paths, count):
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.jpg").symlink_to(paths[number % len(paths)].resolve())
    return folder


def time_launch(scratch, photos):
    Preferences().put("grader", "Ann")
    empty, torch = (
        np.median([launch(script) for _ in range(5)]) for script in (EMPTY_WINDOW, "import os, torch; os._exit(0)")
    )
    ours = np.median([launch(OUR_WINDOW.format(condition="True", arguments=[])) for _ in range(5)])
    show("launch to a usable window", f"{ours:.2f} s; an empty one {empty:.2f} s; {ours / empty:.2f}×")
    for name, condition in (("photo", "True"), ("outline", "window.grading_screen.session.shown.marks")):
        condition = f"window.grading_screen and window.grading_screen.session.shown and {condition}"
        folders = [linked(scratch / f"{name}{n}", photos, 50) for n in range(3)]
        took = np.median(
            [launch(OUR_WINDOW.format(condition=condition, arguments=[str(folder)])) for folder in folders]
        )
        show(f"launch to the first {name} of a new folder", f"{took:.2f} s")
    show("twice a bare import of torch, plus the empty window", f"{2 * torch + empty:.2f} s")


def painted(work):
    """Milliseconds from an input until all that it causes has been handled and painted."""
    return 1000 * seconds(lambda: (work(), QApplication.processEvents()))


def frames(work_at):
    times = []
    for step in range(300):
        times.append(painted(partial(work_at, step)))
        time.sleep(0.008)
    return times


def dragged_frames(grader, start, sway):
    def move(step):
        grader.mouse(QEvent.Type.MouseMove, start + sway * np.sin([step / 7, step / 11]), held=LEFT)

    grader.drag(start, release=False)
    times = frames(move)
    grader.drag(start)
    return times


def time_frames(grader, during):
    view = grader.view
    times = {
        "drag": dragged_frames(grader, grader.marks.cup.points[TOP], 25),
        "zoom": frames(lambda step: view.zoom_by(0.96 if step // 30 % 2 == 0 else 1 / 0.96)),
        "pan": dragged_frames(grader, np.array(view.visible_box().corner) + 40, 9),
    }
    for name, each in times.items():
        show(
            f"{name} during {during}",
            "median {:.1f} ms, 99% {:.1f} ms, worst {:.1f} ms".format(*np.percentile(each, [50, 99, 100])),
        )


def time_grading(scratch):
    grader = Grader(linked(scratch / "large", [example.path for example in examples("idrid")], 3000))
    grader.wait_for_outlines()
    time_frames(grader, "analysis")
    for name, dwell in (("after half a second's look", 0.5), ("with no pause at all", 0)):
        times = [(pause(dwell), painted(partial(grader.press, "Right")))[1] for _ in range(20)]
        show(
            f"next photo, 12 MP, during analysis, {name}",
            f"median {np.median(times):.0f} ms, worst {max(times):.0f} ms",
        )
    for name, key in (("heatmap", "H"), ("contrast", "X"), ("accept and next", "Return")):
        pause(0.5)
        show(f"{name}, after its key", f"{painted(partial(grader.press, key)):.0f} ms")
    show("closing mid-analysis", f"{1000 * seconds(grader.close):.0f} ms")


def time_retraining(scratch):
    folder, masks = scratch / "site", scratch / "masks"
    for path in (folder, masks):
        path.mkdir()
    for example in examples("drishti")[:40]:
        shutil.copyfile(example.path, folder / example.path.name)
        mask = example.path.parent.parent / "masks" / f"{example.path.stem}.png"
        shutil.copyfile(mask, masks / mask.name)
    command("analyze", folder)
    command("import", folder, "--masks", masks, "--grader", "Ann")
    grader = Grader(folder)
    grader.press("Ctrl+R")
    dialog = grader.dialog(RetrainingDialog)
    dialog.start.click()
    wait(lambda: dialog.run.loss_plot.curves)
    dialog.hide()
    time_frames(grader, "retraining")
    grader.close()


def resident_megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def page_through(scratch, photos):
    grader = Grader(linked(scratch / "many", photos, 5001))
    wait(lambda: len(grader.session.listing.rows) > 5000)
    for number in range(1, 5001):
        grader.press("Right")
        if number in (100, 1000, 3000, 5000):
            engine = sum(resident_megabytes(child.pid) for child in multiprocessing.active_children())
            show(
                f"memory after paging through {number} photos",
                f"window {resident_megabytes(os.getpid()):.0f} MB, engine {engine:.0f} MB",
            )
    grader.close()


if __name__ == "__main__":
    with scratch_folder() as temporary:
        four_megapixels = [example.path for example in examples("drishti")]
        parts = {
            "launch": partial(time_launch, temporary, four_megapixels),
            "grading": partial(time_grading, temporary),
            "retraining": partial(time_retraining, temporary),
            "memory": partial(page_through, temporary, four_megapixels),
        }
        application = QApplication([])
        prepare(application)
        for part in sys.argv[1:] or parts:
            parts[part]()
