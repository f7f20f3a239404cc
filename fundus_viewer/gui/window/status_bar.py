"""Notices, the analysis's progress, who is grading, and the device."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QStatusBar

from fundus_viewer.gui.preferences import Preferences
from fundus_viewer.gui.widgets.basics import button, label
from fundus_viewer.progress import Progress

NOTICE_MILLISECONDS = 6000


class StatusBar(QStatusBar):
    cancel_requested = Signal()

    def __init__(self, preferences: Preferences, device: str) -> None:
        super().__init__()
        self._preferences, self._device = preferences, device
        self._activity, self.viewer, self.device_label = label(), label(role="muted"), label(role="muted")
        self.viewer.setMaximumWidth(300)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedSize(140, 8)
        self.cancel = button("Cancel", self._cancel, "link", in_window=True)
        self.retraining = label("Retraining…")
        for widget in (self.retraining, self._activity, self._bar, self.cancel, self.viewer, self.device_label):
            widget.setContentsMargins(6, 0, 6, 0)
            self.addPermanentWidget(widget)
        self.retraining.hide()
        self.setSizeGripEnabled(False)
        self.setMinimumHeight(28)
        self.show_progress(None)
        self.show_device(preferences.text(self._device_key))

    def show_notice(self, text: str) -> None:
        self.showMessage(text, NOTICE_MILLISECONDS)

    def show_progress(self, progress: Progress | None) -> None:
        for widget in (self._activity, self._bar, self.cancel):
            widget.setVisible(progress is not None)
        if progress:
            count = f" {progress.done:,} of {progress.total:,}" if progress.total else ""
            self._activity.setText(progress.stage + count)
            self._bar.setRange(0, progress.total)
            self._bar.setValue(progress.done)

    def show_device(self, name: str) -> None:
        """The last one is remembered, since finding out takes torch, which an analysed study never loads."""
        self.device_label.setText(f"Runs on: {name}" if name else "")
        if name != self._preferences.text(self._device_key):
            self._preferences.put(self._device_key, name)

    @property
    def _device_key(self) -> str:
        return f"device {self._device}"

    def _cancel(self) -> None:
        self.cancel_requested.emit()
        self.show_notice("Analysis cancelled. F5 takes it up again.")
