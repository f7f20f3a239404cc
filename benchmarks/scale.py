"""Studies of 1,000, 10,000 and 100,000 photos, filled with stored results. Run it on a display, or under xvfb-run."""

import os
import shutil
import sys
import time
from functools import partial

import numpy as np
from msgspec.structs import replace
from PySide6.QtWidgets import QApplication

from benchmarks.common import command, scratch_folder, seconds, show
from benchmarks.window import painted, resident_megabytes, time_frames
from fundus_viewer.gui.application import prepare
from fundus_viewer.photos.miniatures import Miniature
from fundus_viewer.photos.photo import Metadata
from fundus_viewer.review.selection import Selection
from fundus_viewer.study.entries import name_order
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.revisions import Grading, Revision
from fundus_viewer.study.storage.encoding import encode
from fundus_viewer.study.storage.entry_table import write_analysis, write_entries
from fundus_viewer.study.storage.miniature_table import add_miniatures
from harness.samples import another_eye, save, with_cup_scaled
from harness.window import Grader, pause, wait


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
    """Every entry gets the analysed photo's result with its own doubt. Only the first 200 photos can be shown."""
    source, study, rng = open_study(model_folder), open_study(folder), np.random.default_rng(0)
    known = source.entries()[0]
    entries = [
        replace(
            known,
            id=entry.id,
            path=entry.path,
            size=entry.size,
            mtime_ns=entry.mtime_ns,
            summary=replace(known.summary, doubt=rng.random()),
            metadata=Metadata(patient=entry.path.rpartition("_")[0]),
        )
        for entry in sorted(study.entries(), key=name_order)
    ]
    entries[200:] = [replace(entry, fingerprint=entry.id) for entry in entries[200:]]
    record, miniature = encode(source.analysis(known.id)), Miniature.of(source.read_photo(known))
    with study.writing() as db:
        write_entries(db, entries)
        for entry in entries:
            write_analysis(db, entry.id, record, entry.summary)
        add_miniatures(db, {entry.fingerprint: miniature for entry in entries})


def store_gradings(folder, grader, cup_factor, every):
    study = open_study(folder)
    entries = study.entries()[::every]
    plain = entries[0].summary.marks
    grading = Grading(started_from="model", model=entries[0].model, proposal=plain)
    grading = grading.redrawn(with_cup_scaled(plain, cup_factor), 1.0, "corrected")
    study.append(Revision.after([], entry, "grading", grader, "accepted", grading) for entry in entries)


def time_two_graders(folder, size, report):
    command("settings", folder, "--no-style")
    for name, grader, cup_factor in (("one grader", "Bo", 0.8), ("two graders", "Cy", 0.9)):
        store_gradings(folder, grader, cup_factor, every=1)
        *_, took, megabytes = command("export", folder, "--csv", report)
        show(f"{size}, every eye by {name}, export --csv", f"{took:.1f} s, {megabytes:.0f} MB")


def measure_memory_over_folders(scratch, sample, folders=20):
    grader, megabytes = Grader(), []
    for number in range(folders):
        photos = filled_folder(scratch / f"day {number}", sample, 5000)
        command("export", photos)
        store_results(photos, sample.parent)
        grader.window.open_folder(photos)
        wait(lambda photos=photos: grader.window.grading_screen and grader.session.folder.path == photos)
        wait(lambda: len(grader.session.listing.rows) == 5000 and grader.session.shown)
        grader.press(*["Return"] * 10)
        pause(2.5)
        megabytes.append(resident_megabytes(os.getpid()))
    show(f"the window's MB after each of {folders} folders of 5,000", " ".join(f"{each:.0f}" for each in megabytes))
    grader.close()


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


def time_study(folder, size, state, report):
    *_, took, megabytes = command("export", folder, "--csv", report)
    show(f"{size}, {state}, export --csv", f"{took:.1f} s, {megabytes:.0f} MB")
    grader = time_opening(folder, size, state)
    choices = [
        {"order": "Doubt"},
        {"order": "vCDR"},
        {"order": "Tilt"},
        {"filter": "Large vCDR"},
        {"filter": "All", "text": "12"},
    ]
    slowest = max(painted(partial(grader.screen.photo_list.select, **choice)) for choice in choices)
    wait(lambda: grader.session.shown)
    show(
        f"{size}, {state}, slowest sort or filter", f"{slowest:.0f} ms; window {resident_megabytes(os.getpid()):.0f} MB"
    )
    grader.screen.photo_list.show_selection(Selection())
    grader.session.go_to(grader.session.listing.order[0])
    waits = []
    for _ in range(12):
        pause(0.5)
        grader.press("C", "Down")
        waits.append(painted(partial(grader.press, "Return")))
    show(f"{size}, {state}, Enter to the next photo", f"median {np.median(waits):.0f} ms, worst {max(waits):.0f} ms")
    time_frames(grader, state)
    show(f"{size}, {state}, closing", f"{1000 * seconds(grader.close):.0f} ms")


if __name__ == "__main__":
    application = QApplication([])
    prepare(application)
    with scratch_folder() as scratch:
        sample = save(scratch / "one" / "a.jpg", another_eye(0))
        command("analyze", sample.parent)
        sizes = [int(argument) for argument in sys.argv[1:] if argument != "memory"]
        if "memory" in sys.argv:
            measure_memory_over_folders(scratch, sample)
        for size in sizes if sys.argv[1:] else (1000, 10_000, 100_000):
            photos = filled_folder(scratch / str(size), sample, size)
            time_opening(photos, size, "new folder").close()
            store_results(photos, sample.parent)
            store_gradings(photos, "Ann", 0.7, every=10)
            for setting in ("--no-style", "--style"):
                command("settings", photos, setting)
                time_study(photos, size, setting, scratch / "report.csv")
            shutil.rmtree(photos / "fundus-study")
            command("export", photos)
            store_results(photos, sample.parent)
            time_two_graders(photos, size, scratch / "report.csv")
