"""The "OpenACC" kernel: a Python kernel with the `%%acc` magics loaded."""

import os
import sys


def main() -> None:
    # A notebook's folder may hold a `random.py`. IPython puts the folder back once it has started.
    if sys.path[0] in ("", os.getcwd()):
        del sys.path[0]
    from ipykernel.kernelapp import IPKernelApp

    IPKernelApp.launch_instance([*sys.argv[1:], "--ext=acc_magics"])


if __name__ == "__main__":
    main()
