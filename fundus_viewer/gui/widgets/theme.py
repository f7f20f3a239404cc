"""Dark and quiet, so that the photo stands out."""

from typing import NamedTuple

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from fundus_viewer.files import bundled

BACKDROP, SURFACE, RAISED, LINE = "#0e0f11", "#1a1c1f", "#272a2f", "#3a3e45"
TEXT, MUTED, ACCENT, CAUTION, GOOD = "#e4e6e9", "#9aa0a8", "#56b4e9", "#f0b429", "#6fd3b4"
CHOSEN = "#1f5677"  # behind what is switched on, or comes next
CURRENT = "#21384a"  # the row of the eye on screen


class StatusStyle(NamedTuple):
    """Every status has a sign as well as a colour."""

    sign: str
    colour: str


STATUS_STYLES = {
    "pending": StatusStyle("…", MUTED),
    "automatic": StatusStyle("○", MUTED),
    "doubtful": StatusStyle("?", CAUTION),
    "draft": StatusStyle("✎", ACCENT),
    "accepted": StatusStyle("✓", GOOD),
    "corrected": StatusStyle("✓", GOOD),
    "disputed": StatusStyle("≠", CAUTION),
    "ungradable": StatusStyle("⊘", MUTED),
    "failed": StatusStyle("✕", CAUTION),
}

_TICK = (bundled("resources") / "icons" / "tick.svg").as_posix()
_STYLE_SHEET = f"""
QLabel[role="muted"] {{ color: {MUTED}; }}
QLabel[role="caution"] {{ color: {CAUTION}; }}
QLabel[role="heading"] {{ font-size: 12pt; font-weight: 600; }}
QLabel[role="title"] {{ font-size: 24pt; }}
QLabel[role="figure"] {{ font-size: 30pt; }}
QLabel[role="rule"] {{ background: {LINE}; }}
QLabel[role="alarm"] {{ background: {CAUTION}; color: black; padding: 7px 10px; }}
QPushButton {{ background: {RAISED}; border: 1px solid {LINE}; border-radius: 4px; padding: 5px 11px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {MUTED}; }}
QPushButton:checked, QPushButton[role="primary"] {{ background: {CHOSEN}; border-color: {ACCENT}; }}
QPushButton:disabled {{ background: {SURFACE}; border-color: {RAISED}; color: #62676e; }}
QPushButton[role="chip"] {{ padding: 3px 6px; text-align: left; }}
QPushButton[role="link"] {{ background: none; border: none; color: {ACCENT}; padding: 3px 0; text-align: left; }}
QPushButton[role="link"]:focus, QPushButton[role="link"]:hover {{ text-decoration: underline; }}
QPushButton[role="link"]:disabled {{ color: #62676e; }}
QPushButton[role="verdict"], QPushButton[role="guess"] {{
    background: none; padding: 1px 18px 1px 4px; text-align: left;
}}
QPushButton[role="guess"] {{ border-style: dashed; border-color: {MUTED}; color: {MUTED}; font-style: italic; }}
QPushButton::menu-indicator {{ subcontrol-position: right center; right: 4px; }}
QToolBar {{ border: none; border-bottom: 1px solid {LINE}; padding: 1px 4px; spacing: 0; }}
QToolBar::separator {{ background: {LINE}; width: 1px; margin: 6px 4px; }}
QToolBar QToolButton {{
    border: 1px solid transparent; border-radius: 4px; padding: 1px; min-width: 44px; font-size: 8pt;
}}
QToolBar QToolButton:hover, QToolBar QToolButton:focus {{ border-color: {MUTED}; }}
QToolBar QToolButton:checked {{ background: {CHOSEN}; border-color: {ACCENT}; }}
QToolBar QToolButton::menu-indicator {{ subcontrol-position: right top; top: 10px; }}
QScrollBar:vertical {{ width: 10px; background: none; }}
QScrollBar::handle:vertical {{ background: #565b63; border-radius: 3px; margin-left: 3px; min-height: 30px; }}
QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical {{ height: 0; }}
QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {{ background: none; }}
QRadioButton::indicator:unchecked {{ border: 1px solid {MUTED}; border-radius: 7px; background: {BACKDROP}; }}
QComboBox {{ combobox-popup: 0; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {MUTED}; background: {BACKDROP}; }}
QLineEdit[role="refused"] {{ border: 1px solid {CAUTION}; color: {CAUTION}; }}
QCheckBox::indicator {{ width: 12px; height: 12px; }}
QCheckBox::indicator:checked {{ border: 1px solid {ACCENT}; background: {CHOSEN}; image: url("{_TICK}"); }}
QStatusBar::item {{ border: none; }}
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {LINE}; }}
"""


def apply_theme(app: QApplication) -> None:
    app.setStyle("Fusion")
    role = QPalette.ColorRole
    palette = QPalette(QColor(RAISED), QColor(SURFACE))
    colours = {
        role.Base: BACKDROP,
        role.AlternateBase: SURFACE,
        role.Highlight: CHOSEN,
        role.PlaceholderText: MUTED,
        role.Link: ACCENT,
        **dict.fromkeys((role.Text, role.WindowText, role.ButtonText, role.HighlightedText), TEXT),
    }
    for name, colour in colours.items():
        palette.setColor(name, QColor(colour))
    for name in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, name, QColor("#62676e"))
    app.setPalette(palette)
    app.setStyleSheet(_STYLE_SHEET)
