"""Asks the CUDA driver itself whether there is a GPU, which needs no heavy library."""

import ctypes
import sys

from mtriage.errors import SetupError


def has_cuda() -> bool:
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return bool(driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0 and count.value)


def require_cuda() -> None:
    if not has_cuda():
        raise SetupError(
            "a GPU was asked for, and there is no CUDA device; install NVIDIA's driver, or drop --gpu"
        )
