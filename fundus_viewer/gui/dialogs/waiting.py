"""Showing a job's progress, with a way to cancel it."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QProgressBar, QWidget

from fundus_viewer.gui.background.jobs import Job
from fundus_viewer.gui.widgets.basics import STRETCH, Dialog, button, hbox, label, tell
from fundus_viewer.progress import Progress


def wait_for(parent: QWidget, title: str, job: Job, then: Callable[[Any], None]) -> None:
    """Grading can go on meanwhile."""
    dialog, stage, bar = Dialog(parent, title, 360, 110), label(f"{title}…"), QProgressBar(maximum=0)
    dialog.lay_out(stage, bar, hbox(STRETCH, button("Cancel", dialog.reject)))

    def show(progress: object) -> None:
        if isinstance(progress, Progress):
            stage.setText(progress.stage)
            bar.setRange(0, progress.total)
            bar.setValue(progress.done)

    dialog.rejected.connect(job.stop)
    job.reported.connect(show)
    job.succeeded.connect(dialog.accept)
    job.failed.connect(dialog.accept)
    job.succeeded.connect(then)
    job.failed.connect(lambda message: tell(parent, title, message, warning=True))
    dialog.show()
