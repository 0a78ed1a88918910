"""The layer's report, as data."""

import ctypes
import json
import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, fields
from html import escape
from pathlib import Path
from typing import Any, Literal

from ._errors import EnableError
from ._layer import loaded_layer

_COLUMNS = ("Kernels", "Kind", "Launches", "Fused", "Merged", "Overlapped", "Saved, ms", "At stake, ms", "In the way")


@dataclass(frozen=True)
class Cause:
    """What kept launches from being fused, merged or overlapped. `kernel` is None if it concerns them all."""

    prevents: Literal["fusing", "merging", "overlapping"]
    kernel: str | None
    reason: str
    remedy: str

    def __str__(self) -> str:
        subject = f" of {self.kernel}" if self.kernel else ""
        return f"No {self.prevents}{subject}: {self.reason}. Remedy: {self.remedy}."


@dataclass(frozen=True)
class KernelLaunches:
    name: str
    by_host: int
    by_kernels: int


@dataclass(frozen=True)
class _Totals:
    launches: int
    fused: int
    merged: int
    overlapped: int
    seconds_saved: float
    seconds_at_stake: float


@dataclass(frozen=True)
class LoopReport(_Totals):
    """One loop, or all the launches that are in none. `backends` counts the fused launches."""

    kind: Literal["host loop", "command buffer", "no loop"]
    kernels: tuple[str, ...]
    backends: dict[str, int]
    causes: tuple[Cause, ...]

    def _cells(self) -> list[str]:
        counts = (f"{count:,}" for count in (self.launches, self.fused, self.merged, self.overlapped))
        times = (f"{1000 * seconds:,.1f}" for seconds in (self.seconds_saved, self.seconds_at_stake))
        return [", ".join(self.kernels), self.kind, *counts, *times, " ".join(map(str, self.causes))]


@dataclass(frozen=True)
class Report(_Totals):
    """What was gained, and what was in the way. `seconds` says where the time went, after `enable(report=True)`."""

    answer: tuple[str, ...]
    basis: Literal["measured", "remembered", "assumed"]
    loops: tuple[LoopReport, ...]
    kernels: tuple[KernelLaunches, ...]
    seconds: dict[str, float] | None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Report":
        """Reads the JSON that `reprise run --report` wrote."""
        data = json.loads(Path(path).read_bytes(), object_hook=_pythonic)
        data["loops"] = tuple(
            LoopReport(**loop | {"causes": tuple(Cause(**cause) for cause in loop["causes"])}) for loop in data["loops"]
        )
        data["kernels"] = tuple(KernelLaunches(**kernel) for kernel in data["kernels"])
        return cls(**{field.name: data[field.name] for field in fields(cls)})

    def __str__(self) -> str:
        return "\n".join(self.answer)

    def _repr_html_(self) -> str:
        rows = "".join(_row("td", loop._cells()) for loop in self.loops)
        table = f"<table><thead>{_row('th', _COLUMNS)}</thead><tbody>{rows}</tbody></table>" if rows else ""
        return "".join(f"<p>{escape(line)}</p>" for line in self.answer) + table


def report() -> Report:
    """What Reprise has done in this process so far. Raises EnableError if the layer is not loaded."""
    layer = loaded_layer()
    if layer is None:
        raise EnableError("there is no report yet: call reprise.enable(), and then use OpenCL")
    with tempfile.NamedTemporaryFile(prefix="reprise-", suffix=".json") as file:
        if ctypes.CDLL(str(layer), os.RTLD_NOLOAD).reprise_write_report(os.fsencode(file.name)) != 0:
            raise OSError(f"the layer could not write its report to {file.name}")
        return Report.load(file.name)


def _pythonic(members: dict[str, Any]) -> dict[str, Any]:
    return {
        re.sub("(?=[A-Z])", "_", key).lower(): tuple(value) if isinstance(value, list) else value
        for key, value in members.items()
    }


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"
