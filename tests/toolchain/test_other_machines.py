"""The oldest and the newest GCC on glibc 2.28, and NVRTC 12. `make test-slow` installs them."""

import sys
from pathlib import Path

import pytest

from acc_kernel.execution.session import Session
from acc_kernel.options import parse
from acc_kernel.toolchain import gpus, nvrtc

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).parents[1] / "programs"


def installed(name):
    folder = Path(sys.prefix, name)
    assert folder.is_dir(), f"`make test-slow` installs {folder}"
    return folder


@pytest.mark.parametrize("gcc", ["gcc-10", "gcc-16"])
def test_programs_run_with_this_gcc_on_the_oldest_glibc(gcc, monkeypatch):
    for variable, name in {"CC": "gcc", "CXX": "g++", "FC": "gfortran"}.items():
        monkeypatch.setenv(variable, str(installed(gcc) / "bin" / name))
    for name, *flags in [
        ("c/old_course_c.c",),
        ("cpp/library_without_assertions.cpp", "-std=c++20"),
        ("fortran/extended_reals.f90",),
    ]:
        program = PROGRAMS / name
        report = Session().run(None, parse([str(program), "--device", "cpu", *flags]))
        assert (report.errors, report.stdout) == ([], program.with_suffix(".out").read_text())


@pytest.mark.parametrize(
    ("architecture", "driver", "major"),
    [(70, 13000, 12), (75, 12040, 12), (120, 12080, 12), (75, 13000, 13), (90, 13000, 13)],
)
def test_the_nvrtc_that_fits_is_taken_of_two(monkeypatch, architecture, driver, major):
    gpu = gpus.Gpu("GPU", architecture, "", driver)
    monkeypatch.setattr(gpus, "visible", lambda cache: [gpu])
    if major == 13 and (nvrtc.version(architecture) or (0,))[0] != 13:
        pytest.skip("this machine's own GPU needs the extra `cuda12`")
    monkeypatch.syspath_prepend(installed("nvrtc-12"))
    nvrtc.check_fit(gpu)
    image = nvrtc.compile_kernels("__global__ void k() {}", "k.cu", architecture)
    assert f"release {major}." in image.ptx and image.cubin
