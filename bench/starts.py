#!/usr/bin/env python3
"""Times a program's first run, its second and a warm one, on the bare driver and under the layer.

Each side starts with every cache empty, and each process runs its job once.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from sides import CACHE_VARIABLES

DEFAULT_JOBS = ["hostloop:100", "readback:100", "hostloop:250000", "readback:120000", "launcher:2000", "chain:1000"]
# These need device-side enqueue, so their peer is a process that runs one trivial kernel.
NESTED_CASES = ("launcher", "chain")
TRIVIAL_JOB = "stir:1:1:1:0"
LONGEST_WAIT_FOR_COMPILERS = 60


@dataclass(frozen=True)
class Start:
    """In seconds."""

    process: float
    loop: float


def await_compilers(reprise: Path) -> None:
    """A compiler outlives the program that started it."""
    deadline = time.monotonic() + LONGEST_WAIT_FOR_COMPILERS
    search = ["pgrep", "--exact", "--full", f"{reprise} prepare"]
    while time.monotonic() < deadline and subprocess.run(search, stdout=subprocess.DEVNULL).returncode == 0:
        time.sleep(0.05)


def starts(command: list[str], reprise: Path, warm_runs: int) -> list[Start]:
    """The first, the second and the median of the rest."""
    runs = []
    with tempfile.TemporaryDirectory(prefix="reprise-bench-") as caches:
        environment = {name: value for name, value in os.environ.items() if name != "OPENCL_LAYERS"}
        environment |= {name: tempfile.mkdtemp(dir=caches) for name in CACHE_VARIABLES}
        for _ in range(2 + warm_runs):
            began = time.perf_counter()
            output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout
            process = time.perf_counter() - began
            loop = next(line for line in output.splitlines() if line.startswith("first ")).removeprefix("first ")
            runs.append(Start(process, float(loop)))
            await_compilers(reprise)
    return [*runs[:2], Start(median(run.process for run in runs[2:]), median(run.loop for run in runs[2:]))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", default=DEFAULT_JOBS, help="default: %(default)s")
    add("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the folder with bin/ and lib/")
    add("--runs", type=int, default=3, help="warm runs, at least 1 (default: %(default)s)")
    options = parser.parse_args()
    reprise = (options.build / "bin/reprise").resolve()
    once = ["timeout", "--kill-after=2", "120", str(options.build / "bin/bench_opencl"), "0", "0"]

    print(f"{'Job':<18}{'Run':<8}{'Process: bare':>14}{'Reprise':>10}{'Loop: bare':>14}{'Reprise':>12}")
    for job in options.jobs:
        bare = starts([*once, TRIVIAL_JOB if job.startswith(NESTED_CASES) else job], reprise, options.runs)
        layer = starts([str(reprise), "run", "--", *once, job], reprise, options.runs)
        for name, peer, ours in zip(("first", "second", "warm"), bare, layer, strict=True):
            print(
                f"{job:<18}{name:<8}{peer.process:>12.3f} s{ours.process:>8.3f} s"
                f"{peer.loop * 1e3:>11.3f} ms{ours.loop * 1e3:>9.3f} ms",
                flush=True,
            )
    return 0


if __name__ == "__main__":
    sys.exit(main())
