"""Format 2 as docs/formats.md describes it, whatever the classes behind it look like."""

import base64
import json
import shutil
import sqlite3
import struct
import zlib
from contextlib import closing

import pytest
from msgspec.structs import replace

from fundus_viewer.anatomy import measures
from fundus_viewer.anatomy.marks import Marks
from fundus_viewer.anatomy.outline import Outline
from fundus_viewer.study.opening import open_study
from fundus_viewer.study.storage import measured
from harness.samples import another_eye, grade, report, run, save

FIRST = "1_OD_20230105.jpg"


def sql(folder, query, *parameters):
    with closing(sqlite3.connect(folder / "fundus-study" / "study.sqlite")) as db, db:
        return db.execute(query, parameters).fetchall()


def circle(radius):
    return base64.b64encode(struct.pack("<2d96f", 672, 363, *[radius] * 96)).decode()


def write_by_hand(folder, file=FIRST, **later):
    """A revision with only the fields that have no default, and with `later` ones at every level."""
    [(entry, fingerprint)] = sql(folder, "SELECT id, fingerprint FROM entries WHERE path = ?", file)
    marks = {"disc": circle(60), "cup": circle(42), **dict.fromkeys(later, "AAAA")}
    revision = {
        "id": "0" * 32,
        "entry": entry,
        "picture": {"path": file, "part": 0, "fingerprint": fingerprint, "width": 800, "height": 800, **later},
        "line": "grading",
        "parents": [],
        "depth": 1,
        "grader": "Zoë",
        "time": "2027-01-01T00:00:00+00:00",
        "action": "drew",
        "state": {"type": "grading", "status": "corrected", "marks": marks, **later},
        **later,
    }
    contents = json.dumps(revision, ensure_ascii=False).encode()
    sealed = b"revision2:%08x:%d:%s" % (zlib.crc32(contents), len(contents), contents)
    sql(folder, "INSERT INTO revisions (id, entry, decides, sealed) VALUES (?, ?, 1, ?)", revision["id"], entry, sealed)
    return revision


def stored_revisions(folder):
    return [json.loads(sealed.split(b":", 3)[3]) for (sealed,) in sql(folder, "SELECT sealed FROM revisions")]


def test_a_revision_written_from_the_manual_is_read_despite_unknown_fields(folder):
    write_by_hand(folder, from_the_future=[1, {"a": None}])
    row = report(folder)[FIRST]
    assert (row["status"], row["grader"], row["vcdr"], row["flagged"]) == ("corrected", "Zoë", "0.700", "0")


def test_revisions_hold_marks_and_no_measurements(folder):
    grade(folder, "Ann", 0.7)
    state = stored_revisions(folder)[-1]["state"]
    assert set(state) | {"stretch"} == {
        "type",
        "status",
        "eye_on_show",
        "marks",
        "stretch",
        "started_from",
        "model",
        "proposal",
    }
    assert set(state["marks"]) == set(state["proposal"]) == {"disc", "cup"}


def test_later_fields_survive_a_merge_and_a_restore(folder, tmp_path):
    save(tmp_path / "other" / "renamed.jpg", another_eye(9))
    shutil.copy(tmp_path / "other" / "renamed.jpg", folder / "new.jpg")
    other = tmp_path / "other"
    assert run("analyze", other) == 0
    revision = write_by_hand(other, "renamed.jpg", later="é")
    (other / "renamed.jpg").rename(other / "new.jpg")
    assert run("export", other) == 0
    sql(other, "UPDATE entries SET metadata = json_set(metadata, '$.later', 1)")
    sql(other, "UPDATE analyses SET record = CAST(json_set(CAST(record AS TEXT), '$.later', 2) AS BLOB)")
    sql(other, "ALTER TABLE entries ADD COLUMN an_analysts_own TEXT")

    assert run("merge", folder, other) == 0
    query = "SELECT id, metadata, record FROM entries JOIN analyses ON entry = id WHERE path = 'new.jpg'"
    [(entry, metadata, analysis)] = sql(folder, query)
    assert (json.loads(metadata)["later"], json.loads(analysis)["later"]) == (1, 2)
    assert entry != revision["entry"] and stored_revisions(folder) == [revision | {"entry": entry}]

    assert run("restore", folder, "--backup", min(open_study(folder).backups.iterdir())) == 0
    assert stored_revisions(folder) == [revision | {"entry": entry}]


def test_cached_measurements_of_another_definition_are_made_again(folder, monkeypatch):
    grade(folder, "Ann", 0.7)
    right = report(folder)
    wrong = measures.Measurements(100, 8000, 1, 0, 400, 400, vcdr=0.123)
    study = open_study(folder)
    with study.writing() as db:
        entries = [(entry.id, replace(entry.summary, measurements=wrong)) for entry in study.entries()]
        measured.remember(db, entries + [(revision, wrong) for (revision,) in db.execute("SELECT id FROM revisions")])
    assert {row["vcdr"] for row in report(folder).values()} == {"0.123"}  # so the cache is what is read
    monkeypatch.setattr(measured, "DEFINITION", 7)
    assert report(folder) == right
    assert sql(folder, "SELECT count(*) FROM measured WHERE definition = 7") == [(5,)]


@pytest.mark.parametrize("harm", ["DELETE FROM measured", "UPDATE measured SET record = substr(record, 1, 20)"])
def test_the_cache_may_be_lost_or_garbled(harm, folder):
    grade(folder, "Ann", 0.7)
    before = report(folder)
    sql(folder, harm)
    assert [head.grading.vcdr for head in open_study(folder).heads_of(before[FIRST]["entry"])] == [pytest.approx(0.7)]
    assert report(folder) == before


def test_a_change_of_measurements_comes_with_a_new_definition():
    """If this fails, raise measures.DEFINITION as well as mending the numbers."""
    marks = Marks(Outline.ellipse((0, 0), 80, 100, 20), Outline.ellipse((9, 5), 55, 60, 70))
    by_definition = {
        1: {
            "disc_height": 97.8635,
            "disc_area": 5707.6005,
            "ovality": 0.7392,
            "lean": 14.0385,
            "vcdr": 0.5682,
            "hcdr": 0.7198,
            "area_cdr": 0.4125,
            "rim_right": 0.0583,
            "rim_top": 0.2641,
            "rim_left": 0.2572,
            "rim_bottom": 0.1569,
            "rim_min": 0.0104,
            "rim_min_angle": 340,
            "no_rim_degrees": 28,
        }
    }
    known = by_definition[measures.DEFINITION]
    assert {name: getattr(measures.measure(marks, 1.1), name) for name in known} == pytest.approx(known, abs=1e-3)


def test_a_later_setting_survives_a_join(folder, tmp_path):
    open_study(folder).set(later_setting=5, vcdr_flag=0.5)
    shutil.copytree(folder, tmp_path / "all" / "site")
    assert run("join", tmp_path / "all") == 0
    outer = open_study(tmp_path / "all")
    assert (outer.get("later_setting"), outer.settings().vcdr_flag) == (5, 0.5)
    assert outer.get("id") != open_study(folder).get("id")
