"""Where the program's files live, and writing one so that a failure leaves the earlier one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from fundus_viewer.errors import FundusError


@contextmanager
def written_aside(target: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that replaces `target` once the block has succeeded."""
    scratch = target.with_name(f".{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            if durable:
                with scratch.open("r+b") as file:
                    os.fsync(file.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise FundusError(f"Cannot write {target}: {error.strerror or error}.") from error


def copy_aside(source: Path, target: Path) -> None:
    if source.resolve() != target.resolve():
        with written_aside(target) as scratch:
            shutil.copyfile(source, scratch)


def bundled(name: str) -> Path:
    """`models` or `resources`: inside the installed package, or beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def data_folder() -> Path:
    """Where this user's preferences, log, unsent edits and studies of read-only folders live."""
    return Path(os.environ.get("FUNDUS_VIEWER_HOME") or platformdirs.user_data_dir("fundus-viewer", appauthor=False))
