"""The log file, for errors that nobody foresaw."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler, RotatingFileHandler
from pathlib import Path

from fundus_viewer.errors import FundusError
from fundus_viewer.files import data_folder


def log_file() -> Path:
    return data_folder() / "fundus-viewer.log"


def explained(error: BaseException) -> str:
    """What to tell the user. An error that was not written for them goes to the log."""
    if isinstance(error, FundusError):
        return str(error)
    _log("".join(traceback.format_exception(error)))
    what = f"{type(error).__name__}: {error}"
    return f"Something unexpected went wrong: {what}\nYour work is saved. Details are in {log_file()}."


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """The list has them once the block is over."""
    messages: list[str] = []
    handler, logger = BufferingHandler(capacity=sys.maxsize), logging.getLogger("fundus_viewer")
    logger.addHandler(handler)
    try:
        yield messages
    finally:
        logger.removeHandler(handler)
        messages += [record.getMessage() for record in handler.buffer]


def _log(details: str) -> None:
    with suppress(OSError):  # a full disk must not hide the error itself
        log_file().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_file(), maxBytes=2**20, backupCount=1, encoding="utf-8", errors="replace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        handler.handle(logging.makeLogRecord({"msg": details}))
        handler.close()
