#!/bin/sh
# Add the Fundus Viewer in this folder to the desktop's application menu.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
menu=${XDG_DATA_HOME:-$HOME/.local/share}/applications
mkdir -p "$menu"
cat >"$menu/fundus-viewer.desktop" <<ENTRY
[Desktop Entry]
Type=Application
Name=Fundus Viewer
Comment=Grade optic discs in fundus photos, for research
Exec="$here/fundus-viewer" %f
Icon=$here/icon.png
Categories=Science;MedicalSoftware;
Terminal=false
ENTRY
echo "Fundus Viewer is in the application menu."
