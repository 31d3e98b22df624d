"""A notebook's cells in a kernel of our own, with no browser."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbformat import NotebookNode


class _Manager(AsyncKernelManager):
    """It starts the kernel of this installation, whichever the notebook names."""

    @property
    def kernel_spec(self) -> KernelSpec:
        command = [sys.executable, "-m", "acc_kernel.kernel", "-f", "{connection_file}"]
        return KernelSpec(argv=[*command, "--HistoryManager.enabled=False"], language="python")


@contextlib.contextmanager
def started(
    notebook: NotebookNode, folder: Path, environment: Mapping[str, str] = {}, **settings: Any
) -> Iterator[NotebookClient]:
    """The kernel works in `folder`. `settings` are those of nbclient."""
    with tempfile.TemporaryDirectory() as sockets:
        # Kernels that start at the same time could pick the same TCP port.
        manager = _Manager(transport="ipc", ip=f"{sockets}/kernel")
        client = NotebookClient(
            notebook, manager, store_widget_state=False, record_timing=False, **settings
        )
        client.reset_execution_trackers()
        with client.setup_kernel(
            cwd=str(folder),
            env={**os.environ, **environment},
            stdout=subprocess.DEVNULL,
            cleanup_kc=True,
        ):
            yield client
