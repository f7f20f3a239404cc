"""Build the desktop bundle for this operating system into dist/, from the running Python's packages."""

import argparse
import shutil
import sys
from pathlib import Path

import PyInstaller.__main__
import torch

ROOT = Path(__file__).resolve().parent.parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", action="store_true", help="allow a CUDA build of torch, which adds gigabytes")
    if not parser.parse_args().cuda and torch.version.cuda:
        sys.exit("This Python has the CUDA build of torch. Install the CPU build (see the README), or pass --cuda.")
    spec, dist = ROOT / "packaging" / "fundus-viewer.spec", ROOT / "dist"
    PyInstaller.__main__.run([str(spec), "--noconfirm", "--distpath", str(dist), "--workpath", str(ROOT / "build")])
    extras = ["LICENSE", "models/TERMS.md"]
    if sys.platform == "linux":
        extras += ["resources/icon.png", "packaging/add-to-menu.sh"]
    for name in extras:
        shutil.copy(ROOT / name, dist / "fundus-viewer")


if __name__ == "__main__":
    main()
