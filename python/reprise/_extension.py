"""The C functions of cl_khr_command_buffer 0.9.8 and cl_reprise_loop, as include/reprise declares them."""

import ctypes
import functools
from collections.abc import Iterable
from ctypes import c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

import pyopencl as cl

from ._errors import LoopError

ITERATIONS = 1
FUSED_ITERATIONS = 2
STATE = 3

_COMMAND_BUFFER_VERSION = 9 << 12 | 8


class Counter(ctypes.Structure):
    _fields_ = (("command", c_void_p), ("arg_index", c_uint32))


class Swap(ctypes.Structure):
    _fields_ = (("first", c_void_p), ("second", c_void_p))


class LoopConfig(ctypes.Structure):
    _fields_ = (
        ("max_iterations", c_uint64),
        ("until_buffer", c_void_p),
        ("until_offset", c_size_t),
        ("num_counters", c_uint32),
        ("counters", c_void_p),
        ("num_swaps", c_uint32),
        ("swaps", c_void_p),
    )


_INTO = (c_void_p, c_void_p, c_void_p)
_AFTER = (c_uint32, c_void_p, c_void_p, c_void_p)
_PARAMETERS = {
    "clReleaseCommandBufferKHR": (c_void_p,),
    "clFinalizeCommandBufferKHR": (c_void_p,),
    "clEnqueueCommandBufferKHR": (c_uint32, c_void_p, c_void_p, c_uint32, c_void_p, c_void_p),
    "clCommandCopyBufferKHR": (*_INTO, c_void_p, c_void_p, c_size_t, c_size_t, c_size_t, *_AFTER),
    "clCommandFillBufferKHR": (*_INTO, c_void_p, c_void_p, c_size_t, c_size_t, c_size_t, *_AFTER),
    "clCommandNDRangeKernelKHR": (*_INTO, c_void_p, c_uint32, c_void_p, c_void_p, c_void_p, *_AFTER),
    "clEnqueueLoopREPRISE": (c_void_p, c_void_p, c_void_p, c_uint32, c_void_p, c_void_p),
    "clGetLoopInfoREPRISE": (c_void_p, c_uint32, c_size_t, c_void_p, c_void_p),
    "clCancelLoopREPRISE": (c_void_p,),
}


def c_array(element: Any, values: Iterable[object]) -> Any:  # noqa: ANN401 - ctypes makes its types at run time.
    """OpenCL wants a null pointer for an empty list."""
    items = list(values)
    return (element * len(items))(*items) if items else None


def check(status: int, what: str) -> None:
    if status != cl.status_code.SUCCESS:
        names = {code: name for name, code in vars(cl.status_code).items() if isinstance(code, int)}
        raise LoopError(f"{what} failed with {names.get(status, status)}", status)


class Extension:
    def __init__(self, platform: cl.Platform) -> None:
        # Through PyOpenCL's own module, since its wheels bring a loader of their own.
        look_up = ctypes.CDLL(cl._cl.__file__).clGetExtensionFunctionAddressForPlatform
        look_up.argtypes = (c_void_p, ctypes.c_char_p)
        look_up.restype = c_void_p
        self._functions = {
            name: ctypes.CFUNCTYPE(c_int32, *parameters)(look_up(platform.int_ptr, name.encode()))
            for name, parameters in _PARAMETERS.items()
        }
        create = ctypes.CFUNCTYPE(c_void_p, c_uint32, c_void_p, c_void_p, c_void_p)
        self._create = create(look_up(platform.int_ptr, b"clCreateCommandBufferKHR"))

    def call(self, name: str, *arguments: object) -> None:
        check(self._functions[name](*arguments), name)

    def create_command_buffer(self, queue: cl.CommandQueue) -> int:
        status = c_int32()
        handle: int = self._create(1, c_array(c_void_p, [queue.int_ptr]), None, ctypes.byref(status))
        check(status.value, "clCreateCommandBufferKHR")
        return handle


def _has_our_revision(device: cl.Device) -> bool:
    # Asking also tells the layer that this code was not written for the driver's own revision.
    versions = {extension.name: extension.version for extension in device.extensions_with_version}
    return versions.get("cl_khr_command_buffer") == _COMMAND_BUFFER_VERSION


@functools.cache
def extension_of(device: cl.Device) -> Extension:
    if "cl_reprise_loop" not in device.extensions.split() or not _has_our_revision(device):
        raise LoopError(
            f"{device.name} has no cl_reprise_loop: call reprise.enable() before the first OpenCL call, "
            "and leave the setting command_buffers on",
            cl.status_code.INVALID_OPERATION,
        )
    return Extension(device.platform)
