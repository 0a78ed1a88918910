"""Reprise: device-side enqueue and cheap launch loops for any OpenCL driver.

Call `reprise.enable()` before the first OpenCL call. `Loop` and `CommandBuffer` record PyOpenCL kernels.
`report()` says what was gained.
"""

import importlib
from typing import TYPE_CHECKING

from ._errors import EnableError, LoopError
from ._layer import enable
from ._report import Cause, KernelLaunches, LoopReport, Report, report

if TYPE_CHECKING:
    from ._loop import CommandBuffer, Iteration, Loop, LoopRun, LoopState

__all__ = [
    "Cause",
    "CommandBuffer",
    "EnableError",
    "Iteration",
    "KernelLaunches",
    "Loop",
    "LoopError",
    "LoopReport",
    "LoopRun",
    "LoopState",
    "Report",
    "enable",
    "report",
]


# PyOpenCL is imported late: it is optional, and enable() must choose the OpenCL loader first.
def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("._loop", __name__), name)
