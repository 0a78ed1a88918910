"""Command buffers of PyOpenCL kernels, buffers and arrays."""

import weakref
from collections.abc import Iterable, Sequence
from ctypes import byref, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyopencl as cl
from pyopencl.array import Array
from pyopencl.tools import MemoryPool, PooledBuffer

from ._errors import LoopError
from ._extension import Counter, c_array, extension_of

Memory: TypeAlias = cl.MemoryObjectHolder | Array
_Self = TypeVar("_Self", bound="CommandBuffer")


@dataclass(frozen=True)
class Iteration:
    """In place of a kernel argument: the iteration number, from 0, as an integer of 4 or 8 bytes."""

    dtype: type[np.integer] = np.uint32


class Region(NamedTuple):
    handle: int
    offset: int
    size: int


class CommandBuffer:
    """Kernels, copies and fills that are recorded once and run in that order. It keeps what it was given alive."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        self._extension = extension_of(queue.device)
        self._queue = queue
        self._handle = self._extension.create_command_buffer(queue)
        # At exit the driver may be gone already.
        weakref.finalize(self, self._extension.call, "clReleaseCommandBufferKHR", self._handle).atexit = False
        self._last: int | None = None
        self._finalized = False
        self._counters: list[Counter] = []
        self._used: list[object] = []

    def add(
        self: _Self,
        kernel: cl.Kernel,
        global_size: Sequence[int],
        local_size: Sequence[int] | None,
        *arguments: object,
        global_offset: Sequence[int] | None = None,
    ) -> _Self:
        """Records a launch, as `kernel(queue, global_size, local_size, *arguments)` would run it. Arrays pass as is."""
        for name, sizes in (("global_size", global_size), ("local_size", local_size), ("global_offset", global_offset)):
            if sizes is not None and (len(sizes) != len(global_size) or min(sizes, default=-1) < 0):
                raise ValueError(f"{name} is {sizes}, and needs a number of 0 or more for each dimension of the launch")
        if len(arguments) != kernel.num_args:
            raise TypeError(f"{kernel.function_name} takes {kernel.num_args} arguments, not {len(arguments)}")
        kernel.set_args(*map(_kernel_argument, arguments))
        ranges = (c_array(c_size_t, () if part is None else part) for part in (global_offset, global_size, local_size))
        command = c_void_p()
        self._record("clCommandNDRangeKernelKHR", kernel.int_ptr, len(global_size), *ranges, command=byref(command))
        self._used += [kernel, *arguments]
        self._counters += [Counter(command, i) for i, value in enumerate(arguments) if isinstance(value, Iteration)]
        return self

    def copy(self: _Self, destination: Memory, source: Memory) -> _Self:
        """Records a copy of all of `source`. Slices of arrays work."""
        to, origin = self._region(destination), self._region(source)
        if to.size != origin.size:
            raise ValueError(f"the destination has {to.size} bytes, and the source {origin.size}")
        if isinstance(destination, Array) and isinstance(source, Array) and _layout(destination) != _layout(source):
            raise ValueError("the arrays differ in type, shape or order, and a copy moves bytes as they are")
        self._record("clCommandCopyBufferKHR", origin.handle, to.handle, origin.offset, to.offset, to.size)
        return self

    def fill(self: _Self, destination: Memory, value: complex | np.generic) -> _Self:
        """Records a fill. For a buffer, `value` is a NumPy scalar, which gives the size of an element."""
        if not isinstance(destination, Array) and not isinstance(value, np.generic):
            raise TypeError(f"a buffer has no element type, so give a NumPy scalar such as np.float32({value})")
        pattern = np.array(value, destination.dtype if isinstance(destination, Array) else None).tobytes()
        to = self._region(destination)
        self._record("clCommandFillBufferKHR", to.handle, pattern, len(pattern), to.offset, to.size)
        return self

    def enqueue(self, wait_for: Iterable[cl.Event] | None = None) -> cl.Event:
        """Runs the commands once, and returns at once. Nothing more can be recorded."""
        return self._submit("clEnqueueCommandBufferKHR", (0, None, self._handle), wait_for)

    def _region(self, memory: Memory) -> Region:
        buffer = memory.base_data if isinstance(memory, Array) else memory
        if not isinstance(buffer, cl.MemoryObjectHolder):
            raise TypeError(f"this needs a buffer, or an array that lies in one, not {type(buffer).__name__}")
        if isinstance(memory, Array) and not memory.flags.forc:
            raise ValueError("the array is not contiguous")
        self._used.append(memory)
        if not isinstance(memory, Array):
            return Region(buffer.int_ptr, 0, buffer.size)
        return Region(buffer.int_ptr, memory.offset, memory.nbytes)

    def _is_slice(self, array: Array) -> bool:
        """An array does not know what it was cut from, so this goes by its buffer and the other recorded arrays."""
        relatives = (used for used in self._used if isinstance(used, Array) and used.base_data is array.base_data)
        is_outgrown = any(other.offset + other.nbytes > array.nbytes for other in relatives)
        return bool(array.offset > 0 or is_outgrown or _largest_buffer_for(array) < array.base_data.size)

    def _record(self, function: str, *arguments: object, command: object = None) -> None:
        if self._finalized:
            raise LoopError("nothing can be recorded after the first run", cl.status_code.INVALID_OPERATION)
        after = [] if self._last is None else [self._last]
        point = c_uint32()
        waits = (len(after), c_array(c_uint32, after), byref(point))
        self._extension.call(function, self._handle, None, None, *arguments, *waits, command)
        self._last = point.value

    def _submit(self, function: str, arguments: Sequence[object], wait_for: Iterable[cl.Event] | None) -> cl.Event:
        if not self._finalized:
            self._extension.call("clFinalizeCommandBufferKHR", self._handle)
            self._finalized = True
        # An array's events order its work across queues, as in PyOpenCL's own operations.
        arrays = {id(used): used for used in self._used if isinstance(used, Array)}.values()
        before = [*(wait_for or ()), *(event for array in arrays for event in array.events)]
        waits = {event.int_ptr for event in before}
        handle = c_size_t()
        self._extension.call(function, *arguments, len(waits), c_array(c_void_p, waits), byref(handle))
        event = cl.Event.from_int_ptr(handle.value, retain=False)
        for array in arrays:
            # It follows the others, and add_event() would block once an array has a dozen.
            array.events[:] = [event]
        self._queue.flush()
        return event


def _largest_buffer_for(array: Array) -> int:
    """A memory pool hands out more than was asked for: the size of a bin, which is less than twice as much."""
    if not isinstance(array.base_data, PooledBuffer):
        return int(array.nbytes)
    pool = array.allocator
    return int(pool.alloc_size(pool.bin_number(array.nbytes)) if isinstance(pool, MemoryPool) else 2 * array.nbytes - 1)


def _layout(array: Array) -> object:
    return array.dtype, array.shape, array.flags.c_contiguous


def _kernel_argument(value: object) -> Any:  # noqa: ANN401 - PyOpenCL checks the type.
    if isinstance(value, Iteration):
        return value.dtype(0)
    if not isinstance(value, Array):
        return value
    if value.offset or not value.flags.forc:
        raise ValueError("a kernel sees a whole buffer, so an array that it takes must be contiguous and start there")
    return value.base_data
