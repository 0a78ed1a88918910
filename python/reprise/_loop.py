"""Command buffers that the device repeats."""

import ctypes
import enum
import math
import operator
import time
from collections.abc import Iterable

import pyopencl as cl
from pyopencl.array import Array
from tqdm import tqdm

from . import _extension
from ._commands import CommandBuffer, Iteration, Memory, Region
from ._extension import Counter, Extension, LoopConfig, Swap, c_array, check

__all__ = ["CommandBuffer", "Iteration", "Loop", "LoopRun", "LoopState"]

_REFRESH_SECONDS = 0.1
# A wait spins for this long, and then sleeps for a share of the time so far.
_SPIN_SECONDS = 0.001
_SLEEP_SHARE = 1 / 64
_LONGEST_SLEEP_SECONDS = 0.01


class LoopState(enum.IntEnum):
    """PENDING, or why the loop ended."""

    PENDING = 0
    REACHED_MAX = 1
    FLAG_SET = 2
    CANCELLED = 3
    FAILED = 4


class Loop(CommandBuffer):
    """A command buffer that runs a number of times, or until a flag in device memory is set."""

    def __init__(self, queue: cl.CommandQueue) -> None:
        super().__init__(queue)
        self._swaps: list[Swap] = []
        self._flag: Region | None = None

    def swap(self, first: Memory, second: Memory) -> "Loop":
        """The two change places after each iteration, so an odd number of them leaves the last result in `second`."""
        regions = self._region(first), self._region(second)
        if any(isinstance(memory, Array) and self._is_slice(memory) for memory in (first, second)):
            raise ValueError("whole buffers change places, so slices cannot be swapped")
        self._swaps.append(Swap(*(region.handle for region in regions)))
        return self

    def until(self, flag: Memory) -> "Loop":
        """Ends the loop after an iteration that leaves the first 32 bits of `flag` other than 0. Slices work."""
        region = self._region(flag)
        if region.size < 4 or (hasattr(flag, "dtype") and flag.dtype.itemsize != 4):
            raise ValueError("the flag must be a 32-bit word")
        self._flag = region
        return self

    def run(self, max_iterations: int, wait_for: Iterable[cl.Event] | None = None) -> "LoopRun":
        """Enqueues the loop and returns at once. It may run again, but nothing more can be recorded."""
        if not 0 <= operator.index(max_iterations) < 1 << 64:
            raise ValueError(f"max_iterations is {max_iterations}, and must be from 0 to 2**64 - 1")
        counters, swaps = c_array(Counter, self._counters), c_array(Swap, self._swaps)
        config = LoopConfig(
            max_iterations=max_iterations,
            until_buffer=self._flag.handle if self._flag else None,
            until_offset=self._flag.offset if self._flag else 0,
            num_counters=len(self._counters),
            counters=ctypes.cast(counters, ctypes.c_void_p),
            num_swaps=len(self._swaps),
            swaps=ctypes.cast(swaps, ctypes.c_void_p),
        )
        event = self._submit("clEnqueueLoopREPRISE", (None, self._handle, ctypes.byref(config)), wait_for)
        return LoopRun(self._extension, event, max_iterations, self)


class LoopRun:
    """One enqueued loop. Any thread may use it."""

    def __init__(self, extension: Extension, event: cl.Event, max_iterations: int, loop: Loop) -> None:
        self.event = event
        self._extension = extension
        self._max_iterations = max_iterations
        # Its arrays must not go back to a memory pool while it runs.
        self._loop = loop

    @property
    def iterations(self) -> int:
        """How many are complete. It lags a little while the loop runs."""
        return self._query(_extension.ITERATIONS, ctypes.c_uint64())

    @property
    def fused_iterations(self) -> int:
        """How many of those ran with no driver call for each command."""
        return self._query(_extension.FUSED_ITERATIONS, ctypes.c_uint64())

    @property
    def state(self) -> LoopState:
        return LoopState(self._query(_extension.STATE, ctypes.c_uint32()))

    def cancel(self) -> None:
        """The loop ends soon, after a whole iteration."""
        self._extension.call("clCancelLoopREPRISE", self.event.int_ptr)

    def wait(self, *, progress: bool = False) -> int:
        """Returns how many iterations ran. Ctrl-C cancels the loop, and raises KeyboardInterrupt once it has ended."""
        try:
            if progress:
                self._show_progress()
            self._ends_within(math.inf)
        except KeyboardInterrupt:
            self.cancel()
            self._ends_within(math.inf)
            raise
        check(self.event.command_execution_status, "the loop")
        return self.iterations

    def _ends_within(self, seconds: float) -> bool:
        """It polls, since Python cannot take a signal during an OpenCL call."""
        began = time.perf_counter()
        while self.event.command_execution_status > cl.command_execution_status.COMPLETE:
            waited = time.perf_counter() - began
            if waited > seconds:
                return False
            if waited > _SPIN_SECONDS:
                time.sleep(min(waited * _SLEEP_SHARE, _LONGEST_SLEEP_SECONDS))
        return True

    def _show_progress(self) -> None:
        with tqdm(total=self._max_iterations) as bar:
            while not self._ends_within(_REFRESH_SECONDS):
                bar.update(self.iterations - bar.n)
            bar.total = self.iterations
            bar.update(bar.total - bar.n)

    def _query(self, name: int, value: ctypes.c_uint32 | ctypes.c_uint64) -> int:
        arguments = (name, ctypes.sizeof(value), ctypes.byref(value), None)
        self._extension.call("clGetLoopInfoREPRISE", self.event.int_ptr, *arguments)
        return value.value
