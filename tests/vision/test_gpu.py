"""The GPU's arrangements. All but the last test run on the CPU."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from fundus_viewer import FundusError, analyze, analyze_many
from fundus_viewer.vision import device, gpu_thread
from fundus_viewer.vision.catalogue import find_model
from fundus_viewer.vision.device import Device, choose_device
from fundus_viewer.vision.gpu_thread import Pooled
from fundus_viewer.vision.model_file import read_model
from fundus_viewer.vision.runner import Runner
from harness.samples import another_eye, retina, save, wait_until


def test_one_thread_serves_all_who_waited_in_one_batch():
    batches, is_free = [], threading.Event()

    def doubled(items):
        if items:
            batches.append((threading.current_thread().name, sorted(items)))
        return [2 * item for item in items]

    pooled = Pooled(doubled)
    with ThreadPoolExecutor(4) as callers:
        gpu_thread._THREAD.submit(is_free.wait)
        answers = [callers.submit(pooled, items) for items in ([1, 2], [3], [4, 5, 6])]
        wait_until(lambda: pooled._waiting.qsize() == 3)
        is_free.set()
    assert [answer.result() for answer in answers] == [[2, 4], [6], [8, 10, 12]]
    assert batches == [("gpu_0", [1, 2, 3, 4, 5, 6])]


def test_a_failure_reaches_the_caller_and_the_thread_goes_on():
    pooled = Pooled(lambda items: [1 / item for item in items])
    with pytest.raises(ZeroDivisionError):
        pooled([0])
    assert pooled([4]) == [0.25]


def test_auto_leaves_a_gpu_that_cannot_compute_and_says_why(monkeypatch, caplog):
    def too_old(target):
        raise RuntimeError("no kernel image is available")

    monkeypatch.setattr(device, "_best_available", lambda: "cuda")
    monkeypatch.setattr(device, "_try_a_convolution", too_old)
    assert choose_device("auto").is_cpu and "no kernel image" in caplog.text
    with pytest.raises(FundusError, match="no kernel image"):
        choose_device("cuda")


def test_what_overflows_half_precision_is_computed_again():
    model = read_model(find_model(None))
    spec, weights = model.description.networks["finder"], dict(model.weights["finder"])
    weights["up4.2.weight"] = weights["up4.2.weight"].astype(np.float32) * 1e5
    picture = retina()[::5, ::5]
    half, single = (Runner(spec, weights, Device(torch.device("cpu"), kind)) for kind in (torch.half, torch.float))
    expected = single([picture])[0].maps["disc"]
    assert abs(expected).max() > np.finfo(np.float16).max
    assert half([picture])[0].maps["disc"] == pytest.approx(expected)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no NVIDIA GPU")
def test_cuda_measures_as_the_cpu_does(tmp_path):
    paths = [save(tmp_path / f"{seed}.jpg", another_eye(seed)) for seed in range(21)]
    on_the_cpu = [analyze(path, device="cpu").vcdr for path in paths]
    assert [result.vcdr for result in analyze_many(paths, device="cuda")] == pytest.approx(on_the_cpu, abs=0.005)
