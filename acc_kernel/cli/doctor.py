"""`acc doctor`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence

from .. import doctor


def main(words: Sequence[str]) -> int:
    argparse.ArgumentParser("acc doctor", description=doctor.__doc__).parse_args(words)
    findings = doctor.examine()
    print(doctor.render(findings))
    return 0 if doctor.is_healthy(findings) else 1
