"""Starts the benchmark programs. A process that begins with empty caches has a cold first run."""

import os
import subprocess
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

CACHE_VARIABLES = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")


@dataclass(frozen=True)
class Timing:
    """In seconds. `submit` is the part of `warm` that the enqueue calls took."""

    job: str
    cold: float
    warm: float
    submit: float
    device: str
    # Of the output, from a job that has no expected result to check it against.
    digest: str


@dataclass(frozen=True)
class Failure:
    job: str
    reason: str


Outcome = Timing | Failure


def median_outcome(outcomes: list[Outcome]) -> Outcome:
    """Each time's median, or the first failure."""
    timings = []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            return outcome
        timings.append(outcome)
    return replace(
        timings[0],
        cold=median(timing.cold for timing in timings),
        warm=median(timing.warm for timing in timings),
        submit=median(timing.submit for timing in timings),
    )


@dataclass
class Side:
    """A way to run jobs. It runs each only once, however many rows need it."""

    command: list[str]
    settle: float
    runs: int
    timeout: float
    empty_caches: bool
    environment: dict[str, str] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def outcome(self, job: str) -> Outcome:
        if job not in self.outcomes:
            self.run_together([job])
        return self.outcomes[job]

    def run_together(self, jobs: list[str]) -> None:
        # A compiler outlives the program that started it, and may still be writing there.
        with tempfile.TemporaryDirectory(prefix="reprise-bench-", ignore_cleanup_errors=True) as caches:
            environment = {name: value for name, value in os.environ.items() if name != "OPENCL_LAYERS"}
            for name in CACHE_VARIABLES if self.empty_caches else ():
                environment[name] = tempfile.mkdtemp(dir=caches)
            # timeout(1) ends the whole process group, so nothing stays behind on the device.
            command = ["timeout", "--kill-after=2", str(self.timeout), *self.command, str(self.settle), str(self.runs)]
            done = subprocess.run(
                [*command, *jobs], env=environment | self.environment, capture_output=True, text=True, errors="replace"
            )
        reason = done.stderr.strip() or f"exit status {done.returncode}"
        if done.returncode == 124:
            reason = f"not finished after {self.timeout:g} s"
        self.outcomes |= {job: Failure(job, reason) for job in jobs}
        digest = ""
        for line in done.stdout.splitlines():
            if line.startswith("digest "):
                digest = line.removeprefix("digest ")
            elif line.startswith("result "):
                _, job, cold, warm, submit, device = line.split(" ", 5)
                self.outcomes[job] = Timing(job, float(cold), float(warm), float(submit), device, digest)
        # A crash at exit spoils the last result too.
        if done.returncode != 0 and isinstance(self.outcomes[jobs[-1]], Timing):
            self.outcomes[jobs[-1]] = Failure(jobs[-1], reason)


def intel_environment(prefix: Path) -> dict[str, str]:
    """Selects the driver of a conda environment that holds intel-opencl-rt."""
    return {"OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors"), "LD_PRELOAD": str(prefix / "lib/libstdc++.so.6")}
