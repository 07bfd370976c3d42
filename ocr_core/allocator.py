"""Configuration of the C allocator, for a process whose only job is to read pages or to train."""

import ctypes
import platform

# The parameters of glibc's mallopt.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -3, -4, -8
MAX_HEAP_BLOCK_BYTES = 32 * 2**20
MAX_RETAINED_BYTES = 64 * 2**20
MAX_RETAINED_TRAINING_BYTES = 2**31 - 1


def _set_malloc_options(options: dict[int, int]) -> None:
    """Set `options` and a single arena. This has an effect only with glibc."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        for parameter, value in {_M_ARENA_MAX: 1, **options}.items():
            libc.mallopt(parameter, value)


def configure_malloc() -> None:
    """Make each page reuse the buffers of earlier ones.

    By default, large buffers are unmapped and fault in again, and each thread keeps the other
    buffers of its largest page in its own arena, which triples a server's resident memory.
    """
    _set_malloc_options(
        {_M_MMAP_THRESHOLD: MAX_HEAP_BLOCK_BYTES, _M_TRIM_THRESHOLD: MAX_RETAINED_BYTES}
    )


def configure_training_malloc() -> None:
    """Make each training step reuse the buffers of earlier ones, whatever their size."""
    _set_malloc_options({_M_MMAP_MAX: 0, _M_TRIM_THRESHOLD: MAX_RETAINED_TRAINING_BYTES})
