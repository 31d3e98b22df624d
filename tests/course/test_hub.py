"""The configurations of docs/hubs.md."""

import asyncio
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from acc_kernel.execution import limits
from acc_kernel.toolchain.cache import Cache

pytest.importorskip("jupyterhub")

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/hubs.md").read_text()
ONE_SERVER, SLURM = re.findall(r"(?s)```python\n(.*?)```", PAGE)

# Tests make no Unix accounts, so both learners are this one, and they use its build cache.
WITHOUT_ACCOUNTS = """
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allowed_users = {{"one", "two"}}
c.DummyAuthenticator.password = {password!r}
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.Spawner.args = ["--allow-root"]
c.Spawner.start_timeout = c.Spawner.http_timeout = 180
c.Spawner.env_keep.extend(["PYTHONPATH"])
c.Spawner.environment.update(JUPYTER_PATH={kernels!r}, ACC_KERNEL_RUN_SECONDS="3")
c.Spawner.environment.update(ACC_KERNEL_CACHE={cache!r})
"""
SUM = """%%acc -DN={}
long sum = 0;
#pragma acc parallel loop reduction(+:sum)
for (int i = 1; i <= N; i++) sum += i;
printf("%ld", sum);
"""


@pytest.mark.slow
def test_two_learners_run_cells_through_a_hub(tmp_path):
    from hub import Learner, started

    password, kernels = secrets.token_hex(16), str(ROOT / "share/jupyter")
    ours = WITHOUT_ACCOUNTS.format(
        password=password,
        homes=f"{tmp_path}/{{username}}",
        kernels=kernels,
        cache=str(Cache().root.parent),
    )
    with started(tmp_path, ONE_SERVER + ours) as hub, ThreadPoolExecutor() as pool:
        one, two = pool.map(lambda name: Learner(hub, name, password), ("one", "two"))
        answers = pool.map(Learner.run, (one, two), (SUM.format(10), SUM.format(100)))
        assert list(answers) == ["55", "5050"]

        endless = pool.submit(one.run, "%%acc\nfor (volatile int i = 0;; i = 1) {}")
        assert two.run(SUM.format(4)) == "10"
        assert "limit" in endless.result()
        assert one.run(SUM.format(3)) == "6"


def test_the_slurm_configuration_asks_for_a_gpu(tmp_path):
    import batchspawner
    from traitlets.config import Config

    configuration = Config()
    exec(SLURM, {"c": configuration})
    assert all(map(batchspawner.SlurmSpawner.class_traits().get, configuration.SlurmSpawner))
    spawner = batchspawner.SlurmSpawner(config=configuration)
    settings = {name[4:]: value for name, value in configuration.SlurmSpawner.items()}
    script = asyncio.run(spawner._get_batch_script(cmd="the-server", **settings))
    assert "#SBATCH --gres=gpu:1\n" in script and "\nthe-server\n" in script


def test_the_limits_are_read(tmp_path, monkeypatch):
    (tmp_path / "limits.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", PAGE)[1])
    monkeypatch.setattr(limits, "files", lambda: [tmp_path / "limits.toml"])
    assert (limits.current().run_seconds, limits.current().device_memory) == (60, 2**30)
