# PyInstaller's recipe for Linux, Windows and macOS. Run it through build_bundle.py.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from fundus_viewer import __version__
from fundus_viewer.training.augment.other_things import OTHER_PICTURES
from fundus_viewer.workflows.doctor import PACKAGES

root = Path(SPECPATH).parent
icon = str(root / "resources" / "icon.png") if sys.platform != "linux" else None

analysis = Analysis(
    [str(root / "fundus_viewer" / "__main__.py")],
    pathex=[str(root)],
    datas=[
        (str(root / "models"), "fundus_viewer/models"),
        (str(root / "resources"), "fundus_viewer/resources"),
        *collect_data_files("skimage", includes=[f"data/{name}" for name in OTHER_PICTURES]),
        *collect_data_files("highdicom"),
        *(metadata for package in PACKAGES for metadata in copy_metadata(package)),
    ],
    hiddenimports=[*collect_submodules("pydicom.pixels"), *collect_submodules("imagecodecs"), "matplotlib.backends.backend_agg"],
    # timm is only for training from scratch, which the bundle leaves to a Python installation.
    excludes=["timm", "torchvision", "triton", "tkinter", "IPython", "pandas", "pytest", "hypothesis", "mypy"],
)
archive = PYZ(analysis.pure)


def program(name, console):
    return EXE(archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)


# Windows and macOS need one program for the terminal and one that opens none.
programs = [program("fundus-viewer", console=True)]
if sys.platform != "linux":
    programs.insert(0, program("Fundus Viewer", console=False))
bundle = COLLECT(*programs, analysis.binaries, analysis.datas, name="fundus-viewer")
if sys.platform == "darwin":
    BUNDLE(
        bundle,
        name="Fundus Viewer.app",
        icon=icon,
        version=__version__,
        bundle_identifier="fundus-viewer",
        info_plist={"CFBundleExecutable": "Fundus Viewer", "LSBackgroundOnly": False, "NSHighResolutionCapable": True},
    )
