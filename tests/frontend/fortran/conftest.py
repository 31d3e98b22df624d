import pytest

from acc_kernel.frontend.fortran import translate
from acc_kernel.frontend.request import Request
from acc_kernel.toolchain import compilers


@pytest.fixture
def translate_fortran(tmp_path):
    """The front end alone, on a file `a.f90` in the test's folder."""

    def run(text, fixed_form=False):
        compiler = compilers.find("fortran").command
        return translate(
            Request("a.f90", text, tmp_path, compiler, (), "acc_u", tmp_path, tmp_path, fixed_form)
        )

    return run
