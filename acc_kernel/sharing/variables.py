"""Which Python values a cell can have, and as what types."""

from __future__ import annotations

import itertools
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..options import OptionError

# By NumPy's name: the type in C, and in Fortran.
TYPES = {
    "bool": ("bool", "logical(1)"),
    "int8": ("signed char", "integer(1)"),
    "int16": ("short", "integer(2)"),
    "int32": ("int", "integer(4)"),
    "int64": ("long", "integer(8)"),
    "uint8": ("unsigned char", None),
    "uint16": ("unsigned short", None),
    "uint32": ("unsigned", None),
    "uint64": ("unsigned long", None),
    "float32": ("float", "real(4)"),
    "float64": ("double", "real(8)"),
    "complex64": ("float _Complex", "complex(4)"),
    "complex128": ("double _Complex", "complex(8)"),
}


@dataclass(frozen=True)
class Variable:
    name: str
    original: Any
    array: Any  # NumPy's or CuPy's; a scalar has no dimensions

    @property
    def on_gpu(self) -> bool:
        return not isinstance(self.array, np.ndarray)

    @property
    def is_writable(self) -> bool:
        """A broadcast array is not, whatever its flags say: its elements are not distinct."""
        steps = zip(self.array.shape, self.array.strides, strict=True)
        return self.array.flags.writeable and all(n == 1 or stride for n, stride in steps)


def look_up(names: Sequence[str], namespace: Mapping[str, Any]) -> list[Variable]:
    """Raises OptionError for what cannot be shared in any language."""
    variables = [_variable(name, namespace) for name in names]
    for one, other in itertools.combinations(variables, 2):
        if one.on_gpu == other.on_gpu and _overlap(one, other):
            raise OptionError(
                f"`{one.name}` and `{other.name}` overlap in memory, and the cell would take them "
                "for separate arrays. Share only one, or a `.copy()`."
            )
    return variables


def _variable(name: str, namespace: Mapping[str, Any]) -> Variable:
    def refusal(why: str) -> OptionError:
        return OptionError(f"`{name}` cannot be shared: {why}")

    if name not in namespace:
        raise refusal("Python has no such variable.")
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise refusal("its name must be ASCII, and start with a letter.")
    array = value = namespace[name]
    cupy = sys.modules.get("cupy")
    if isinstance(value, np.ma.MaskedArray):
        raise refusal(f"the cell would not see its mask. Share `{name}.filled(...)`.")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise refusal("it does not fit in 64 bits.")
    if isinstance(value, int | float | complex | np.generic):
        array = np.array(value)
    elif isinstance(value, np.ndarray):
        array = np.asarray(value)
    elif not (cupy and isinstance(value, cupy.ndarray)):
        raise refusal(
            f"it is a `{type(value).__name__}`, not a number or a NumPy or CuPy array. "
            "`numpy.array(...)` makes an array."
        )
    if array.dtype.name not in TYPES:
        raise refusal(f"its type is {array.dtype}. Use `.astype()` for one of {', '.join(TYPES)}.")
    if array.size == 0:
        raise refusal("it has no elements.")
    variable = Variable(name, value, array)
    if variable.on_gpu and array.ndim == 0:
        raise refusal(f"it is a scalar on the GPU. Share `{name}.item()` or `{name}.reshape(1)`.")
    return variable


def _overlap(one: Variable, other: Variable) -> bool:
    if one.on_gpu:  # contiguous, or refused later
        low, high = sorted((one.array, other.array), key=lambda array: array.data.ptr)
        return bool(high.data.ptr < low.data.ptr + low.nbytes)
    try:
        return np.shares_memory(one.array, other.array, max_work=100_000)  # type: ignore[arg-type]
    except RuntimeError:  # NumPy gave up
        return True
