"""What this installation has and lacks."""

import ctypes
import math
import os
import platform
import sqlite3
import sys
import timeit
from collections.abc import Iterator
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING

from fundus_viewer.about import VERSION
from fundus_viewer.errors import FundusError
from fundus_viewer.files import bundled, data_folder

if TYPE_CHECKING:
    from fundus_viewer.vision.device import Device

SAME_VCDR = 0.005

# What Qt loads from the system, with its Debian package. Without one, Qt aborts with no useful word.
_QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_X11_LIBRARIES = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
}
PACKAGES = ("torch", "numpy", "opencv-python-headless", "pillow", "PySide6-Essentials", "pyqtgraph", "pydicom")


def window_problem() -> str:
    """Why the window could not open here, and the cure; empty if nothing is known against it."""
    if sys.platform != "linux":
        return ""
    chosen = os.environ.get("QT_QPA_PLATFORM", "")
    on_x11 = chosen.startswith("xcb") or not (chosen or os.environ.get("WAYLAND_DISPLAY"))
    needed = _QT_LIBRARIES | (_X11_LIBRARIES if on_x11 else {})
    if missing := [package for library, package in needed.items() if not _loads(library)]:
        return f"The window needs system libraries. On Debian or Ubuntu, run: sudo apt-get install {' '.join(missing)}"
    if on_x11 and not os.environ.get("DISPLAY"):
        return "There is no display for the window. The commands, such as “fundus-viewer analyze”, need none."
    return ""


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _trials(device: "Device") -> Iterator[tuple[str, str]]:
    """The sample photo, on the CPU and on the GPU if there is one."""
    cpu_vcdr, cpu_seconds = _try_the_sample("cpu")
    yield "On the CPU", f"the sample photo takes {1000 * cpu_seconds:.0f} ms, and has a vCDR of {cpu_vcdr:.3f}"
    if device.is_cpu:
        return
    vcdr, seconds = _try_the_sample(str(device.target))
    verdict = "which agrees" if abs(vcdr - cpu_vcdr) <= SAME_VCDR else "which does NOT agree: use --device cpu"
    yield "On the GPU", f"the sample photo takes {1000 * seconds:.0f} ms, and has a vCDR of {vcdr:.3f}, {verdict}"


def _try_the_sample(device: str) -> tuple[float, float]:
    """Its vCDR, and the seconds that it takes once the model is warm."""
    from fundus_viewer.workflows.api import analyze

    analyse = partial(analyze, bundled("resources") / "sample" / "retina.jpg", device=device)
    return analyse().vcdr or math.nan, min(timeit.repeat(analyse, number=1, repeat=5))


def findings() -> Iterator[tuple[str, str]]:
    from fundus_viewer.vision.catalogue import list_models
    from fundus_viewer.vision.device import choose_device, usable_cores
    from fundus_viewer.vision.model_file import read_model

    yield "Fundus Viewer", VERSION
    yield "Python", f"{platform.python_version()} on {platform.platform()}"
    yield "SQLite", sqlite3.sqlite_version
    installed = {
        (package.name or "").lower().replace("_", "-"): package.version for package in metadata.distributions()
    }
    for name in PACKAGES:
        yield name, installed.get(name.lower(), "not found")
    device = choose_device()
    yield "Device", f"{device.label}, {str(device.dtype).removeprefix('torch.')}, {usable_cores()} cores"
    yield from _trials(device)
    for path in list_models():
        try:
            yield "Model", f"{read_model(path).description.id} in {path}"
        except FundusError as error:
            yield "Model", str(error)
    yield "Studies", "in fundus-study, inside each photo folder"
    yield "Your data", f"{data_folder()} (preferences, profiles, log, unsent edits, studies of read-only folders)"
    yield "Window", window_problem() or "ready"
