"""Room for the passes that recurse over a program's trees, pickling among them.

Python's limit belongs to the whole process, which may be the user's notebook. So it is raised only
while some thread is at such work, and is put back when the last one has finished.
"""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator

# Enough for the limits in docs/openacc.md, such as an expression of 1,000 terms.
_FRAMES = 8000
_lock = threading.Lock()
_earlier_limits: list[int] = []


@contextlib.contextmanager
def deep_recursion() -> Iterator[None]:
    with _lock:
        _earlier_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _FRAMES))
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_earlier_limits.pop())
