import importlib

import pytest

from acc_kernel.frontend.request import Request
from acc_kernel.toolchain import compilers, native, package
from acc_kernel.toolchain.cache import Cache

FRONT_ENDS = {"c": ("c", "a.c"), "c++": ("cpp", "a.cpp"), "fortran": ("fortran", "a.f90")}


@pytest.fixture
def front_end(tmp_path):
    """A front end alone, on a file in the test's folder."""

    def run(text, language="c++", *flags):
        module, name = FRONT_ENDS[language]
        cache, compiler = Cache(), compilers.find(language).command
        folder = native.fortran_modules(cache) if language == "fortran" else package.INCLUDE
        kept = cache.front_end_folder(package.translator_identity())
        words = (f"-I{folder}", *flags)
        request = Request(name, text, tmp_path, compiler, words, "acc_u", tmp_path, kept)
        return importlib.import_module(f"acc_kernel.frontend.{module}").translate(request)

    return run
