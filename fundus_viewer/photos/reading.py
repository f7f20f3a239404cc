"""Reading a photo file. The content decides the format; the extension only tells a maker's own files."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import BinaryIO

from PIL import UnidentifiedImageError

from fundus_viewer.photos.formats.common import FORMATS, decode_image, open_image, phone_formats
from fundus_viewer.photos.formats.jpeg import decode_jpeg, with_end_marker
from fundus_viewer.photos.formats.signatures import HEAD_BYTES, PDF_ADVICE, Format, advice_for, format_of
from fundus_viewer.photos.photo import CUT_OFF, Metadata, Photo, PhotoError, digest_of, fingerprinted

LARGE_FILE_BYTES, MAX_FILE_BYTES = 2**25, 2**30
ANALYSIS_SIDE = 960  # a whole field this wide shows the disc in as many pixels as the networks take


def read_photo(path: Path, min_side: int | None = None, fingerprint: str = "") -> Photo:
    """Decode a file. With `min_side`, a JPEG is decoded only as large as that longer side needs.

    With `fingerprint`, any other picture raises PhotoReplaced.
    """
    photo = _decode(_read_bytes(path), min_side)
    photo.expect(fingerprint)
    return photo


def is_dicom_file(path: Path) -> bool:
    with path.open("rb") as file:
        return _format_in(file) == "dicom"


def read_dicom_metadata(path: Path) -> Metadata:
    """From the header alone."""
    from fundus_viewer.photos.formats.dicom import metadata_of, read_header

    with _failing_alone():
        return metadata_of(read_header(path))


def _format_in(file: BinaryIO) -> Format | None:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    return format_of(head)


def _read_bytes(path: Path) -> bytes:
    if advice := advice_for(path):
        raise PhotoError(advice)
    try:
        size = path.stat().st_size
        if size > LARGE_FILE_BYTES:
            _check_header(path)
        if size > MAX_FILE_BYTES:
            raise PhotoError("the file is over the limit of 1 GB")
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(error) from error


def _unreadable(error: OSError) -> PhotoError:
    return PhotoError(f"the file cannot be read: {error.strerror}", transient=True)


def _check_header(path: Path) -> None:
    """Refuse what is too large, or no photo, before it takes any memory."""
    with path.open("rb") as file, _failing_alone():
        match _format_in(file):
            case "dicom":
                from fundus_viewer.photos.formats.dicom import check_dicom

                check_dicom(file)
            case "tiff":
                from fundus_viewer.photos.formats.tiff import check_tiff

                check_tiff(file)
            case "pdf":
                raise PhotoError(PDF_ADVICE)
            case other:
                with open_image(file, phone_formats() if other == "heif" else FORMATS):
                    return


@contextmanager
def _failing_alone() -> Iterator[None]:
    """Decoders raise all kinds of errors on broken files."""
    try:
        yield
    except PhotoError:
        raise
    except UnidentifiedImageError as error:
        raise PhotoError("the file is no image in a known format, or its header is damaged") from error
    except MemoryError as error:
        raise PhotoError("there is too little memory to decode it", transient=True) from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # the system's own; decoders raise theirs without a number
            raise _unreadable(error) from error
        raise PhotoError(f"{CUT_OFF} ({error})") from error


def _decode(data: bytes, min_side: int | None) -> Photo:
    if not data:
        raise PhotoError("the file is empty")
    with _failing_alone():
        match format_of(data):
            case "dicom":
                from fundus_viewer.photos.formats.dicom import decode_dicom

                return decode_dicom(data)
            case "tiff":
                from fundus_viewer.photos.formats.tiff import decode_tiff

                return decode_tiff(data)
            case "heif":
                with open_image(io.BytesIO(data), phone_formats()) as image:
                    # Not of the pixels, whose colours depend on the library's version.
                    return replace(Photo.of(decode_image(data, image)), fingerprint=digest_of(data))
            case "pdf":
                raise PhotoError(PDF_ADVICE)
            case _:
                return _decode_common(data, min_side)


def _decode_common(data: bytes, min_side: int | None) -> Photo:
    with open_image(io.BytesIO(data), FORMATS) as image:
        if image.format not in ("JPEG", "MPO"):
            has_frames = getattr(image, "is_animated", False)
            return fingerprinted(Photo.of(decode_image(data, image), has_frames))
    data = with_end_marker(data)
    with open_image(io.BytesIO(data), FORMATS) as image:
        photo = decode_jpeg(data, image, min_side)
    return replace(photo, at_full_size=cache(lambda: _decode(data, None))) if photo.reduction > 1 else photo
