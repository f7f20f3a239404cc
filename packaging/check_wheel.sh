#!/usr/bin/env bash
# Build the wheel, install it away from the checkout, and do the loop with it. Needs `python run setup` first.
# Given a pip requirement, such as git+file:///path/to/checkout, it checks that instead.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python=$root/.venv/bin/python

if [ $# = 0 ]; then
  "$python" -m build --wheel --outdir "$scratch" "$root" >"$scratch/build.log" 2>&1 || { cat "$scratch/build.log"; exit 1; }
  set -- "$scratch"/*.whl
fi
# The dependencies are those of .venv, since torch takes gigabytes.
"$python" -m pip install --quiet --no-deps --target "$scratch/site" "$1"
cd "$scratch"
export PYTHONPATH=$scratch/site FUNDUS_VIEWER_HOME=$scratch/home QT_QPA_PLATFORM=offscreen
offline=()
if unshare --net true 2>/dev/null; then offline=(unshare --net); fi

"${offline[@]}" "$python" -c '
import pathlib, time
from PySide6.QtWidgets import QApplication
from fundus_viewer.files import bundled
from fundus_viewer.gui.window.main_window import MainWindow

assert bundled("models").is_relative_to(pathlib.Path.cwd()), bundled("models")
app, window, deadline = QApplication([]), MainWindow(), time.monotonic() + 120
window.open_sample()
while not (window.grading_screen and window.grading_screen.session.shown and window.grading_screen.session.shown.marks):
    assert time.monotonic() < deadline, "the window shows no outlines"
    app.processEvents()
    time.sleep(0.01)
window.close()
'
cp -r site/fundus_viewer/resources/sample photos
"${offline[@]}" site/bin/fundus-viewer analyze photos --csv report.csv --masks masks
grep -q ',retina.jpg,automatic,' report.csv
echo "The installed package opens and analyses a folder."
