"""The table of the `openacc` module's routines that take a queue.

Programs write both `acc_wait(1)` and `acc_wait(handle)`, so each needs an interface for either kind
of integer. `fortran_interfaces.py` explains the notation; runtime/fortran/ has the module's rest.
"""

from __future__ import annotations

from .fortran_interfaces import Module, Routine

_WAIT, _ASYNC, _DEVICE = "queue wait_arg", "queue async_arg", "integer(4) dev_num"
_TO, _FROM = "type(c_ptr) data_dev_dest", "type(c_ptr) data_dev_src"
_COPY = f"integer(8) bytes, {_ASYNC}"
_SUBROUTINES = {
    "acc_wait": _WAIT,
    "acc_async_wait": _WAIT,
    "acc_wait_device": f"{_WAIT}, {_DEVICE}",
    "acc_wait_async": f"{_WAIT}, {_ASYNC}",
    "acc_wait_device_async": f"{_WAIT}, {_ASYNC}, {_DEVICE}",
    "acc_wait_all_async": _ASYNC,
    "acc_wait_all_device_async": f"{_ASYNC}, {_DEVICE}",
    "acc_set_default_async": _ASYNC,
    "acc_set_cuda_stream": f"{_ASYNC}, integer(8) stream",
    "acc_memcpy_to_device_async": f"{_TO}, address data_host_src, {_COPY}",
    "acc_memcpy_from_device_async": f"address data_host_dest, {_FROM}, {_COPY}",
    "acc_memcpy_device_async": f"{_TO}, {_FROM}, {_COPY}",
}

MODULE = Module(
    "openacc_queues",
    (
        *(Routine(name, listed, result="") for name, listed in _SUBROUTINES.items()),
        Routine("acc_async_test", _WAIT, result="logical(4)"),
        Routine("acc_async_test_device", f"{_WAIT}, {_DEVICE}", result="logical(4)"),
        Routine("acc_get_cuda_stream", _ASYNC, result="integer(8)"),
        Routine(
            "acc_memcpy_d2d_async",
            "address data_arg_dest, address data_arg_src, integer(4) bytes, "
            "integer(4) dev_num_dest, integer(4) dev_num_src, queue async_arg_src",
            "f_acc_memcpy_d2d_async",
            result="",
        ),
    ),
)
