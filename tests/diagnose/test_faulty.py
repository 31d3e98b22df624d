"""Each program in faulty/ has one mistake, which default options must name and first cures remove.

Its `expect:` line gives the code, the variable or `-`, and words of the message or of a cure. A
program whose cures have edits has a `.out`: what gcc or gfortran prints with no directives, or
what a `zero:` makes of that.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from generated.planting import edited

CASES = sorted(p for p in (Path(__file__).parent / "faulty").iterdir() if p.suffix != ".out")
LANGUAGES = {".c": "c", ".cpp": "c++", ".f90": "fortran"}
MOST_CURES = 4


def mpi_takes_gpu_addresses():
    settings = subprocess.run(["ompi_info", "--parsable", "--all"], capture_output=True).stdout
    return b"mpi_built_with_cuda_support:value:true" in settings


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_the_cause_is_named_and_first_cures_end_in_the_meant_output(
    path, device, run, second_look, monkeypatch
):
    text, meant = path.read_text(), path.with_suffix(".out")
    options = f"--device {device} --lang {LANGUAGES[path.suffix]}"
    if "mpi_init" in text.lower():
        if not shutil.which("mpirun"):
            pytest.skip("Open MPI is not installed.")
        if device == "gpu" and "use_device" in text and not mpi_takes_gpu_addresses():
            pytest.skip("This Open MPI was built without CUDA.")
        options += " --mpi 1"
    if "acc_set_device_num" in text:
        if device == "gpu":
            pytest.skip("It needs two devices.")
        monkeypatch.setenv("ACC_KERNEL_CPU_DEVICES", "2")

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
