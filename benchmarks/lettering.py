"""How often burned-in text near the disc is missed, and how often a clean photo is taken for one with text."""

import io
import sys
from collections import defaultdict

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import cases, show
from fundus_viewer.exchange.pictures import disc_box, shareable_picture
from fundus_viewer.photos.photo import Photo, PhotoError
from fundus_viewer.photos.reading import read_photo

SETS = ("refuge", "drishti", "grape", "odir", "palm", "hygd", "idrid", "drions")
INKS = ("white", "black", "yellow", "lime", "cyan", "red", "blue", "silver")
FONT = f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf"


def with_text(photo, disc, ink, rng):
    """Letters from a tenth to a third of the disc's height, but no smaller than can be read, saved as JPEG."""
    image = Image.fromarray(photo.pixels)
    font = ImageFont.truetype(FONT, max(rng.uniform(0.1, 0.33) * disc.diameter, 9))
    place = np.add(disc.centre, rng.uniform(-0.4, 0.4, 2) * disc.diameter)
    ImageDraw.Draw(image).text(tuple(place), "DOE Jane 1952", fill=ink, font=font, anchor="mm")
    image.save(file := io.BytesIO(), "JPEG", quality=90)
    return Photo.of(np.asarray(Image.open(file)))


def is_left_out(photo, disc):
    try:
        shareable_picture(photo, disc_box(disc), 640, disc)
    except PhotoError:
        return True
    return False


if __name__ == "__main__":
    split, rng, missed = sys.argv[1] if sys.argv[1:] else "test", np.random.default_rng(0), defaultdict(list)
    for case in cases(*SETS, split=split, every=4):
        if marks := case.analysis.marks:
            photo, ink = read_photo(case.example.path), rng.choice(INKS)
            missed[f"clean {case.example.dataset} photos left out"].append(is_left_out(photo, marks.disc))
            missed[f"{ink} text missed"].append(not is_left_out(with_text(photo, marks.disc, ink, rng), marks.disc))
    for name, results in sorted(missed.items()):
        show(name, f"{sum(results)} of {len(results)}")
