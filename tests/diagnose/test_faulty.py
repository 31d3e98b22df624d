"""Each program in faulty/ has one mistake, which default options must name and first cures remove.

Its `expect:` line gives the code, the variable or `-`, and words of the message or of a cure. A
program whose cures have edits has a `.out`: what gcc or gfortran prints with no directives, or
what a `zero:` makes of that.
"""

import re
import shutil
import sys
from pathlib import Path
from subprocess import check_output

import pytest
from generated.planting import edited

CASES = sorted(p for p in (Path(__file__).parent / "faulty").iterdir() if p.suffix != ".out")
LANGUAGES = {".c": "c", ".cpp": "c++", ".f90": "fortran"}
MOST_CURES = 4


@pytest.fixture
def two_devices(device, monkeypatch, tmp_path):
    monkeypatch.setenv("ACC_KERNEL_CPU_DEVICES", "2")
    if device != "gpu":
        return
    maps = "import ctypes; ctypes.CDLL('libcuda.so.1'); print(open('/proc/self/maps').read())"
    real = re.search(r"/\S*libcuda\.so\S*", check_output([sys.executable, "-c", maps], text=True))[
        0
    ]
    # Ours needs the real driver under another name, so it is linked with a stand-in of that name.
    build = ["gcc", "-shared", "-fPIC", Path(__file__).with_name("doubled_driver.c"), "-o"]
    check_output([*build, "libreal.so"], cwd=tmp_path)
    check_output([*build, "libcuda.so.1", "-L.", "-Wl,--no-as-needed", "-lreal"], cwd=tmp_path)
    (tmp_path / "libreal.so").unlink()
    (tmp_path / "libreal.so").symlink_to(real)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=":")


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_the_cause_is_named_and_first_cures_end_in_the_meant_output(
    path, device, run, second_look, request
):
    text, meant = path.read_text(), path.with_suffix(".out")
    options = f"--device {device} --lang {LANGUAGES[path.suffix]}"
    if "mpi_init" in text.lower():
        if not shutil.which("mpirun"):
            pytest.skip("Open MPI is not installed.")
        options += " --mpi 1"
    if "acc_set_device_num" in text:
        request.getfixturevalue("two_devices")

    report = run(text, options)
    first = [*report.errors, *report.warnings][0]
    code, variable, words = re.search(r"expect: (\S+) (\S+) ?(.*)", text).groups()
    assert (first.code, first.variable or "-") == (code, variable)
    assert words in " ".join([first.message, *(cure.title for cure in first.cures)])

    for _ in range(MOST_CURES):
        faults = [*report.errors, *report.warnings]
        if not (faults and faults[0].cures and faults[0].cures[0].edits):
            break
        text = "\n".join(edited(text.split("\n"), faults[0].cures[0].edits))
        report = run(text, options)
    if text != path.read_text():
        assert ([*report.errors, *report.warnings], report.stdout) == ([], meant.read_text())
