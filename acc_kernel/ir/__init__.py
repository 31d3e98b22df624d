"""The language-neutral form of compute regions and device routines. Import from here."""

import sys

from .build import *  # noqa: F403
from .expressions import *  # noqa: F403
from .statements import *  # noqa: F403
from .types import *  # noqa: F403
from .walk import *  # noqa: F403

# Every pass recurses over these trees, and generated formulas have hundreds of terms.
sys.setrecursionlimit(max(sys.getrecursionlimit(), 8000))
