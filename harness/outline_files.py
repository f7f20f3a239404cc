"""One eye's outlines as other programs and public data sets save them. Each writer takes the folder for them."""

import base64
import io
import json

import cv2
import numpy as np
import roifile
import tifffile
from PIL import Image
from pycocotools import mask as coco_masks

from fundus_viewer.photos.masks import render_mask
from harness.samples import SIDE, rings, save

STEM = "1_OS_20230105"
TRUTH = rings(0.6)
MASK = render_mask(TRUTH, SIDE, SIDE)
LABELS = (MASK > 0).astype(np.uint8) + (MASK == 255)
PARTS = {"disc": TRUTH.disc, "cup": TRUTH.cup}
FILLED = {"disc": LABELS > 0, "cup": LABELS > 1}


def picture(pixels, name=f"{STEM}.png", **options):
    return lambda masks: save(masks / name, pixels, **options)


def coloured(*colours):
    return np.array(colours, np.uint8)[LABELS]


def document(content, suffix=".json", stem=STEM):
    return lambda masks: (masks / f"{stem}{suffix}").write_text(json.dumps(content))


def labelme(*shapes):
    return document({"shapes": list(shapes), "imageWidth": SIDE, "imageHeight": SIDE})


def shape(label, outline, kind="polygon"):
    return {"label": label, "points": outline.points[::2].tolist(), "shape_type": kind}


def labelme_mask(label):
    left, top, width, height = cv2.boundingRect(FILLED[label].astype(np.uint8))
    file = io.BytesIO()
    Image.fromarray(FILLED[label][top : top + height, left : left + width]).save(file, "PNG")
    box = [[left, top], [left + width - 1, top + height - 1]]
    return {"label": label, "shape_type": "mask", "points": box, "mask": base64.b64encode(file.getvalue()).decode()}


def feature(name, *outlines):
    geometry = {"type": "Polygon", "coordinates": [outline.points.tolist() for outline in outlines]}
    return {"type": "Feature", "geometry": geometry, "properties": {"classification": {"name": name} if name else None}}


def coco(segmentation_of):
    annotations = [
        {"image_id": 7, "category_id": number, "segmentation": segmentation_of(part)}
        for number, part in enumerate(PARTS)
    ]
    images = [{"id": 7, "file_name": f"{STEM}.jpg", "width": SIDE, "height": SIDE}]
    categories = [{"id": 0, "name": "optic_disc"}, {"id": 1, "name": "optic_cup"}]
    return document({"images": images, "categories": categories, "annotations": annotations}, stem="instances")


def run_lengths(part):
    runs = coco_masks.encode(np.asfortranarray(FILLED[part], np.uint8))
    return runs | {"counts": runs["counts"].decode()}


def palette(masks):
    image = Image.fromarray(LABELS).convert("P")
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    image.save(masks / f"{STEM}.png")


def imagej_ovals(masks):
    def oval(outline, name):
        left, top, width, height = map(round, outline.box)
        sides = {"left": left, "top": top, "right": left + width, "bottom": top + height}
        return roifile.ImagejRoi(roitype=roifile.ROI_TYPE.OVAL, name=name, **sides)

    roifile.roiwrite(masks / f"{STEM}_RoiSet.zip", [oval(TRUTH.cup, "0363-0128"), oval(TRUTH.disc, "0363-0129")])


def each_part(write):
    def write_both(masks):
        for part, outline in PARTS.items():
            write(masks, part, outline)

    return write_both


def drishti(masks, part, outline):
    """The fourth expert draws it smaller, and the first larger."""
    word = {"disc": "OD", "cup": "cup"}[part]
    filled, square = FILLED[part].astype(np.uint8), np.ones((9, 9), np.uint8)
    votes = cv2.dilate(filled, square) + 2 * filled + cv2.erode(filled, square)
    save(masks / STEM / "SoftMap" / f"{STEM}_{word}segSoftmap.png", (votes * 63.75).astype(np.uint8))
    drishti_boundary(masks, part, outline)


def drishti_boundary(masks, part, outline):
    (folder := masks / STEM / "AvgBoundary").mkdir(parents=True, exist_ok=True)
    np.savetxt(folder / f"{STEM}_{'OD' if part == 'disc' else 'Cup'}AvgBoundary.txt", np.fliplr(outline.points) - 0.5)


def rim_one(masks, part, _):
    for folder, expert, filled in (("Average_masks", "Avg", FILLED[part]), ("Expert1_masks", "exp1", FILLED["disc"])):
        path = save(masks / "Healthy" / folder / f"{STEM}-{part.title()}-{expert}.png", filled)
        path.with_suffix(".txt").write_text("the program's own notes")


ENCODINGS = {
    "ours": picture(MASK),
    "refuge": picture(coloured(255, 128, 0), f"{STEM}.bmp"),
    "labels": picture(LABELS, f"{STEM}_mask.PNG"),
    "grey as colour": picture(np.dstack([MASK] * 3), f"{STEM}.jpg.png"),
    "twice the size": picture(MASK.repeat(2, 0).repeat(2, 1)),
    "two files": each_part(lambda masks, part, _: save(masks / f"{STEM}_{part}.png", FILLED[part])),
    "two folders": each_part(lambda masks, part, _: save(masks / part.title() / f"{STEM}.png", FILLED[part])),
    "palette": palette,
    "colours of one lightness": picture(coloured((0, 0, 0), (255, 0, 0), (0, 130, 0))),
    "one channel": picture(coloured((0, 0, 0), (0, 0, 1), (0, 0, 2))),
    "transparent": picture(coloured((0, 0, 0, 0), (128, 128, 128, 255), (0, 0, 0, 255))),
    "rim alone": picture(LABELS == 1),
    "smoothed": picture(cv2.GaussianBlur(MASK, (0, 0), 1.5)),
    "smoothed, with a grey cup": picture(cv2.GaussianBlur(coloured(0, 255, 128), (0, 0), 3)),
    "pinhole": picture(MASK * ~np.pad(np.eye(2, dtype=bool), ((310, SIDE - 312), (128, SIDE - 130)))),
    "jpeg": picture(MASK, f"{STEM}.jpg", quality=75),
    "coloured jpeg": picture(coloured((0, 0, 0), (255, 0, 0), (0, 255, 0)), f"{STEM}.jpg", quality=85),
    "float tiff": lambda masks: tifffile.imwrite(masks / f"{STEM}.tif", MASK.astype(np.float32) / 255),
    "16-bit tiff": lambda masks: tifffile.imwrite(masks / f"{STEM}.tif", LABELS.astype(np.uint16) * 1000),
    "stack": lambda masks: tifffile.imwrite(masks / f"{STEM}.tif", np.stack(list(FILLED.values())).astype(np.uint8)),
    "numpy": lambda masks: np.save(masks / f"{STEM}.npy", LABELS.astype(np.int64)),
    "one-hot numpy": lambda masks: np.save(masks / f"{STEM}.npy", np.stack([n == LABELS for n in range(3)])[None]),
    "labelme": labelme(shape("Optic Disc", TRUTH.disc), shape("cup", TRUTH.cup)),
    "labelme's other labels and lines": labelme(shape("ONH", TRUTH.disc, "linestrip"), shape("Excavation", TRUTH.cup)),
    "labelme's longer labels": labelme(shape("left disc (OD)", TRUTH.disc), shape("cup_OD_grader1", TRUTH.cup)),
    "labelme's masks": labelme(*map(labelme_mask, PARTS)),
    "qupath": document(
        {"type": "FeatureCollection", "features": [feature(*part) for part in PARTS.items()]}, ".geojson"
    ),
    "qupath without classes": document([feature("", outline) for outline in PARTS.values()], ".geojson"),
    "qupath's rim": document(feature("Rim", TRUTH.disc, TRUTH.cup), ".geojson"),
    "imagej": each_part(
        lambda masks, part, outline: roifile.ImagejRoi.frompoints(outline.points, name=f"{STEM}_{part}").tofile(
            masks / f"{STEM}_{part}.roi"
        )
    ),
    "imagej's ovals": imagej_ovals,
    "coco": coco(lambda part: [PARTS[part].points.ravel().tolist()]),
    "coco's run lengths": coco(run_lengths),
    "papila": each_part(
        lambda masks, part, outline: np.savetxt(masks / f"{STEM}_{part}_exp1.txt", outline.points - 0.5)
    ),
    "rim-one r3": each_part(rim_one),
    "rim-one dl": each_part(lambda masks, part, _: save(masks / f"{STEM}-1-{part.title()}-T.png", FILLED[part])),
    "drishti": each_part(drishti),
    "drishti's boundaries": each_part(drishti_boundary),
}
