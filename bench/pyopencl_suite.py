#!/usr/bin/python3
"""Runs PyOpenCL's own tests with the layer and without it, and compares each test's outcome and the times.

It needs Debian's python3-pyopencl, python-pyopencl-doc, python3-mako and python3-pytest. The exit status is 1 if a test
that passes on the bare driver does not pass under the layer.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

TESTS = Path("/usr/share/doc/python-pyopencl-doc/examples")


@dataclass(frozen=True)
class Run:
    outcomes: dict[str, str]
    seconds: float


def outcome_of(case: ElementTree.Element) -> str:
    return next((kind for kind in ("failure", "error", "skipped") if case.find(kind) is not None), "passed")


def run_file(prefix: list[str], file: Path, cache: Path) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder) / "results.xml"
        pytest = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={results}"]
        # PyOpenCL's cache of binaries is each side's own, and the driver's cache is shared.
        environment = os.environ | {"XDG_CACHE_HOME": str(cache), "POCL_CACHE_DIR": str(cache.parent / "pocl")}
        environment.pop("OPENCL_LAYERS", None)
        done = subprocess.run([*prefix, *pytest, str(file)], cwd=folder, env=environment, capture_output=True)
        if done.returncode not in (0, 1):
            sys.exit(f"{file.name} ended with status {done.returncode}:\n{done.stderr.decode(errors='replace')}")
        cases = list(ElementTree.parse(results).iter("testcase"))
    # A name holds the device's address.
    names = [f"{number}:{case.attrib['name'].partition('[')[0]}" for number, case in enumerate(cases)]
    return Run(dict(zip(names, map(outcome_of, cases), strict=True)), sum(float(case.attrib["time"]) for case in cases))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("files", nargs="*", help="such as test_array.py (default: all)")
    add("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the folder with bin/ and lib/")
    add("--runs", type=int, default=3, help="timed runs of each side, after one that fills the caches")
    options = parser.parse_args()
    build = options.build.resolve()
    sides = {"bare": [], "layer": [str(build / "bin/reprise"), "run", "--"]}

    lost = False
    for file in [TESTS / name for name in options.files] or sorted(TESTS.glob("test_*.py")):
        runs: dict[str, list[Run]] = {side: [] for side in sides}
        for _ in range(1 + options.runs):
            for side, prefix in sides.items():
                runs[side].append(run_file(prefix, file, build / "pyopencl-caches" / side))
        seconds = {side: statistics.median(run.seconds for run in runs[side][1:] or runs[side]) for side in sides}
        print(f"{file.name}: bare over layer {seconds['bare'] / seconds['layer']:.2f}x")
        for side in sides:
            print(f"  {side:<6}{seconds[side]:8.2f} s  {dict(Counter(runs[side][-1].outcomes.values()))}", flush=True)
        for name, bare in runs["bare"][-1].outcomes.items():
            for outcome in {run.outcomes.get(name, "missing") for run in runs["layer"]} - {bare}:
                print(f"  {name}: {bare} on the bare driver, {outcome} under the layer")
                lost |= bare == "passed"
    return int(lost)


if __name__ == "__main__":
    sys.exit(main())
