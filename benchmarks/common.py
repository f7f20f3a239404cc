"""The real photos, and small helpers that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from fundus_viewer.training.manifest import read_manifest


def manifest():
    if not os.environ.get("FUNDUS_DATA"):
        sys.exit("Set FUNDUS_DATA to the folder that holds manifest.csv and the real photos.")
    return Path(os.environ["FUNDUS_DATA"]) / "manifest.csv"


def examples(*datasets, split="test"):
    return read_manifest(manifest(), split, datasets)


def cases(*datasets, split="test", model=None, every=1):
    from fundus_viewer.training.evaluation import run_cases
    from fundus_viewer.vision.catalogue import find_model
    from fundus_viewer.workflows.analyse import load_analyzer

    return run_cases(load_analyzer(find_model(model), "auto"), examples(*datasets, split=split)[::every])


@contextmanager
def scratch_folder():
    """A temporary folder that also stands in for the user's data folder."""
    with tempfile.TemporaryDirectory() as name:
        os.environ["FUNDUS_VIEWER_HOME"] = str(Path(name, "home"))
        yield Path(name)


def seconds(work, repeats=1, clock=time.perf_counter):
    """The median time."""
    times = []
    for _ in range(repeats):
        began = clock()
        work()
        times.append(clock() - began)
    return statistics.median(times)


def command(*arguments):
    """Run the real command; give its exit code, its last line, the seconds and the peak megabytes."""
    began = time.perf_counter()
    call = [sys.executable, "-m", "fundus_viewer", *map(str, arguments)]
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read().strip().splitlines()
        _, status, usage = os.wait4(process.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    if code not in (0, 3):
        sys.exit(f"Failed: {' '.join(call)}")
    return code, printed[-1], time.perf_counter() - began, usage.ru_maxrss / 1024


def show(name, value):
    print(f"{name:64} {value}", flush=True)
