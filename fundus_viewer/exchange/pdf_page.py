"""One A4 page of text and pictures. Text is drawn as it is, never parsed as markup."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from fundus_viewer.about import RESEARCH_USE
from fundus_viewer.anatomy.outline import Floats, Pixels
from fundus_viewer.exchange.charts import INK
from fundus_viewer.exchange.pdf_text import runs_of
from fundus_viewer.files import written_aside

WIDTH, HEIGHT = A4
MARGIN, _GUTTER = 42, 24
TEXT_WIDTH = WIDTH - 2 * MARGIN
COLUMN_WIDTH = (TEXT_WIDTH - _GUTTER) / 2
COLUMN_LEFTS = MARGIN, MARGIN + COLUMN_WIDTH + _GUTTER
GREY = "#6b7078"
_LINE = 12.5


def _width(text: str, size: float, bold: bool = False) -> float:
    return sum(run.width(size) for run in runs_of(text, bold))


class Page:
    """Positions are in points from the top left corner."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas

    def text(
        self, x: float, y: float, text: str, size: float = 9, bold: bool = False, colour: str = INK, width: float = 0
    ) -> None:
        """One line, shortened to fit."""
        text, width = " ".join(text.split())[:200], width or WIDTH - MARGIN - x
        while _width(text, size, bold) > width:
            text = text[:-2] + "…"
        for run in runs_of(text, bold):
            letters = self._canvas.beginText(x, HEIGHT - y)
            letters.setFillColor(colour)
            letters.setFont(run.font, size)
            letters.textOut(run.text)
            self._canvas.drawText(letters)
            x += run.width(size)

    def paragraph(self, x: float, y: float, text: str, width: float, most_lines: int, colour: str = INK) -> float:
        """Gives the position below it."""
        lines = [""]
        for word in text.split():
            if lines[-1] and len(lines) < most_lines and _width(f"{lines[-1]} {word}", 8.5) > width:
                lines.append("")
            lines[-1] += f" {word}" if lines[-1] else word
        for number, line in enumerate(lines):
            self.text(x, y + number * _LINE, line, 8.5, colour=colour, width=width)
        return y + len(lines) * _LINE

    def pairs(
        self, x: float, y: float, pairs: list[tuple[str, str]], label_width: float, width: float, most_lines: int = 1
    ) -> float:
        """Labels beside values; gives the position below them."""
        for label, value in pairs:
            self.text(x, y, label, 8.5, colour=GREY, width=label_width - 4)
            y = self.paragraph(x + label_width, y, value, width - label_width, most_lines)
        return y

    def picture(self, x: float, y: float, side: float, pixels: Pixels) -> None:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=90)
        self._draw(file, x, y, side, side)

    def centred(self, x: float, y: float, text: str, size: float, colour: str = INK) -> None:
        self.text(x - _width(text, size) / 2, y, text, size, colour=colour)

    def shape(self, corners: Floats, fill: str) -> None:
        path = self._canvas.beginPath()
        (x, y), *others = corners.tolist()
        path.moveTo(x, HEIGHT - y)
        for x, y in others:
            path.lineTo(x, HEIGHT - y)
        path.close()
        self._canvas.setFillColor(fill)
        self._canvas.setStrokeColor(INK)
        self._canvas.setLineWidth(0.5)
        self._canvas.drawPath(path, fill=True)

    def chart(self, x: float, y: float, figure: Figure) -> None:
        file = io.BytesIO()
        figure.savefig(file, format="png")
        self._draw(file, x, y, *(figure.get_size_inches() * 72))

    def _draw(self, file: io.BytesIO, x: float, y: float, width: float, height: float) -> None:
        file.seek(0)
        self._canvas.drawImage(ImageReader(file), x, HEIGHT - y - height, width, height)


@contextmanager
def new_page(path: Path, title: str, subtitle: str) -> Iterator[Page]:
    with written_aside(path, durable=False) as scratch:
        canvas = Canvas(str(scratch), A4, invariant=True)  # no time stamp, which could date a visit
        canvas.setTitle(title)
        page = Page(canvas)
        page.text(MARGIN, 56, title, 17, bold=True)
        page.text(MARGIN, 73, subtitle, 10, colour=GREY)
        page.text(MARGIN, HEIGHT - 28, f"Fundus Viewer. {RESEARCH_USE}", 8, colour=GREY)
        yield page
        canvas.save()
