"""How far apart the miniatures of one picture saved twice are, and those of two pictures."""

import sys
from collections import defaultdict

import numpy as np
from PIL import Image

from benchmarks.common import examples, scratch_folder, show
from fundus_viewer.photos.miniatures import SAME_PICTURE, Miniature
from fundus_viewer.photos.reading import ANALYSIS_SIDE, read_photo


def shifted(image, share):
    return image.transform(image.size, Image.Transform.AFFINE, (1, 0, round(share * image.width), 0, 1, 0))


CHANGES = {
    "the same picture: JPEG of quality 90": lambda image: (image, 90),
    "the same picture: JPEG of quality 60": lambda image: (image, 60),
    "the same picture: turned": lambda image: (image.transpose(Image.Transpose.ROTATE_270), 90),
    "the same picture: resized to 40%": lambda image: (
        image.resize((round(0.4 * image.width), round(0.4 * image.height))),
        90,
    ),
    "another picture: shifted by 0.5%": lambda image: (shifted(image, 0.005), 90),
    "another picture: shifted by 1%": lambda image: (shifted(image, 0.01), 90),
}

if __name__ == "__main__":
    split, mismatches, of_eye = sys.argv[1] if sys.argv[1:] else "test", defaultdict(list), {}
    with scratch_folder() as scratch:
        for number, example in enumerate(examples(split=split)):
            original = Miniature.of(read_photo(example.path, ANALYSIS_SIDE))
            if example.patient and (earlier := of_eye.get((example.dataset, example.patient, example.eye))):
                mismatches["another picture: the same patient's"].append(original.mismatch(earlier))
            of_eye[example.dataset, example.patient, example.eye] = original
            for name, change in CHANGES.items() if number % 4 == 0 else ():
                image, quality = change(Image.open(example.path))
                image.save(path := scratch / "again.jpg", quality=quality)
                mismatches[name].append(original.mismatch(Miniature.of(read_photo(path, ANALYSIS_SIDE))))
    for name, values in sorted(mismatches.items()):
        low, median, high = np.percentile(values, [0, 50, 100])
        same = f"{np.count_nonzero(np.less(values, SAME_PICTURE))} of {len(values)} taken for the same"
        show(name, f"{same}; mismatch {low:.3f} to {high:.3f}, median {median:.3f}")
