"""Analysis beside the published pipeline, and the other commands. `--device cuda` times a GPU."""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import torch
from PIL import Image

import fundus_viewer
from benchmarks.common import command, examples, scratch_folder, seconds, show
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo
from fundus_viewer.study.folders import open_folder
from fundus_viewer.training.recipes.catalogue import find_recipe
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import usable_cores
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.vision.networks import build_network
from fundus_viewer.vision.tracing import trace
from fundus_viewer.vision.views import view, view_box
from fundus_viewer.workflows.analyse import analyse_folder
from harness.samples import save_dicom, write_scaled_cups


def published_pipeline():
    """Full decode, CLAHE, both U-Nets and Inception-v3, in float32 on the CPU, one photo at a time."""
    model = read_model(find_model("sevastopolsky"))
    disc, cup = (
        build_network(model.description.networks[role], model.weights[role]).eval() for role in ("finder", "outliner")
    )
    # Its time does not depend on its weights.
    tilt = build_network(find_recipe("cho", "published")["classifier"].spec).eval()

    @torch.inference_mode()
    def analyse(path):
        photo = read_photo(path)

        def run(network, box):
            return network(network.normalise(torch.from_numpy(view(network.spec, photo, box))[None]))

        found = trace(run(disc, photo.box).maps[0, 0].numpy(), photo.box)
        run(cup, view_box(cup.spec, photo.box, photo.box, found[0].outline.box if found else photo.box))
        run(tilt, photo.box)

    return analyse


def filled(folder, paths, count):
    folder.mkdir()
    for number in range(count):
        path = paths[number % len(paths)]
        shutil.copyfile(path, folder / f"{number}{path.suffix}")
    return folder


def time_analysis(scratch, photos, device):
    baseline = published_pipeline()
    baseline(photos[0])
    slow = np.median([seconds(partial(baseline, path)) for path in photos[:20]])
    show("published pipeline, 4 MP JPEG", f"{1 / slow:.2f} photos/s")
    fundus_viewer.analyze(photos[0], device=device)
    one = np.median([seconds(partial(fundus_viewer.analyze, path, device=device)) for path in photos])
    show("fundus_viewer.analyze, one warm photo", f"{one * 1000:.0f} ms, {slow / one:.1f}×")
    many = seconds(lambda: list(fundus_viewer.analyze_many(photos * 4, device=device))) / (4 * len(photos))
    show("fundus_viewer.analyze_many", f"{1 / many:.1f} photos/s, {slow / many:.1f}×")
    count = 1000 if device == "cpu" else 5000
    precisions = {"": ""}
    if torch.cpu.get_capabilities().get("avx512_bf16"):
        precisions[", bfloat16 off"] = "1"
    for name, flag in precisions.items():
        os.environ["FUNDUS_NO_BFLOAT16"] = flag
        *_, took, megabytes = command("analyze", filled(scratch / f"large{flag}", photos, count), "--device", device)
        show(
            f"analyze, {count} photos, start-up included{name}",
            f"{count / took:.1f} photos/s, {slow * count / took:.1f}×, {megabytes:.0f} MB",
        )
    os.environ["FUNDUS_NO_BFLOAT16"] = ""
    if device != "cpu":
        pairs = zip(*(fundus_viewer.analyze_many(photos, device=where) for where in ("cpu", device)), strict=True)
        show("largest vCDR difference from the CPU", f"{max(abs(a.vcdr - b.vcdr) for a, b in pairs):.4f}")


def time_formats(scratch, photos, device):
    kinds = {
        "0.3 MP JPEG": [example.path for example in examples("refuge")],
        "4 MP JPEG": photos,
        "12 MP JPEG": [example.path for example in examples("idrid")],
        "4 MP PNG": [scratch / f"{n}.png" for n in range(8)],
        "4 MP DICOM": [save_dicom(scratch / f"{n}.dcm", read_photo(photos[n]).pixels) for n in range(8)],
    }
    for source, path in zip(photos, kinds["4 MP PNG"], strict=False):
        Image.open(source).save(path)
    for name, paths in kinds.items():
        folder = filled(scratch / name, paths, 160)
        with ThreadPoolExecutor(usable_cores()) as pool:
            decoding = seconds(
                lambda f=folder: list(pool.map(lambda path: read_photo(path, ANALYSIS_SIDE).width, f.iterdir()))
            )
        took = seconds(partial(analyse_folder, open_folder(folder), device=device))
        show(f"{name}, file to stored result", f"{160 / took:.0f} photos/s; decoding alone {160 / decoding:.0f}")


def time_commands(scratch, photos):
    folder = filled(scratch / "small", photos, 50)
    show(
        "python -c 'import torch'",
        f"{seconds(lambda: subprocess.run([sys.executable, '-c', 'import torch']), 3):.2f} s",
    )
    show("--help", f"{command('--help')[2]:.2f} s")
    show("analyze, 50 photos", f"{command('analyze', folder)[2]:.2f} s")
    masks, copy = write_scaled_cups(folder, scratch / "drawn", 0.9), shutil.copytree(folder, scratch / "copy")
    runs = {
        "analyze, nothing new": ("analyze", folder),
        "import": ("import", folder, "--masks", masks, "--grader", "Ann"),
        "merge": ("merge", copy, folder),
        "agreement": ("agreement", folder),
        "evaluate": ("evaluate", folder),
        **{
            f"export --{kind}": ("export", folder, f"--{kind}", scratch / f"out-{kind}")
            for kind in ("csv", "masks", "overlays", "reports")
        },
    }
    for name, arguments in runs.items():
        show(f"{name}, 50 photos", f"{command(*arguments)[2]:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    chosen = parser.parse_args().device
    with scratch_folder() as temporary:
        four_megapixels = [example.path for example in examples("drishti")]
        time_analysis(temporary, four_megapixels, chosen)
        time_formats(temporary, four_megapixels, chosen)
        time_commands(temporary, four_megapixels)
