"""Studies of 1,000, 10,000 and 100,000 photos, filled with stored results. Run it on a display, or under xvfb-run."""

import os
import shutil
import sys
import time
from functools import partial

import numpy as np
from PySide6.QtWidgets import QApplication

from benchmarks.common import command, scratch_folder, seconds, show
from benchmarks.window import painted, resident_megabytes
from fundus_viewer.gui.application import prepare
from fundus_viewer.study.database import transaction
from fundus_viewer.study.locating import open_study
from fundus_viewer.study.records import Revision
from fundus_viewer.study.store import insert_revisions, write_entries
from harness.samples import another_eye, grade, save
from harness.window import Grader, wait


def filled_folder(folder, photo, count):
    for number in range(count):
        path = folder / f"site{number // 5000}" / f"{number // 2}_{'OD' if number % 2 else 'OS'}.jpg"
        if number % 5000 == 0:
            path.parent.mkdir(parents=True)
            original = shutil.copyfile(photo, path)
        else:
            os.link(original, path)
    return folder


def store_results(folder, model_folder):
    """Every entry gets the analysed photo's result with its own doubt, and one in ten a grading."""
    source, study, rng = open_study(model_folder), open_study(folder), np.random.default_rng(0)
    known, grading = source.entries()[0], source.revisions()[-1].grading
    entries = [
        known._replace(
            id=e.id, path=e.path, size=e.size, mtime_ns=e.mtime_ns, doubt=rng.random(), file_patient=e.path[:-7]
        )
        for e in study.entries()
    ]
    entries[200:] = [entry._replace(fingerprint=entry.id) for entry in entries[200:]]
    with transaction(source.path) as db:
        body = db.execute("SELECT body FROM analyses").fetchone()[0]
    with transaction(study.path) as db:
        write_entries(db, entries)
        db.executemany("REPLACE INTO analyses VALUES (?, ?)", ((entry.id, body) for entry in entries))
        insert_revisions(
            db, (Revision.after([], entry, "grading", "Ann", "accepted", grading) for entry in entries[::10])
        )


def time_opening(folder, count, state):
    began = time.perf_counter()
    grader = Grader(folder)
    first, longest, last = time.perf_counter() - began, 0.0, time.perf_counter()
    while len(grader.session.listing.rows) < count:
        QApplication.processEvents()
        time.sleep(0.001)
        longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    show(
        f"{count}, {state}",
        f"first photo {first:.2f} s, whole list {last - began:.1f} s, longest stall {1000 * longest:.0f} ms",
    )
    return grader


if __name__ == "__main__":
    application = QApplication([])
    prepare(application)
    with scratch_folder() as scratch:
        sample = save(scratch / "one" / "a.jpg", another_eye(0))
        command("analyze", sample.parent)
        grade(sample.parent, "Ann", 0.5)
        for size in [int(argument) for argument in sys.argv[1:]] or (1000, 10_000, 100_000):
            photos = filled_folder(scratch / str(size), sample, size)
            time_opening(photos, size, "new folder").close()
            store_results(photos, sample.parent)
            *_, took, megabytes = command("export", photos, "--csv", scratch / "report.csv")
            show(f"{size}, export --csv", f"{took:.1f} s, {megabytes:.0f} MB")
            opened = time_opening(photos, size, "analysed")
            choices = [
                {"order": "Doubt"},
                {"order": "vCDR"},
                {"order": "Tilt"},
                {"filter": "Large vCDR"},
                {"filter": "All", "text": "12"},
            ]
            slowest = max(painted(partial(opened.bench.list.select, **choice)) for choice in choices)
            wait(lambda opened=opened: opened.session.work)
            show(
                f"{size}, slowest sort or filter", f"{slowest:.0f} ms; window {resident_megabytes(os.getpid()):.0f} MB"
            )
            show(f"{size}, closing", f"{1000 * seconds(opened.close):.0f} ms")
