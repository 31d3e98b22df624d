"""Generated kernels under NVIDIA's checker of addresses, shared memory and barriers."""

import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAMS = sorted((Path(__file__).parents[1] / "programs/schedule").glob("*.c"))


@pytest.mark.gpu
@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("compute-sanitizer"), reason="it comes with the CUDA toolkit")
@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.name)
def test_compute_sanitizer_finds_nothing(source, acc, tmp_path):
    program, log = tmp_path / "program", tmp_path / "log"
    assert acc("cc", "--device=gpu", source, "-o", program).returncode == 0
    # The runtime asks the driver questions whose answer is an error code.
    words = ["--report-api-errors=no", "--error-exitcode=9", f"--log-file={log}", program]
    for tool in ("memcheck", "racecheck", "synccheck"):
        command = ["compute-sanitizer", f"--tool={tool}", *words]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        if "Device not supported" in log.read_text():
            pytest.skip("compute-sanitizer cannot watch this GPU")
        assert done.returncode == 0, log.read_text()[:2000]
        assert done.stdout == source.with_suffix(".out").read_text()
