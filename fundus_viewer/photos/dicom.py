"""DICOM photographs. The patient's name is never read."""

import io
from datetime import datetime
from typing import BinaryIO

import pydicom
from pydicom.pixels.processing import apply_color_lut

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.photos.jpeg import decode_strictly
from fundus_viewer.photos.photo import Metadata, Photo, PhotoError, check_size, to_rgb

_EYES: dict[str, Eye] = {"R": "OD", "L": "OS"}


def check_dicom(file: BinaryIO) -> None:
    """Refuse, from the header alone, what is not one photo of a size that we take."""
    _check(pydicom.dcmread(file, stop_before_pixels=True))


def _check(dataset: pydicom.Dataset) -> None:
    kind = dataset.SOPClassUID.name if "SOPClassUID" in dataset else "unknown kind"
    if dataset.get("Modality") in ("OPT", "OCT") or "Tomography" in kind:
        raise PhotoError("the file is an OCT volume, not a fundus photo")
    if "Rows" not in dataset or dataset.get("Modality") == "SEG":
        raise PhotoError(f"the DICOM file holds no photo ({kind}), or is cut off")
    if (frames := int(dataset.get("NumberOfFrames") or 1)) > 1:
        raise PhotoError(f"the DICOM file holds {frames} frames ({kind}), not one photo")
    check_size(dataset.Columns, dataset.Rows)


def decode_dicom(data: bytes) -> Photo:
    dataset = pydicom.dcmread(io.BytesIO(data))
    _check(dataset)
    if dataset.file_meta.TransferSyntaxUID == pydicom.uid.JPEGBaseline8Bit:  # pydicom would accept half a picture
        decode_strictly(pydicom.encaps.get_frame(dataset.PixelData, 0, number_of_frames=1), 1, 1)
    pixels = dataset.pixel_array
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, dataset)
    return Photo(to_rgb(pixels), dataset.Columns, dataset.Rows, metadata=_metadata(dataset))


def _metadata(dataset: pydicom.Dataset) -> Metadata:
    dates = (dataset.get(tag) for tag in ("AcquisitionDateTime", "AcquisitionDate", "StudyDate", "ContentDate"))
    spacing = dataset.get("PixelSpacing")
    return Metadata(
        patient=str(dataset.get("PatientID") or "").strip(),
        eye=_EYES.get(dataset.get("ImageLaterality") or dataset.get("Laterality") or ""),
        visit=next((day for date in dates if (day := _day(str(date)))), ""),
        mm_per_pixel=float(spacing[0]) if isinstance(spacing, pydicom.multival.MultiValue) and spacing[0] else None,
    )


def _day(text: str) -> str:
    try:
        return datetime.strptime(text[:8], "%Y%m%d").date().isoformat()
    except ValueError:
        return ""
