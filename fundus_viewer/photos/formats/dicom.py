"""DICOM photographs. The patient's name is never read."""

import io
import math
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import pydicom
from pydicom import uid

from fundus_viewer.anatomy.analysis import Eye
from fundus_viewer.photos.formats.dicom_pixels import decode_pixels
from fundus_viewer.photos.photo import Metadata, Photo, PhotoError, check_size

_EYES: dict[str, Eye] = {"R": "OD", "L": "OS"}


def read_header(file: Path | BinaryIO) -> pydicom.Dataset:
    """Archives often leave the preamble out."""
    return pydicom.dcmread(file, force=True, stop_before_pixels=True)


def check_dicom(file: BinaryIO) -> None:
    """Refuse, from the header alone, what is not one photo of a size that we take."""
    _check(read_header(file))


def decode_dicom(data: bytes) -> Photo:
    dataset = pydicom.dcmread(io.BytesIO(data), force=True)
    _check(dataset)
    if "TransferSyntaxUID" not in dataset.file_meta:  # a bare data set, which cannot be compressed
        is_implicit, _ = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if is_implicit else uid.ExplicitVRLittleEndian
    return replace(decode_pixels(dataset), metadata=metadata_of(dataset))


def metadata_of(dataset: pydicom.Dataset) -> Metadata:
    dates = (dataset.get(tag) for tag in ("AcquisitionDateTime", "AcquisitionDate", "StudyDate", "ContentDate"))
    qualifiers = _first(dataset, "IssuerOfPatientIDQualifiersSequence")
    return Metadata(
        patient=str(dataset.get("PatientID") or "").strip(),
        issuer=str(dataset.get("IssuerOfPatientID") or qualifiers.get("UniversalEntityID") or "").strip(),
        eye=_EYES.get(dataset.get("ImageLaterality") or dataset.get("Laterality") or ""),
        visit=next((day for date in dates if (day := _day(str(date)))), ""),
        mm_per_pixel=_row_spacing(dataset),
    )


def _check(dataset: pydicom.Dataset) -> None:
    kind = dataset.SOPClassUID.name if dataset.get("SOPClassUID") else "unknown kind"
    if kind == uid.EncapsulatedPDFStorage.name:
        raise PhotoError("the DICOM file holds a PDF report, which is not read; export the photo itself")
    modality, frames = dataset.get("Modality"), int(dataset.get("NumberOfFrames") or 1)
    if modality in ("OPT", "OCT") or ("Tomography" in kind and (modality != "OP" or frames > 1)):
        raise PhotoError("the file is an OCT volume, not a fundus photo")
    if "Rows" not in dataset or modality == "SEG":
        raise PhotoError(f"the DICOM file holds no photo ({kind}), or is cut off")
    if frames > 1:
        raise PhotoError(f"the DICOM file holds {frames} frames ({kind}), not one photo")
    check_size(dataset.Columns, dataset.Rows)
    colours, samples = dataset.get("PhotometricInterpretation", ""), dataset.get("SamplesPerPixel")
    if colours.startswith(("RGB", "YBR")) and samples != 3:
        raise PhotoError(f"the DICOM header contradicts itself: {colours}, but Samples per Pixel is {samples}")


def _row_spacing(dataset: pydicom.Dataset) -> float | None:
    """On the retina. Imager Pixel Spacing is that on the camera's sensor, and so of no use."""
    groups = (_first(dataset, name) for name in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"))
    for place in (dataset, *(_first(group, "PixelMeasuresSequence") for group in groups)):
        spacing = place.get("PixelSpacing")
        if isinstance(spacing, pydicom.multival.MultiValue) and spacing[0] and 0 < float(spacing[0]) < math.inf:
            return float(spacing[0])
    return None


def _first(dataset: pydicom.Dataset, sequence: str) -> pydicom.Dataset:
    return next(iter(dataset.get(sequence) or ()), pydicom.Dataset())


def _day(text: str) -> str:
    try:
        return datetime.strptime(text[:8], "%Y%m%d").date().isoformat()
    except ValueError:
        return ""
