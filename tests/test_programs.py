"""Every program beside a `.out` prints it on each device, with no warning.

A comment such as `// acc: --managed other.c` in a program's first lines gives it options.
"""

import dataclasses
import re
import shlex
import sys
from pathlib import Path

import pytest

from acc_kernel.execution.cells import Cells
from acc_kernel.execution.session import Session
from acc_kernel.options import parse
from acc_kernel.source import sources
from acc_kernel.toolchain import gpus
from acc_kernel.toolchain.build import finish
from acc_kernel.toolchain.cache import Cache
from acc_kernel.toolchain.host import HostCompiler
from acc_kernel.toolchain.nvrtc import compile_kernels
from acc_kernel.toolchain.workspace import open_workspace

TESTS = Path(__file__).parent
PROGRAMS = sorted(
    path
    for folder in ("cases", "programs")
    for path in (TESTS / folder).rglob("*")
    if sources.language_of_name(path.name) and path.with_suffix(".out").exists()
)


@pytest.fixture(params=PROGRAMS, ids=lambda path: f"{path.parent.name}/{path.name}")
def program(request, monkeypatch):
    monkeypatch.chdir(request.param.parent)
    return request.param


def options_of(program, device):
    head = "\n".join(program.read_text(errors="replace").splitlines()[:5])
    comment = re.search(r"(?m)^(?://|/\*|!) *acc: (.*?)(?:\*/)?$", head)
    words = shlex.split(comment[1]) if comment else []
    return parse(["--timeout", "120", program.name, "--device", device, *words])


def test_prints_what_it_should(program, device):
    report = Session().run(None, options_of(program, device))
    assert [d for d in report.diagnostics if d.severity in ("warning", "error")] == []
    assert report.stdout == program.with_suffix(".out").read_text()
    assert report.exit_code == 0


def kernels_of(program):
    options = dataclasses.replace(options_of(program, "gpu"), device="gpu")
    cache = Cache()
    recipe = Cells().recipe(None, options, cache)
    with open_workspace(cache) as workspace:
        host = HostCompiler(workspace, options, workspace.directory)
        ordered = sources.in_build_order(recipe.sources)
        units = [host.start(source, f"acc_u{n}_").unit for n, source in enumerate(ordered)]
    return finish(units, options).kernel_text


def test_kernels_compile_for_a_gpu(program):
    image = compile_kernels(kernels_of(program), "kernels.cu", 90)
    assert image.cubin, image.log


@pytest.mark.slow
def test_kernels_compile_with_nvrtc_12_for_volta_and_turing(program, monkeypatch):
    monkeypatch.syspath_prepend(Path(sys.prefix, "nvrtc-12"))  # `make test-slow` installs it
    monkeypatch.setattr(gpus, "fitting_cuda", lambda: 12)
    text = kernels_of(program)
    for architecture in (70, 75):
        image = compile_kernels(text, "kernels.cu", architecture)
        assert image.cubin and "release 12." in image.ptx, image.log
