"""Settings for a process of our own. A program that only imports the package keeps its own."""

import ctypes
import gc
import os
import platform
import warnings


def set_up_process() -> None:
    # Our matrices are small, and the threads that NumPy would start for them spin while they wait for a busy core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000, 20, 100)  # frequent collections would walk a large study's rows again and again
    # Once glibc has freed a block this large, it keeps smaller ones for reuse. Else each batch of arrays faults anew.
    bytes(16 * 2**20)
    # Pillow warns from 89 megapixels, and we take photos up to our own limit.
    warnings.filterwarnings("ignore", message="Image size .* could be decompression bomb")


def release_memory() -> None:
    """Also what the window's routine collections skip, and what glibc keeps for threads that have ended."""
    gc.unfreeze()
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
