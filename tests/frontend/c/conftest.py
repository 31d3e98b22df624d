import pytest

from acc_kernel.frontend.c import translate
from acc_kernel.frontend.request import Request
from acc_kernel.toolchain import compilers, package


@pytest.fixture
def translate_c(tmp_path):
    """The front end alone, on a file `a.c` in the test's folder."""

    def run(text):
        compiler = compilers.find("c").command
        flags = (f"-I{package.INCLUDE}",)
        return translate(
            Request("a.c", text, tmp_path, compiler, flags, "acc_u", tmp_path, tmp_path)
        )

    return run
