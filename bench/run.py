#!/usr/bin/env python3
"""Runs each case under the layer and on its peer, checks both results, and prints each ratio beside its target.

The OpenCL device is the first GPU, or else the first device; OCL_ICD_VENDORS narrows the choice. The exit status is 1
if a run failed or gave a wrong result. A missed target does not change it.
"""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from report import HEADER, Result, describe
from rows import Peer, Row, all_rows
from sides import Failure, Outcome, Side, Timing, intel_environment, median_outcome

FORCED_MODES = ("waves", "resident", "single")
DEFAULT_GROUPS = ["enqueue", "loops", "arrays", "waiting", "commands", "overhead", "algorithms"]
# Long enough for a device's clocks to rise. The layer gets --settle instead, since it compiles in the background.
PEER_SETTLE = 0.1
IDENTIFY = Row("", "", "identify", Peer.NONE, once=True)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.programs: Path = options.build / "bin"
        self.sides: dict[str, Side] = {}

    def side(self, command: list[str], settle: float, once: bool, environment: dict[str, str]) -> Side:
        options = self.options
        side = Side(command, settle, 0 if once else options.runs, options.timeout, not options.keep_caches, environment)
        return self.sides.setdefault(repr(side), side)

    def bare(self, row: Row, environment: dict[str, str] | None = None) -> Side:
        return self.side([str(self.programs / row.program)], PEER_SETTLE, row.once, environment or {})

    def layer(self, row: Row, mode: str = "") -> Side:
        command = [str(self.programs / "reprise"), "run", "--", str(self.programs / row.program)]
        settings = {name: value for name, value in (("REPRISE_MEMORY", row.memory), ("REPRISE_MODE", mode)) if value}
        # With kept caches, the full executor is there from the start.
        compiles = row.peer in (Peer.BARE, Peer.GRAPH, Peer.TENTH) or not self.options.keep_caches
        settle = self.options.settle if compiles and row.peer is not Peer.FORCED else PEER_SETTLE
        return self.side(command, settle, row.once, settings)

    def peer(self, row: Row) -> Side | None:
        cuda = self.programs / "bench_cuda"
        if row.peer is Peer.BARE:
            return self.bare(row)
        if row.peer is Peer.TENTH:
            return self.layer(row)
        if row.peer is Peer.INTEL and self.options.intel:
            return self.bare(row, intel_environment(self.options.intel))
        if row.peer in (Peer.DYNAMIC, Peer.GRAPH, Peer.CUB) and cuda.exists():
            return self.side([str(cuda)], PEER_SETTLE, row.once, {})
        return None

    def variants(self, row: Row) -> dict[str, Outcome]:
        if self.options.no_peers:
            return {}
        if row.peer is Peer.FORCED:
            return {mode: self.layer(row, mode).outcome(row.job) for mode in FORCED_MODES}
        side = self.peer(row)
        jobs = row.peer_jobs or (row.job,)
        return {job.removeprefix(f"{row.job}:"): side.outcome(job) for job in jobs} if side else {}

    def measure(self, row: Row, rows: list[Row]) -> Result:
        # The sweep's many points share one process for each mode, so only the first has a cold time.
        if row.peer is Peer.FORCED and row.job not in self.layer(row).outcomes:
            for mode in ("",) if self.options.no_peers else ("", *FORCED_MODES):
                self.layer(row, mode).run_together([other.job for other in rows if other.peer is Peer.FORCED])
        ours, variants = self.layer(row).outcome(row.job), self.variants(row)
        if isinstance(ours, Timing) and any(
            isinstance(one, Timing) and one.digest != ours.digest for one in variants.values()
        ):
            ours = Failure(row.job, "its output differs from the peer's")
        return Result(row, ours, variants)


def median_result(turns: list[Result]) -> Result:
    variants = {name: median_outcome([turn.variants[name] for turn in turns]) for name in turns[0].variants}
    return Result(turns[0].row, median_outcome([turn.ours for turn in turns]), variants)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", default=DEFAULT_GROUPS, help="groups, or starts of case names (default: %(default)s)")
    add("--list", action="store_true", help="list the groups and cases for this device")
    add("--build", type=Path, default=Path(__file__).parent.parent / "build", help="the folder with bin/ and lib/")
    add("--intel", type=Path, metavar="PREFIX", help="a conda environment with intel-opencl-rt, the peer on a CPU")
    add("--no-peers", action="store_true", help="run only the layer's side")
    add("--keep-caches", action="store_true", help="use the usual caches: quicker, but no time is then truly cold")
    add("--runs", type=int, default=5, help="the least number of warm runs (default: %(default)s)")
    add("--turns", type=int, default=1, help="processes for each side, run in turn (default: %(default)s)")
    add("--settle", type=float, default=3, help="seconds of untimed runs in which loops fuse (default: %(default)s)")
    add("--timeout", type=float, default=120, help="seconds that one process may take (default: %(default)s)")
    add("--json", type=Path, metavar="FILE", help="write all results here too, for chart.py")
    return parser.parse_args()


def select(rows: list[Row], patterns: list[str]) -> list[Row]:
    def matches(row: Row, pattern: str) -> bool:
        return row.group == pattern or row.name.startswith(pattern)

    for pattern in patterns:
        if not any(matches(row, pattern) for row in rows):
            sys.exit(f"no group or case matches '{pattern}'; see --list")
    return [row for row in rows if any(matches(row, pattern) for pattern in patterns)]


def as_json(result: Result) -> dict[str, object]:
    return {
        "group": result.row.group,
        "name": result.row.name,
        "peer": result.row.peer.value,
        "targets": result.row.targets,
        "ours": asdict(result.ours),
        "best": asdict(result.best) if result.best else None,
        "variants": {name: asdict(outcome) for name, outcome in result.variants.items()},
    }


def main() -> int:
    options = parse_options()
    turns = [Bench(options) for _ in range(max(options.turns, 1))]
    identity = turns[0].bare(IDENTIFY).outcome(IDENTIFY.job)
    if isinstance(identity, Failure):
        sys.exit(identity.reason)
    rows = all_rows(gpu=identity.device.startswith("GPU"))
    print(identity.device)
    if options.list:
        print("\n".join(f"{row.group:<14}{row.name:<27}{row.peer.value}" for row in rows))
        return 0

    rows = select(rows, options.rows)
    print(HEADER, flush=True)
    results = []
    for row in rows:
        results.append(median_result([turn.measure(row, rows) for turn in turns]))
        print(describe(results[-1]), flush=True)
        if options.json:
            options.json.write_text(json.dumps([as_json(result) for result in results], indent=1))

    timings = [("Reprise", result.ours) for result in results]
    timings += [(result.row.peer.value, result.best) for result in results if result.best]
    for label, device in sorted({(label, timing.device) for label, timing in timings if isinstance(timing, Timing)}):
        print(f"{label} ran on {device}")
    return int(any(result.failed for result in results))


if __name__ == "__main__":
    sys.exit(main())
