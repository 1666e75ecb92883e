"""Whether there is a GPU, and whether PyTorch can use it."""

import ctypes
import sys

from mtriage.errors import SetupError


def has_cuda() -> bool:
    """Asks the driver itself, which needs no heavy library."""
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


def require_torch_on(device: str) -> None:
    """Runs a convolution there, because PyTorch also calls a card available that it has no kernels for."""
    import torch

    try:
        ones = torch.ones(1, 1, 3, 3, device=device)
        torch.nn.functional.conv2d(ones, ones).item()
    except (AssertionError, RuntimeError) as error:  # A build without CUDA raises the first.
        cause = str(error).strip().partition("\n")[0]
        raise SetupError(
            f"PyTorch {torch.__version__} cannot run on {device} ({cause}); "
            "install a build of it that supports this card and its driver, or use the CPU"
        ) from error
