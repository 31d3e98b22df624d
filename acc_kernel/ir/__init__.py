"""The language-neutral form of compute regions and device routines. Import from here."""

from .build import *  # noqa: F403
from .expressions import *  # noqa: F403
from .statements import *  # noqa: F403
from .types import *  # noqa: F403
from .walk import *  # noqa: F403
