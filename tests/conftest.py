import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from harness.samples import another_eye, run, save

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _never_the_real_home(tmp_path_factory):
    os.environ["FUNDUS_VIEWER_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FUNDUS_VIEWER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def _analysed(tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("template") / "photos"
    for seed, name in enumerate(names):
        save(folder / name, another_eye(seed))
    assert run("analyze", folder) == 0
    return folder


@pytest.fixture(scope="session")
def _four_eyes(tmp_path_factory):
    return _analysed(
        tmp_path_factory, ["1_OS_20230105.jpg", "1_OD_20230105.jpg", "1_OS_20240105.jpg", "2_OD_20230301.jpg"]
    )


@pytest.fixture(scope="session")
def _many_eyes(tmp_path_factory):
    folder = _analysed(tmp_path_factory, [f"{number}.jpg" for number in range(20)])
    assert run("patients", folder, "--pattern", "{patient}", "--grader", "Lead") == 0
    return folder


@pytest.fixture
def folder(_four_eyes, tmp_path):
    """Four analysed photos, listed as 1_OD_20230105, 1_OS_20230105, 1_OS_20240105 and 2_OD_20230301."""
    return shutil.copytree(_four_eyes, tmp_path / "photos")


@pytest.fixture
def clinic(_many_eyes, tmp_path):
    """Twenty analysed photos of twenty patients."""
    return shutil.copytree(_many_eyes, tmp_path / "clinic")


@pytest.fixture(scope="session")
def manifest():
    if not os.environ.get("FUNDUS_DATA"):
        pytest.skip("FUNDUS_DATA does not name the real photos")
    return Path(os.environ["FUNDUS_DATA"]) / "manifest.csv"
