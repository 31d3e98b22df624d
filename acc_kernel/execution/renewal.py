"""Which programs leave a runner fit to run another, so that it keeps its GPU context.

The runner puts back what a program can change through the functions that are allowed here
(runtime/runner/renewal.c). A program that imports any other is the last of its process.
"""

from __future__ import annotations

import re

from ..toolchain.build import Program
from .runner import Setup
from .trials.confinement import has_assembly, is_confined

# Files change the world, but not the process: the runner sees whether one was left open.
_FILES = re.compile(
    r"f(re)?open(64)?|fclose|f(seek|tell)o?(64)?|rewind|clearerr|remove|rename"
    r"|_gfortran_st_(open|close|rewind|backspace|endfile|inquire)"
)
# These change nothing outside the process, but something in it that is not put back: threads,
# pages, the C library's locale, options and heap, CUDA's objects, and the buffers of C++ streams
# that only the end of the process flushes.
_LASTING = re.compile(
    r"pthread_create|GOMP_\w+|_ZNSt6thread\w+|setlocale|_ZNSt6locale6global\w+|(get)?opt\w*"
    r"|getline|valloc|acc_rt_driver_function|\w*sync_with_stdio\w*"
    r"|mmap(64)?|munmap|mprotect|madvise"
)


def is_renewable(program: Program, setup: Setup) -> bool:
    """Whether nothing of the program could reach another that its runner ran afterwards."""
    if setup.inherit_input:
        return False
    # A preloaded library may replace the allocator, or hold what the program has allocated.
    if dict(setup.environment).get("LD_PRELOAD") or has_assembly(program):
        return False
    return all(
        (is_confined(name) or _FILES.fullmatch(name)) and not _LASTING.fullmatch(name)
        for name in program.imports
    )
