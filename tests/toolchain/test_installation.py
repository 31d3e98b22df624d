"""The package works outside the checkout."""

import json
import os
import site
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_pip_install_from_git_brings_the_command_the_kernel_and_the_tutorials(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def call(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    # The dependencies are borrowed. Their folder's `.pth` files, which name the checkout, are not.
    prefix = tmp_path / "my env"
    call(sys.executable, "-m", "venv", "--without-pip", prefix)
    [packages] = prefix.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    python, acc = prefix / "bin/python", prefix / "bin/acc"
    flags = ["--no-deps", "--no-build-isolation", "--ignore-installed"]
    call(python, "-m", "pip", "install", *flags, f"git+{ROOT.as_uri()}")

    where = call(python, "-c", "import acc_kernel, acc_magics; print(acc_kernel.__file__)")
    assert where.startswith(str(packages))
    kernel = json.loads((prefix / "share/jupyter/kernels/acc/kernel.json").read_text())
    assert kernel["display_name"] == "OpenACC"
    for program in ("ok_queue_chain.c", "ok_module_routine.f90"):
        path = ROOT / "tests/cases" / program
        assert call(acc, "run", path) == path.with_suffix(".out").read_text()
    call(acc, "lab", "--copy-only")
    assert list((tmp_path / "acc-tutorials").rglob("*.ipynb"))
