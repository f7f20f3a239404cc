import gc
import multiprocessing

import pytest

from fundus_viewer.gui.application import prepare
from harness.window import Grader


@pytest.fixture(scope="package", autouse=True)
def _prepared(qapp):
    prepare(qapp)
    yield
    gc.collect()
    gc.enable()


@pytest.fixture
def sit_down(qtbot):
    """Opens windows, and fails the test if closing them leaves a process behind."""
    graders = []

    def open_window(*arguments, **options):
        graders.append(Grader(*arguments, **options))
        return graders[-1]

    yield open_window
    for grader in graders:
        grader.close()
    assert not multiprocessing.active_children()


@pytest.fixture
def grader(sit_down, folder):
    return sit_down(folder)
