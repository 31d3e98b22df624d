"""Files with no name on disk. conda-forge's Python is built without `os.memfd_create`."""

import ctypes
import os

_CLOSE_ON_EXEC = 1
_LIBC = ctypes.CDLL(None, use_errno=True)


def memory_file(name: str) -> int:
    descriptor: int = _LIBC.memfd_create(name.encode(), _CLOSE_ON_EXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
