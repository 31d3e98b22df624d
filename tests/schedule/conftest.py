import pytest

from acc_kernel.execution.cells import Cells
from acc_kernel.options import parse
from acc_kernel.toolchain.build import finish
from acc_kernel.toolchain.cache import Cache
from acc_kernel.toolchain.host import HostCompiler
from acc_kernel.toolchain.workspace import open_workspace


@pytest.fixture
def gpu_feedback(tmp_path):
    """Translates C for a GPU, which it does not need, and gives the diagnostics."""

    def feedback(text, *flags):
        path = tmp_path / "source.c"
        path.write_text(text)
        options, cache = parse(["--device", "gpu", *flags, str(path)]), Cache()
        (source,) = Cells().recipe(None, options, cache).sources
        with open_workspace(cache) as workspace:
            unit = HostCompiler(workspace, options, workspace.directory).unit_of(source, "acc_u0_")
        return finish([unit], options).diagnostics

    return feedback
