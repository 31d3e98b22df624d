"""Whether a GPU counts as ours alone, by what `nvidia-smi` says of it."""

import pytest

from acc_kernel.execution.trials import idle_gpu
from acc_kernel.toolchain.gpus import Gpu

GPU = Gpu("H100", 90, "aabb", 13000)
OTHER_GPU = "GPU-cc-dd, 99, 9000"


@pytest.mark.parametrize(
    ("state", "contexts", "own", "is_alone"),
    [
        pytest.param("0, 4", [], 0, True, id="unused"),
        pytest.param("0, 531", [527], 1, True, id="our spare runner"),
        pytest.param("0, 5531", [527, 5000], 2, True, id="and our CuPy arrays"),
        pytest.param("0, 1058", [527, 527], 1, False, id="another notebook"),
        pytest.param("0, 1058", [], 1, False, id="one that the container hides"),
        pytest.param("60, 531", [527], 1, False, id="busy"),
        pytest.param("[N/A], [N/A]", [], 0, False, id="MIG"),
    ],
)
def test_a_gpu_that_others_may_be_using_is_left_alone(
    state, contexts, own, is_alone, tmp_path, monkeypatch
):
    listed = "".join(f"GPU-aa-bb, {memory}\n" for memory in contexts)
    command = tmp_path / "nvidia-smi"
    command.write_text(
        f"#!/bin/sh\ncase $1 in --query-gpu*) printf '{OTHER_GPU}\nGPU-aa-bb, {state}\n';;\n"
        f"*) printf '{listed}';; esac\n"
    )
    command.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(idle_gpu, "_own_contexts", lambda: own)
    assert idle_gpu.is_ours_alone(GPU) == is_alone
