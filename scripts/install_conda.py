"""Usage: install_conda.py PREFIX PACKAGE...

Installs conda-forge's packages into PREFIX, without root. It uses the account's own conda, which
knows the site's mirrors. Where there is none, it installs conda's library `py-rattler` with pip.
"""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path


async def install_with_rattler(prefix: Path, packages: list[str]) -> None:
    import rattler

    # It removes whatever is not in the solution, so what is there already is asked for again.
    present = [file.name.rsplit("-", 2)[0] for file in prefix.glob("conda-meta/*.json")]
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [*packages, *present], virtual_packages=system)
    await rattler.install(records, prefix, show_progress=False)


def main(prefix: Path, packages: list[str]) -> None:
    if manager := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None):
        action = "install" if (prefix / "conda-meta").is_dir() else "create"
        where = ["-p", str(prefix), "--override-channels", "-c", "conda-forge"]
        os.execvp(manager, [manager, action, "-y", "-q", *where, *packages])
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "py-rattler>=0.15,<1"], check=True)
    asyncio.run(install_with_rattler(prefix, packages))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])
