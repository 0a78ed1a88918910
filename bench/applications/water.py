#!/usr/bin/python3
"""Molecular dynamics of a box of water in OpenMM, timed and reported as bench/timing.hpp does it.

arguments: SETTLE_SECONDS RUNS water:STEPS
"""

import hashlib
import statistics
import sys
import time

import openmm
from openmm import app, unit

UNTIMED_RUNS = 2


def main() -> None:
    settle, runs, job = float(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
    field = app.ForceField("tip3p.xml")
    box = app.Modeller(app.Topology(), [])
    box.addSolvent(field, boxSize=openmm.Vec3(1.6, 1.6, 1.6) * unit.nanometers, neutralize=False)
    system = field.createSystem(box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.7 * unit.nanometers)

    started = time.perf_counter()
    platform = openmm.Platform.getPlatformByName("OpenCL")
    integrator = openmm.VerletIntegrator(0.5 * unit.femtoseconds)
    context = openmm.Context(system, integrator, platform, {"OpenCLPlatformIndex": "0", "DeviceIndex": "0"})
    context.setPositions(box.positions)

    # Each run goes on from the one before it, so both sides make the same number and compare the last.
    def run() -> tuple[float, bytes]:
        start = time.perf_counter()
        integrator.step(int(job.split(":")[1]))
        positions = context.getState(getPositions=True).getPositions(asNumpy=True)
        return time.perf_counter() - start, positions.value_in_unit(unit.nanometers).tobytes()

    timed = [run()]
    cold = time.perf_counter() - started
    if runs:
        time.sleep(settle)
        timed = [run() for _ in range(UNTIMED_RUNS + runs)][UNTIMED_RUNS:]
    warm, output = statistics.median(seconds for seconds, _ in timed), timed[-1][1]
    print("digest", hashlib.sha256(output).hexdigest())
    print("result", job, cold, warm, warm, platform.getPropertyValue(context, "DeviceName"))


if __name__ == "__main__":
    main()
