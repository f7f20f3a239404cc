"""What this computer remembers between runs."""

from pathlib import Path

from PySide6.QtCore import QSettings

from fundus_viewer.files import data_folder

RECENT_FOLDERS = 8


class Preferences:
    def __init__(self) -> None:
        self._stored = QSettings(str(data_folder() / "preferences.ini"), QSettings.Format.IniFormat)

    def text(self, name: str) -> str:
        return str(self._stored.value(name, ""))

    def put(self, name: str, value: str) -> None:
        self._stored.setValue(name, value)
        self._stored.sync()

    @property
    def recent(self) -> list[Path]:
        return [Path(line) for line in self.text("recent").split("\n") if line]

    def opened(self, folder: Path) -> None:
        folders = [folder, *(other for other in self.recent if other != folder)]
        self.put("recent", "\n".join(map(str, folders[:RECENT_FOLDERS])))
