"""Running the host's preprocessor, within limits: a few macros can expand to any size."""

from __future__ import annotations

import contextlib
import os
import resource
import shutil
import signal
import subprocess
from collections.abc import Sequence

from ..diagnostics import Pos, refuse
from ..memory_files import memory_file

LARGEST = 16 << 20  # characters of output
_SECONDS, _MEMORY = 5, 1 << 30
_EXHAUSTED = ("out of memory", "memory exhausted", "Killed signal", "CPU time limit")


def limited(command: Sequence[str], seconds: int, memory: int) -> list[str]:
    """The limits are set before it starts, so they hold for a compiler's own children too."""
    wanted = {"cpu": (resource.RLIMIT_CPU, seconds), "as": (resource.RLIMIT_AS, memory)}
    flags = [
        f"--{name}={most}:"
        for name, (kind, most) in wanted.items()
        if not 0 <= resource.getrlimit(kind)[0] <= most
    ]
    return [shutil.which("prlimit") or "/usr/bin/prlimit", "--core=0:", *flags, "--", *command]


def run(command: Sequence[str], name: str, text: str) -> subprocess.CompletedProcess[str]:
    """`text` is its standard input, and `name` that of the file. Raises BuildError at a limit."""
    with contextlib.ExitStack() as stack:
        given, errors = (
            stack.enter_context(
                open(memory_file(each), "w+", encoding="utf-8", errors="surrogateescape")
            )
            for each in ("input", "errors")
        )
        given.write(text)
        given.seek(0)
        process = subprocess.Popen(
            limited(command, _SECONDS, _MEMORY),
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=errors,
            encoding="utf-8",
            errors="surrogateescape",
            env=os.environ | {"LC_ALL": "C"},
            process_group=0,
        )
        stack.enter_context(process)
        stack.callback(_end, process)
        assert process.stdout
        output = process.stdout.read(LARGEST + 1)
        status = process.wait() if len(output) <= LARGEST else None
        errors.seek(0)
        messages = errors.read(1 << 20)
    if status is None or (status and any(words in messages for words in _EXHAUSTED)):
        message = (
            f"With its macros and headers, the file is longer than the limit of {LARGEST:,} "
            "characters."
        )
        raise refuse(Pos(name, 0), message, code="limit")
    return subprocess.CompletedProcess(command, status, output, messages)


def _end(process: subprocess.Popen[str]) -> None:
    if process.returncode is None:
        os.killpg(process.pid, signal.SIGKILL)
