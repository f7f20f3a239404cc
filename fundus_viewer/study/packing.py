"""Outlines and analyses as compact text. docs/formats.md describes the layout."""

import base64
import json
import struct

import numpy as np

from fundus_viewer.anatomy.analysis import Analysis, Heatmap, Outlines
from fundus_viewer.anatomy.outline import RAYS, Box, Outline

ABSENT = "absent"


def _text(array: np.ndarray | None, dtype: str) -> str:
    return "" if array is None else base64.b64encode(array.astype(dtype).tobytes()).decode()


def _array(text: str, dtype: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text), dtype)


def _pack_outline(outline: Outline) -> str:
    packed = struct.pack("<2d", *outline.centre) + outline.radii.astype("<f4").tobytes() + bytes(outline.pins)
    return base64.b64encode(packed).decode()


def _unpack_outline(text: str) -> Outline:
    packed = base64.b64decode(text)
    return Outline(
        struct.unpack_from("<2d", packed), np.frombuffer(packed, "<f4", RAYS, 16), tuple(packed[16 + 4 * RAYS :])
    )


def pack_outlines(outlines: Outlines | None) -> str:
    if outlines is None:
        return ""
    cup = _pack_outline(outlines.cup) if outlines.cup else ABSENT if outlines.cup_absent else ""
    return f"{_pack_outline(outlines.disc)} {cup}"


def unpack_outlines(text: str) -> Outlines | None:
    if not text:
        return None
    disc, cup = text.split(" ")
    return Outlines(_unpack_outline(disc), None if cup in ("", ABSENT) else _unpack_outline(cup), cup == ABSENT)


def pack_analysis(analysis: Analysis) -> str:
    heatmap = analysis.heatmap
    return json.dumps(
        vars(analysis)
        | {
            "outlines": pack_outlines(analysis.outlines),
            "disc_leeway": _text(analysis.disc_leeway, "<f2"),
            "cup_leeway": _text(analysis.cup_leeway, "<f2"),
            "heatmap": heatmap and [_text(heatmap.values, "u1"), len(heatmap.values), heatmap.box],
        }
    )


def unpack_analysis(text: str) -> Analysis:
    stored = json.loads(text)
    for name in ("disc_leeway", "cup_leeway"):
        stored[name] = _array(stored[name], "<f2").astype(float) if stored[name] else None
    if stored["heatmap"]:
        values, rows, box = stored["heatmap"]
        stored["heatmap"] = Heatmap(_array(values, "u1").reshape(rows, -1), Box(*box))
    stored |= {"region": Box(*stored["region"]), "remarks": tuple(stored["remarks"])}
    return Analysis(**stored | {"outlines": unpack_outlines(stored["outlines"])})
