"""A line of text in any of the scripts that we have fonts for, as the runs that a PDF draws from left to right."""

import re
import unicodedata
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import matplotlib
from reportlab.lib.abag import ABag
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import ShapedStr, TTFont, shapeFragWord

from fundus_viewer.files import bundled

_ARABIC, _HEBREW = "\u0600-\u06ff\u0750-\u077f\u08a0-\u08ff\ufb50-\ufdff\ufe70-\ufefc", "\u0590-\u05ff"
# What DejaVu lacks. The reader supplies these: Hangul, kana and Han.
_READERS_FONTS = {"HYGothic-Medium": "[가-힣]", "HeiseiKakuGo-W5": "[ぁ-ヿ]", "STSong-Light": "[一-鿿]"}
# These are shipped. Their letters change shape and place with their neighbours.
_SHAPED_FONTS = {
    "NotoSansThai-Regular": "[\u0e00-\u0e7f]",
    "NotoSansDevanagari-Regular": "[\u0900-\u097f]",
    "NotoSansArabic-Regular": f"[{_ARABIC}]",
}
_JOINERS = "\u200c\u200d"
_LETTERS = _ARABIC + _HEBREW
_NEUTRAL = rf"{_JOINERS}\d .,:/_'\-"  # takes the direction of the letters around it
_BRACKETED = rf"[(\[][{_LETTERS}{_NEUTRAL}]*[)\]]"
_RIGHT_TO_LEFT = re.compile(f"([{_LETTERS}](?:[{_NEUTRAL}]*(?:[{_LETTERS}]|{_BRACKETED}))*)")
_NUMBER = re.compile(r"(\d+(?:[.,:/-]\d+)*)")
_MIRRORED = str.maketrans("()[]", ")(][")


class Run(NamedTuple):
    font: str
    text: str

    def width(self, size: float) -> float:
        if isinstance(self.text, ShapedStr):
            return sum(glyph.x_advance for glyph in self.text.__shapeData__) * size / 1000
        return pdfmetrics.stringWidth(self.text, self.font, size)


def runs_of(text: str, bold: bool) -> list[Run]:
    """macOS spells Hangul and accents in pieces, which a font has no place for, so they are composed first."""
    runs = []
    # The pattern's matches come at the odd places.
    for place, stretch in enumerate(_RIGHT_TO_LEFT.split(unicodedata.normalize("NFC", text))):
        runs += _from_right_to_left(stretch, bold) if place % 2 else _by_font(stretch, bold)
    return runs


def _from_right_to_left(text: str, bold: bool) -> list[Run]:
    """Numbers within it still run from the left."""
    runs = []
    for place, piece in reversed(list(enumerate(_NUMBER.split(text)))):
        if place % 2:
            runs += [Run(_font_of(digit, bold), digit) for digit in piece]
        else:
            # Shaping turns Arabic round by itself.
            runs += [
                run if run.font in _SHAPED_FONTS else run._replace(text=run.text[::-1].translate(_MIRRORED))
                for run in reversed(_by_font(piece, bold))
            ]
    return runs


def _by_font(text: str, bold: bool) -> list[Run]:
    fonts: list[str] = []
    for letter in text:
        fonts.append(fonts[-1] if fonts and letter in _JOINERS else _font_of(letter, bold))
    runs = []
    for font, pairs in groupby(zip(fonts, text, strict=True), key=lambda pair: pair[0]):
        letters = "".join(letter for _, letter in pairs)
        runs.append(Run(font, _shaped(letters, font) if font in _SHAPED_FONTS else letters))
    return runs


def _shaped(letters: str, font: str) -> str:
    """ReportLab's shapeStr would add the font's decorative ligatures, which put vowel marks on some names."""
    _, (_, glyphs) = shapeFragWord([0, (ABag(fontName=font, fontSize=10), letters)], features={}, force=True)
    return glyphs


@cache
def _font_of(letter: str, bold: bool) -> str:
    """Its name; it is loaded when it is first needed."""
    special = (name for name, letters in (_READERS_FONTS | _SHAPED_FONTS).items() if re.match(letters, letter))
    return _registered(next(special, "DejaVuSans-Bold" if bold else "DejaVuSans"))


@cache
def _registered(name: str) -> str:
    folder = (
        bundled("resources") / "fonts" if name in _SHAPED_FONTS else Path(matplotlib.get_data_path(), "fonts", "ttf")
    )
    pdfmetrics.registerFont(UnicodeCIDFont(name) if name in _READERS_FONTS else TTFont(name, folder / f"{name}.ttf"))
    return name
