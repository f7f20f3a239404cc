"""A DICOM Segmentation and a TID 1500 measurement report for a DICOM photo.

Both copy the patient's identity from the source file, as an archive needs; it never passes through the study.
"""

import warnings
from pathlib import Path
from typing import Any

import highdicom
import numpy as np
import pydicom
from highdicom import seg, sr
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from fundus_viewer.about import VERSION
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.files import written_aside
from fundus_viewer.photos.formats.dicom import read_header
from fundus_viewer.study.rows import Row

_UTF_8 = "ISO_IR 192"
_PRIVATE = "99FUNDUSVIEWER"
_STRUCTURES = {"disc": Code("81016008", "SCT", "Optic disc"), "cup": Code("optic-cup", _PRIVATE, "Optic cup")}
_RATIO = Code("{ratio}", "UCUM", "ratio")
_MEASURES = {
    "vcdr": Code("vcdr", _PRIVATE, "Vertical cup to disc ratio"),
    "hcdr": Code("hcdr", _PRIVATE, "Horizontal cup to disc ratio"),
    "area_cdr": Code("area-cdr", _PRIVATE, "Cup to disc area ratio"),
    "ovality": Code("ovality", _PRIVATE, "Optic disc ovality"),
}
# A source may leave these out, but the objects that copy them must have them, if only empty.
_MAY_BE_EMPTY = [
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "StudyID",
    "StudyDate",
    "StudyTime",
    "AccessionNumber",
]


def write_dicom(segmentation_path: Path, report_path: Path, source_path: Path, row: Row, marks: Marks) -> None:
    source = read_header(source_path)
    source.decode()  # else a name's bytes would be copied as they are, into objects of another character set
    source.PatientName = str(source.get("PatientName") or "")
    source.SpecificCharacterSet = _UTF_8
    for keyword in _MAY_BE_EMPTY:
        source.setdefault(keyword, None)
    _as_multiframe(source)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # highdicom's remarks on a name's form would print the name
        datasets = {
            segmentation_path: _segmentation(source, row, marks),
            report_path: _report(source, row, marks),
        }
        for path, dataset in datasets.items():
            dataset.SpecificCharacterSet = _UTF_8
            with written_aside(path, durable=False) as scratch:
                dataset.save_as(scratch)


def _as_multiframe(source: pydicom.Dataset) -> None:
    """highdicom looks for functional groups in any class that may have frames; ophthalmic photos have none."""
    measures, shared = pydicom.Dataset(), pydicom.Dataset()
    measures.PixelSpacing = [1, 1]  # a stand-in, which is taken out of the result again
    shared.PixelMeasuresSequence = [measures]
    source.setdefault("NumberOfFrames", 1)
    source.setdefault("SharedFunctionalGroupsSequence", [shared])


def _new_series(number: int, description: str) -> dict[str, Any]:
    return {
        "series_instance_uid": highdicom.UID(),
        "series_number": number,
        "series_description": description,
        "sop_instance_uid": highdicom.UID(),
        "instance_number": 1,
        "manufacturer": "Fundus Viewer",
        "manufacturer_model_name": "Fundus Viewer",
        "software_versions": VERSION,
        "device_serial_number": "0",
    }


def _structure(name: str) -> Code:
    return _STRUCTURES.get(name) or Code(name, _PRIVATE, name.capitalize())


def _algorithm_type(row: Row) -> str:
    if row.status == "automatic":
        return "AUTOMATIC"
    return "SEMIAUTOMATIC" if row.grading.started_from else "MANUAL"


def _person_name(grader: str) -> str:
    """DICOM allows 64 characters, gives \\ and = a meaning, and expects a ^ after the family name."""
    return grader[:63].replace("\\", " ").replace("=", " ") + "^"


def _segmentation(source: pydicom.Dataset, row: Row, marks: Marks) -> seg.Segmentation:
    outlines = {kind.name: outline for kind, outline in marks.outlines()}
    algorithm_type = _algorithm_type(row)
    algorithm = highdicom.AlgorithmIdentificationSequence(
        "Fundus Viewer", codes.DCM.ArtificialIntelligence, row.model or VERSION
    )
    descriptions = [
        seg.SegmentDescription(
            segment_number=number,
            segment_label=_structure(name).meaning,
            segmented_property_category=codes.SCT.AnatomicalStructure,
            segmented_property_type=_structure(name),
            algorithm_type=algorithm_type,
            algorithm_identification=None if algorithm_type == "MANUAL" else algorithm,
        )
        for number, name in enumerate(outlines, 1)
    ]
    planes = np.zeros((1, source.Rows, source.Columns, len(outlines)), np.uint8)
    for index, outline in enumerate(outlines.values()):
        outline.paint(planes[0, :, :, index], 1)
    segmentation = seg.Segmentation(
        [source], planes, "BINARY", descriptions, content_label="DISC_CUP", **_new_series(900, "Optic disc and cup")
    )
    # The segments lie pixel for pixel on the source, which alone states the scale.
    segmentation.SharedFunctionalGroupsSequence[0].pop("PixelMeasuresSequence", None)
    segmentation.PatientOrientation = source.get("PatientOrientation")
    return segmentation


def _report(source: pydicom.Dataset, row: Row, marks: Marks) -> sr.ComprehensiveSR:
    closed = np.vstack([marks.disc.points, marks.disc.points[:1]])
    laterality = {"OD": codes.SCT.Right, "OS": codes.SCT.Left, None: None}[row.eye]
    group = sr.PlanarROIMeasurementsAndQualitativeEvaluations(
        sr.TrackingIdentifier(highdicom.UID(), row.id),
        referenced_region=sr.ImageRegion("POLYLINE", closed, sr.SourceImageForRegion.from_source_image(source)),
        finding_type=_structure("disc"),
        finding_sites=[sr.FindingSite(Code("81745001", "SCT", "Eye"), laterality)],
        measurements=[
            sr.Measurement(code, round(value, 3), _RATIO)
            for name, code in _MEASURES.items()
            if (value := getattr(row.measurements, name)) is not None
        ],
    )
    if row.status == "automatic":
        device = sr.DeviceObserverIdentifyingAttributes(pydicom.uid.generate_uid(entropy_srcs=[row.model]), row.model)
        observer = sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device))
    else:
        person = sr.PersonObserverIdentifyingAttributes(_person_name(row.grader))
        observer = sr.ObservationContext(observer_person_context=sr.ObserverContext(codes.DCM.Person, person))
    content = sr.MeasurementReport(observer, Code("20067007", "SCT", "Ocular fundus photography"), [group])
    return sr.ComprehensiveSR(
        evidence=[source],
        content=content[0],
        is_complete=row.reviewed,
        **_new_series(901, "For research use only"),
    )
