"""Importing a mask for every eye, and the report as CSV and as a workbook, in a small and a large study."""

import os
import sys

from benchmarks.common import command, scratch_folder, show
from benchmarks.scale import filled_folder, store_results
from harness.samples import another_eye, save, write_scaled_cups


def linked_masks(photos, mask, masks):
    for photo in photos.glob("site*/*.jpg"):
        path = masks / photo.relative_to(photos).with_suffix(".png")
        path.parent.mkdir(parents=True, exist_ok=True)
        os.link(mask, path)
    return masks


def time_command(name, *arguments):
    """In CPU time, which leaves out other programs."""
    before = os.times()
    _, last_line, *_ = command(*arguments)
    after = os.times()
    took = after.children_user - before.children_user + after.children_system - before.children_system
    show(name, f"{took:.1f} s. {last_line}")


if __name__ == "__main__":
    with scratch_folder() as scratch:
        sample = save(scratch / "one" / "a.jpg", another_eye(0))
        command("analyze", sample.parent)
        [mask] = write_scaled_cups(sample.parent, scratch / "drawn", 0.8).iterdir()
        for size in map(int, sys.argv[1:] or (100, 10_000)):
            photos = filled_folder(scratch / str(size), sample, size)
            command("export", photos)
            store_results(photos, sample.parent)
            masks = linked_masks(photos, mask, scratch / f"masks{size}")
            time_command(f"{size}, import", "import", photos, "--masks", masks, "--grader", "Ann")
            for kind in ("csv", "xlsx"):
                time_command(f"{size}, export --{kind}", "export", photos, f"--{kind}", scratch / f"report.{kind}")
