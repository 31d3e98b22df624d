"""`acc install-kernel`: the kernelspec, naming this environment's Python in full."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager


def main(words: Sequence[str]) -> int:
    purpose = "Makes the OpenACC kernel known to Jupyter: by default, for you alone."
    parser = argparse.ArgumentParser("acc install-kernel", description=purpose)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--user", action="store_true", help="for you alone")
    where.add_argument("--system", action="store_true", help="for every user of this machine")
    where.add_argument("--prefix", help="for the Jupyter in the environment at PREFIX")
    where.add_argument("--sys-prefix", dest="prefix", action="store_const", const=sys.prefix)
    given = parser.parse_args(words)

    argv = [sys.executable, "-m", "acc_kernel.kernel", "-f", "{connection_file}"]
    specification = {"argv": argv, "display_name": "OpenACC", "language": "python"}
    for_user = not (given.system or given.prefix)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # the mode is copied, and other users must read it
        Path(folder, "kernel.json").write_text(json.dumps(specification, indent=2))
        try:
            place = KernelSpecManager().install_kernel_spec(
                folder, "acc", for_user, None, given.prefix
            )
        except OSError as error:
            print(f"acc install-kernel: {error}", file=sys.stderr)
            return 1
    print(f"Installed the kernel `acc` in {place}")
    return 0
