import shutil
from dataclasses import replace

import pytest

import fundus_viewer
from fundus_viewer.review import decisions
from fundus_viewer.study.opening import open_study
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.model_file import read_model, write_model
from fundus_viewer.workflows.profiles import list_profiles
from harness.samples import Windowless, another_eye, correct_cups, report, run, save

NAME = "Room 2: Topcon/Müller"
PHOTO = "2_OD_20230301.jpg"


@pytest.fixture
def kept(clinic):
    with Windowless(clinic, "Dr Annabel") as session:
        correct_cups(session, 0.75, eyes=8)
    assert run("profiles", clinic, "--save", NAME) == 0
    return clinic


def test_a_new_folder_starts_in_the_profiles_style_and_keeps_it_when_the_profile_changes(kept, folder):
    assert run("analyze", folder, "--profile", NAME.upper()) == 0
    before = report(folder)
    assert float(before[PHOTO]["vcdr"]) / float(before[PHOTO]["model_vcdr"]) == pytest.approx(0.75, abs=0.05)
    assert before[PHOTO]["model"] == report(kept)["19.jpg"]["model"]
    assert open_study(folder).settings().profile == list_profiles()[0].label
    with Windowless(kept, "Dr Annabel") as session:
        correct_cups(session, 0.5, eyes=8)
    assert run("profiles", kept, "--save", NAME) == run("analyze", folder) == 0
    assert run("profiles", "--remove", NAME) == run("analyze", folder) == 0
    assert report(folder) == before


def test_a_profile_grows_from_folder_to_folder(kept, tmp_path):
    (next_day := tmp_path / "next day").mkdir()
    for number in range(15, 20):
        shutil.copy(kept / f"{number}.jpg", next_day)
    assert run("analyze", next_day, "--profile", NAME) == 0
    with Windowless(next_day) as session:
        correct_cups(session, 0.75, eyes=3)
    assert run("profiles", next_day, "--save", NAME) == 0
    [profile] = list_profiles()
    assert len(profile.record.lessons) == 11


def test_its_file_names_nobody_and_works_on_another_computer(kept, folder, tmp_path, monkeypatch):
    file = tmp_path / "site.safetensors"
    assert run("profiles", "--export", NAME, file) == run("analyze", folder, "--profile", NAME) == 0
    expected, content = report(folder)[PHOTO], file.read_bytes()
    private = [
        b".jpg",
        b"Annabel",
        b"patient",
        bytes(tmp_path),
        *(e.fingerprint.encode() for e in open_study(kept).entries()),
    ]
    assert not [text for text in private if text in content]

    monkeypatch.setenv("FUNDUS_VIEWER_HOME", str(tmp_path / "another computer"))
    assert "has none yet" in run("analyze", folder, "--profile", NAME)
    by_file = fundus_viewer.analyze(folder / PHOTO, profile=file)
    assert run("profiles", "--import", file) == 0
    [by_name] = fundus_viewer.analyze_many([folder / PHOTO], profile=NAME)
    for result in (by_file, by_name):
        numbers = [getattr(result, name) for name in ("vcdr", "model_vcdr", "vcdr_low")]
        assert numbers == pytest.approx(
            [float(expected[name]) for name in ("vcdr", "model_vcdr", "vcdr_low")], abs=0.005
        )
        assert result.style == expected["style"]


def test_an_import_does_not_replace_another_profile_of_its_name(kept, tmp_path):
    assert run("profiles", "--export", NAME, tmp_path / "early") == run("profiles", "--import", tmp_path / "early") == 0
    with Windowless(kept, "Dr Annabel") as session:
        correct_cups(session, 0.6, eyes=2)
    assert run("profiles", kept, "--save", NAME) == 0
    assert "another profile named" in run("profiles", "--import", tmp_path / "early")


def test_what_cannot_be_kept_or_used_is_refused_with_its_cause(kept, folder, tmp_path):
    assert "Correct at least 2 eyes" in run("profiles", folder, "--save", "Empty")
    assert "1 to 60 characters" in run("profiles", kept, "--save", " ")
    assert NAME in run("analyze", folder, "--profile", "x" * 5000)
    assert "is a model, and no profile" in run("analyze", folder, "--profile", find_model(None))
    assert "either" in run("analyze", folder, "--profile", NAME, "--model", "default")
    content = list_profiles()[0].path.read_bytes()
    for name, damaged in {"cut": content[:9999], "weights": content[:-9] + b"123456789"}.items():
        (tmp_path / name).write_bytes(damaged)
        assert "damaged" in run("profiles", "--import", tmp_path / name)
        assert "damaged" in run("analyze", folder, "--profile", tmp_path / name)
    (tmp_path / "lesson").write_bytes(content.replace(b"plain_height", b"plain_weight", 1))
    assert "plain_height" in run("analyze", folder, "--profile", tmp_path / "lesson")
    assert run("models", folder, "--freeze") == 0
    assert "frozen" in run("analyze", folder, "--profile", NAME)
    assert not report(folder)[PHOTO]["style"]


def test_naming_the_profile_again_keeps_a_model_that_was_retrained_since(kept, folder):
    assert run("analyze", folder, "--profile", NAME) == 0
    study, parent = open_study(folder), read_model(find_model(None))
    child = replace(parent.description, name="adapted", parent=parent.description.id)
    adapted = write_model(lambda named: study.models / named.file_name, replace(parent, description=child))
    assert run("models", folder, "--use", adapted.id) == run("analyze", folder, "--profile", NAME) == 0
    assert report(folder)[PHOTO]["model"] == adapted.id != parent.description.id


def test_a_remark_on_a_photo_that_gave_a_profiles_lesson_takes_nothing_from_the_style(kept, folder):
    assert run("analyze", folder, "--profile", NAME) == 0
    before = report(folder)[PHOTO]["style"]
    with Windowless(folder) as session:
        session.decide(decisions.toggle_flag)
        session.step(1)
        assert session.row.style == before == report(folder)[PHOTO]["style"]


def test_a_masked_study_takes_no_profile(kept, folder):
    assert run("settings", folder, "--masked") == 0
    assert "is masked" in run("analyze", folder, "--profile", NAME)


def test_saving_does_not_replace_another_studys_profile(kept, tmp_path):
    for seed in range(30, 33):
        save(tmp_path / "other" / f"{seed}.jpg", another_eye(seed))
    assert run("analyze", tmp_path / "other") == 0
    with Windowless(tmp_path / "other") as session:
        correct_cups(session, 0.6, eyes=3)
    assert "comes from another study" in run("profiles", tmp_path / "other", "--save", NAME)
    assert len(list_profiles()[0].record.lessons) == 8
