"""The programs in told/ are right, but slow or not portable. Each first line says what is due."""

import re
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.report import edits

FOLDER = Path(__file__).parent / "told"
# The code of the advice, words of its message or first cure, and whether that cure has edits.
TOLD = {
    "kernels_running_index.f90": ("dependence", "`at = i + (j-1)*m`", True),
    "kernels_scratch_array.f90": ("dependence", "`private(w) collapse(2)`", True),
    "looked_up_bounds.f90": ("low-parallelism", "`gang` on the inner nest", True),
    "module_var_routine.f90": ("portability", "declare create(lapse, table)", False),
    "present_on_device_memory.f90": ("portability", "`deviceptr`", False),
    "update_whole_for_plane.f90": ("unused-transfer", "`q(:,:,1)`", True),
    "vector_of_vectors.cpp": ("dependence", "element `dst[r][c]`", True),
}


@pytest.mark.parametrize("name", TOLD)
def test_the_advice_is_given_and_its_cure_removes_it(name, device, second_look, monkeypatch):
    source, (code, words, has_edits) = (FOLDER / name).read_text(), TOLD[name]
    printed = re.search(r"Prints (.*)\.\n", source)[1]
    options = {"device": device, "managed": "--managed" in source}
    report = acc_kernel.run(source, **options)
    assert (report.stdout.strip(), report.warnings) == (printed, [])
    found = min((d for d in report.advice if d.code == code), key=lambda d: d.pos)
    assert words in found.message + found.cures[0].title
    assert bool(found.cures[0].edits) == has_edits
    if has_edits:
        monkeypatch.setenv("ACC_KERNEL_LOOK_SECONDS", "0")
        cured = acc_kernel.run(edits.apply(found.cures[0], source), **options)
        assert (cured.stdout, cured.warnings) == (report.stdout, [])
        assert (code, found.message) not in [(d.code, d.message) for d in cured.advice]
