"""Mutated files for each parser of our own, under a cap on memory and time.

python -m benchmarks.fuzzing [COUNT] [PARSER ...]. A parser may refuse a file, but neither crash nor hang.
"""

import faulthandler
import io
import logging
import resource
import sys
import time
import warnings
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import openpyxl

import fundus_viewer
from benchmarks.common import scratch_folder, show
from fundus_viewer.errors import FundusError
from fundus_viewer.photos.annotations.coco import coco_eyes
from fundus_viewer.photos.annotations.files import read_drawing, read_json, reading
from fundus_viewer.photos.reading import read_photo
from fundus_viewer.photos.tables import read_table
from fundus_viewer.study.visit_dates import parse_visit
from harness import outline_files, photo_files

MAX_BYTES, MAX_SECONDS = 2 * 2**30, 10
_ODD_VALUES = [b"0", b"-1", b"1e308", b"NaN", b"null", b"[]", b"{}", b'""', b"99999999999", b"\xff\xff\xff\xff", b"\0"]
LIST = "Our list\nfile;patient;visit\na.jpg;007;13.02.2024\nb.jpg;Sørensen;2024-03-04T09:30\nc.jpg;8;4 Mar 24\n"


def mutated(data, rng):
    """Half of the changes fall in the header, where a file says how to read the rest."""
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        at = int(rng.integers(max(min(len(data), 1200) if rng.random() < 0.5 else len(data), 1)))
        length = int(rng.integers(1, 9))
        match rng.integers(5):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + length]
            case 2:
                data[at : at + length] = _ODD_VALUES[rng.integers(len(_ODD_VALUES))]
            case _:
                data[at : at + 1] = rng.bytes(1)
    return bytes(data)


def photos(kinds, scratch):
    return [("a", photo_files.FILES[kind]()) for kind in kinds]


def dicoms(scratch):
    return [("a", write(scratch / "seed").read_bytes()) for write in photo_files.DICOMS.values()]


def outlines(kinds, scratch):
    for kind in kinds:
        (folder := scratch / kind).mkdir()
        outline_files.ENCODINGS[kind](folder)
        yield from ((path.name, path.read_bytes()) for path in folder.rglob("*.*"))


def lists(scratch):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for line in LIST.splitlines():
        workbook.active.append(line.split(";"))
    workbook.save(file)
    return [("a", LIST.encode()), ("a", LIST.encode("utf-16")), ("a", file.getvalue())]


def read_coco(path):
    with reading(path):
        return [eye.drawing() for eye in coco_eyes(read_json(path))]


def read_list(path):
    for _, cells in read_table(path, {"file": (), "patient": (), "visit": ()}, "file").rows:
        with suppress(ValueError):
            parse_visit(cells["visit"])


PARSERS = {
    "jpeg": (
        partial(photos, ["baseline", "progressive", "lossless jpeg", "no end marker"]),
        partial(read_photo, min_side=8),
    ),
    "tiff": (partial(photos, ["lzw", "planar tiff", "float tiff", "imagej tiff", "16-bit tiff"]), read_photo),
    "other-photos": (partial(photos, ["png", "16-bit png", "ppm", "avif", "webp", "bmp"]), read_photo),
    "dicom": (dicoms, read_photo),
    "masks": (partial(outlines, ["ours", "palette", "jpeg", "stack", "transparent", "one-hot numpy"]), read_drawing),
    "points": (
        partial(outlines, ["labelme", "labelme's masks", "qupath", "imagej", "imagej's ovals", "papila"]),
        read_drawing,
    ),
    "coco": (partial(outlines, ["coco", "coco's run lengths"]), read_coco),
    "lists": (lists, read_list),
}


def fuzz(name, count, scratch):
    make_seeds, read = PARSERS[name]
    seeds, rng, outcomes, slowest = list(make_seeds(scratch)), np.random.default_rng(0), Counter(), 0
    for number in range(count):
        file_name, seed = seeds[number % len(seeds)]
        (path := scratch / file_name).write_bytes(mutated(seed, rng))
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True)
        began = time.process_time()
        try:
            read(path)
            outcomes["read"] += 1
        except FundusError:
            outcomes["refused"] += 1
        slowest = max(slowest, time.process_time() - began)
    faulthandler.cancel_dump_traceback_later()
    show(name, f"{outcomes['read']} read, {outcomes['refused']} refused; the slowest took {slowest:.2f} s")


def _address_space():
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


def numbers_from_damage(count, scratch):
    """Few formats have a checksum, so some damage decodes. It must then not give a confident, wrong vCDR."""
    clean, rng, outcomes = fundus_viewer.analyze(photo_files.PIXELS), np.random.default_rng(0), Counter()
    seeds = [*photos(["baseline", "progressive", "png", "lzw", "planar tiff", "bmp"], scratch), *dicoms(scratch)[:6]]
    for number in range(count):
        (path := scratch / "a").write_bytes(mutated(seeds[number % len(seeds)][1], rng))
        [result] = fundus_viewer.analyze_many([path])
        if result.vcdr is None or abs(result.vcdr - clean.vcdr) <= 0.05:
            outcomes["no number" if result.vcdr is None else "the clean file's"] += 1
        else:
            outcomes["another, doubted" if result.doubt >= 0.5 else "another, undoubted"] += 1
    show("vCDRs of damaged photos", dict(outcomes))


if __name__ == "__main__":
    count, *names = sys.argv[1:] or [10_000]
    faulthandler.enable()
    logging.disable()
    warnings.simplefilter("ignore")
    cv2.setNumThreads(1)
    if not names:
        with scratch_folder() as scratch:
            numbers_from_damage(int(count) // 10, scratch)
    resource.setrlimit(resource.RLIMIT_AS, (MAX_BYTES + _address_space(), resource.RLIM_INFINITY))
    photo_files.use_picture(photo_files.PIXELS[::12, ::12])
    for name in names or PARSERS:
        with scratch_folder() as scratch:
            fuzz(name, int(count), scratch)
