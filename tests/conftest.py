import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from acc_kernel.diagnostics import BuildError
from acc_kernel.execution import devices
from acc_kernel.toolchain.cache import Cache

ROOT = Path(__file__).resolve().parent.parent

# A fault of ours raises its exception, instead of becoming a diagnostic that a test might accept.
os.environ.setdefault("ACC_KERNEL_DEBUG", "1")
# The second look builds each program again. A test that wants it asks for `second_look`.
os.environ.setdefault("ACC_KERNEL_LOOK_SECONDS", "0")
# Tests interrupt endless programs, and a shell starts a background job with interrupts ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Tests change folders, and the package need not be installed.
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(ROOT), str(ROOT / "magics"), os.environ.get("PYTHONPATH")])
)


@functools.cache
def why_no_gpu():
    try:
        devices.choose("gpu", Cache())
    except BuildError as error:
        return error.diagnostics[0].message
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and why_no_gpu():
        pytest.skip(why_no_gpu())


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    """Each device that has memory of its own."""
    return request.param


@pytest.fixture
def second_look(monkeypatch):
    """Turns the second look and the trials of cures on, with time enough for a busy machine."""
    monkeypatch.setenv("ACC_KERNEL_LOOK_SECONDS", "30")
    monkeypatch.setenv("ACC_KERNEL_TRIAL_SECONDS", "300")


@pytest.fixture
def acc():
    """Runs the `acc` command, and gives its CompletedProcess."""

    def run(*words, **settings):
        command = [sys.executable, "-m", "acc_kernel", *map(str, words)]
        settings = {"capture_output": True, "text": True, "timeout": 300, **settings}
        if "input" not in settings:
            settings.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run(command, **settings)

    return run
