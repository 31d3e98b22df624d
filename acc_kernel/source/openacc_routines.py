"""The table of the `openacc` module's routines whose arguments are those of the C routines.

Programs write both `acc_wait(1)` and `acc_wait(handle)`, so a queue may be either kind of integer.
`fortran_interfaces.py` explains the notation; runtime/fortran/ has the module's rest.
"""

from __future__ import annotations

from .fortran_interfaces import Module, Routine

_TYPE, _DEVICE, _BYTES = "integer(4) dev_type", "integer(4) dev_num", "integer(8) bytes"
_WAIT, _ASYNC = "queue wait_arg", "queue async_arg"
_DATA, _ON_DEVICE = "address data_arg", "type(c_ptr) data_dev"
_COPIES = {
    "acc_memcpy_to_device": f"{_ON_DEVICE}_dest, address data_host_src, {_BYTES}",
    "acc_memcpy_from_device": f"address data_host_dest, {_ON_DEVICE}_src, {_BYTES}",
    "acc_memcpy_device": f"{_ON_DEVICE}_dest, {_ON_DEVICE}_src, {_BYTES}",
}
_BETWEEN_DEVICES = f"{_DATA}_dest, {_DATA}_src, integer(4) bytes, {_DEVICE}_dest, {_DEVICE}_src"
_SUBROUTINES = {
    "acc_init acc_shutdown acc_set_device_type acc_set_device": _TYPE,
    "acc_init_device acc_shutdown_device acc_set_device_num": f"{_DEVICE}, {_TYPE}",
    "acc_wait acc_async_wait": _WAIT,
    "acc_wait_device": f"{_WAIT}, {_DEVICE}",
    "acc_wait_async": f"{_WAIT}, {_ASYNC}",
    "acc_wait_device_async": f"{_WAIT}, {_ASYNC}, {_DEVICE}",
    "acc_wait_all acc_async_wait_all": "",
    "acc_wait_all_device": _DEVICE,
    "acc_wait_all_async acc_set_default_async": _ASYNC,
    "acc_wait_all_device_async": f"{_ASYNC}, {_DEVICE}",
    "acc_set_cuda_stream": f"{_ASYNC}, integer(8) stream",
    "acc_free": _ON_DEVICE,
    "acc_map_data": f"{_DATA}, {_ON_DEVICE}, {_BYTES}",
    "acc_unmap_data": _DATA,
    **_COPIES,
    **{f"{name}_async": f"{listed}, {_ASYNC}" for name, listed in _COPIES.items()},
}

# A symbol that starts with `f_` is in runtime/fortran/openacc.c.
MODULE = Module(
    "acc_openacc_routines",
    (
        *(
            Routine(name, listed, result="")
            for names, listed in _SUBROUTINES.items()
            for name in names.split()
        ),
        Routine("acc_get_num_devices", _TYPE),
        Routine("acc_get_device_type", ""),
        Routine("acc_get_device", ""),
        Routine("acc_get_device_num", _TYPE),
        Routine(
            "acc_get_property", f"{_DEVICE}, {_TYPE}, integer(4) property", result="integer(8)"
        ),
        Routine("acc_async_test", _WAIT, result="logical(4)"),
        Routine("acc_async_test_device", f"{_WAIT}, {_DEVICE}", result="logical(4)"),
        Routine("acc_async_test_all", "", result="logical(4)"),
        Routine("acc_async_test_all_device", _DEVICE, result="logical(4)"),
        Routine("acc_get_default_async", "", "f_acc_get_default_async", "integer(8)"),
        Routine("acc_get_cuda_stream", _ASYNC, result="integer(8)"),
        Routine("acc_malloc", _BYTES, result="type(c_ptr)"),
        Routine("acc_deviceptr", _DATA, result="type(c_ptr)"),
        Routine("acc_hostptr", _ON_DEVICE, result="type(c_ptr)"),
        Routine("acc_memcpy_d2d", _BETWEEN_DEVICES, "f_acc_memcpy_d2d", result=""),
        Routine(
            "acc_memcpy_d2d_async",
            f"{_BETWEEN_DEVICES}, {_ASYNC}_src",
            "f_acc_memcpy_d2d_async",
            result="",
        ),
    ),
)
