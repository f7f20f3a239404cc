"""Records as JSON. A reader skips the fields that it does not know, and gives absent ones their default."""

import base64
import re
import zlib
from collections.abc import Iterator
from functools import cache
from mmap import mmap
from typing import Any

import msgspec
from msgspec.structs import replace

from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.study.revisions import Grading, Revision

ABSENT = "absent"
_SEAL = re.compile(rb"revision2:(?P<checksum>[0-9a-f]{8}):(?P<length>\d{1,7}):")


class Garbled(ValueError):
    """Stored bytes that are not what was written."""


def encode(record: object) -> bytes:
    return _ENCODER.encode(record)


def decode[Record](stored: bytes | str, kind: type[Record]) -> Record:
    try:
        return _decoder(kind).decode(stored)  # type: ignore[arg-type]  # a type is hashable
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Garbled(f"a record cannot be read: {error}") from error


def mark_texts(marks: Marks) -> dict[str, str]:
    return {name: base64.b64encode(stored).decode() or ABSENT for name, stored in marks.packed().items()}


def marks_from_texts(texts: dict[str, str]) -> Marks:
    return Marks.from_packed({name: b"" if text == ABSENT else base64.b64decode(text) for name, text in texts.items()})


def marks_for_digest(marks: Marks | None) -> str:
    """Adjudications and models hold digests of this, so a new kind of mark must not change it for other eyes."""
    if marks is None:
        return ""
    texts = mark_texts(marks)
    disc, cup = texts.pop("disc"), texts.pop("cup", "")
    return " ".join([disc, cup, *(f"{name}:{text}" for name, text in sorted(texts.items()))])


def seal(revision: Revision) -> bytes:
    """A revision as the study and the outbox hold it: self-contained and checksummed."""
    if isinstance(revision.state, Grading):
        revision = replace(revision, state=revision.state.unmeasured())
    return _sealed(encode(revision))


def unseal(sealed: bytes) -> Revision:
    """Its grading is not measured yet."""
    return decode(_contents(sealed), Revision)


def resealed(sealed: bytes, **changes: object) -> bytes:
    """With some of the revision's own fields changed. All else stays to the byte, whichever version wrote it."""
    return _sealed(encode(decode(_contents(sealed), dict[str, msgspec.Raw]) | changes))


def find_sealed(content: bytes | mmap) -> Iterator[bytes]:
    """What looks like a revision anywhere in these bytes, such as those of a damaged file."""
    for seal in _SEAL.finditer(content):
        yield content[seal.start() : seal.end() + int(seal["length"])]


def _sealed(contents: bytes) -> bytes:
    return b"revision2:%08x:%d:%s" % (zlib.crc32(contents), len(contents), contents)


def _contents(sealed: bytes) -> bytes:
    seal = _SEAL.match(sealed)
    if seal is None or int(seal["checksum"], 16) != zlib.crc32(sealed[seal.end() :]):
        raise Garbled("a revision does not match its checksum")
    return sealed[seal.end() :]


# Marks are the one type in our records that msgspec does not know.
_ENCODER = msgspec.json.Encoder(enc_hook=mark_texts)


@cache
def _decoder(kind: type) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind, dec_hook=lambda _, texts: marks_from_texts(texts))
