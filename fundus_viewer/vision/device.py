"""Choosing the processor that the networks run on, and its fastest safe precision."""

import logging
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import torch
from torch.nn import functional

from fundus_viewer.errors import FundusError
from fundus_viewer.vision.gpu_thread import on_gpu_thread

log = logging.getLogger(__name__)

# Torch has a type for it only on CUDA. Its other allocators, and oneDNN, raise a RuntimeError in these words.
_NO_MEMORY = re.compile("DefaultCPUAllocator|MPS backend out of memory|bad_alloc|could not create a primitive$")


@dataclass(frozen=True)
class Device:
    target: torch.device
    dtype: torch.dtype

    @property
    def is_cpu(self) -> bool:
        return self.target.type == "cpu"

    @property
    def label(self) -> str:
        if self.target.type == "cuda":
            return torch.cuda.get_device_name(self.target)
        return "CPU" if self.is_cpu else "Apple GPU"

    def training_precision(self) -> AbstractContextManager[Any]:
        """bfloat16 needs no loss scaling, so it is the only half precision that training uses."""
        on_cuda = self.target.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        if on_cuda or self.dtype == torch.bfloat16:
            return torch.autocast(self.target.type, torch.bfloat16)
        return torch.autocast("cpu", enabled=False)


def choose_device(name: str = "auto") -> Device:
    """`auto` takes the CPU, and says why, if the GPU cannot compute: torch may have no kernels for an old card."""
    if name != "auto":
        return _proven(name)
    try:
        return _proven(_best_available())
    except FundusError as error:
        log.warning("%s Going on with the CPU.", error)
        return _proven("cpu")


def _proven(name: str) -> Device:
    try:
        target = torch.device(name)
        if target.type == "cpu":
            return Device(target, torch.bfloat16 if _has_native_bfloat16() else torch.float32)
        on_gpu_thread(partial(_try_a_convolution, target))
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0][:160].rstrip(".")
        raise FundusError(f"The device “{name}” cannot be used (choose auto, cpu, cuda or mps): {cause}.") from error
    return Device(target, torch.float16)


def _try_a_convolution(target: torch.device) -> None:
    ones = torch.ones(8, 8, 3, 3, dtype=torch.float16, device=target)
    if not (functional.conv2d(ones, ones).cpu() == 8 * 3 * 3).all():
        raise RuntimeError("it computes wrong results")


def _best_available() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _has_native_bfloat16() -> bool:
    """Emulated bfloat16 is slower than float32, so only real instructions count."""
    return not os.environ.get("FUNDUS_NO_BFLOAT16") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded_workers(count: int) -> Iterator[ThreadPoolExecutor]:
    """A pool in which neither torch nor OpenCV starts threads of its own."""
    torch_threads, opencv_threads = torch.get_num_threads(), cv2.getNumThreads()
    pool = ThreadPoolExecutor(count, initializer=torch.set_num_threads, initargs=(1,))
    cv2.setNumThreads(1)
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(torch_threads)
        cv2.setNumThreads(opencv_threads)


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, cv2.error):
        return error.code == cv2.Error.StsNoMem
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or bool(_NO_MEMORY.search(str(error)))
