"""The log file, for errors that nobody foresaw."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from fundus_viewer.files import data_folder


def log_file() -> Path:
    return data_folder() / "fundus-viewer.log"


def log_unexpected(details: str) -> None:
    with suppress(OSError):  # a full disk must not hide the error itself
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), maxBytes=2**20, backupCount=1, encoding="utf-8", errors="replace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.handle(logging.makeLogRecord({"msg": details}))
        handler.close()
