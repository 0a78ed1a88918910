"""Solves a Poisson problem with PyOpenCL kernels: launched from Python, and as one loop that the device ends.

usage: python3 conjugate_gradients.py [SECONDS]

The two take turns for so long, since a loop runs unfused until its fused kernel is compiled.
"""

import statistics
import sys
import time
from pathlib import Path
from typing import cast

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

import reprise

SIDE = 64
GROUP = 256
MOST_ITERATIONS = 10_000
TOLERANCE = 1e-5


class Solver:
    def __init__(self, queue: cl.CommandQueue, b: np.ndarray) -> None:
        self.queue, self.b = queue, b
        program = cl.Program(queue.context, Path(__file__).with_suffix(".cl").read_text()).build()
        self.multiply, self.advance, self.turn = program.multiply, program.advance, program.turn
        self.sizes = (b.size // 4,), (GROUP,)
        self.x, self.r, self.p, self.q = (cl_array.empty(queue, b.shape, np.float32) for _ in range(4))
        self.pq_parts, self.rr_parts = (cl_array.empty(queue, b.size // 4 // GROUP, np.float32) for _ in range(2))
        self.rr, self.next_rr = (cl_array.empty(queue, 1, np.float32) for _ in range(2))
        self.converged = cl_array.empty(queue, 1, np.uint32)
        self.limit = np.float32(TOLERANCE**2 * np.vdot(b, b))

        loop = reprise.Loop(queue)
        loop.add(self.multiply, *self.sizes, self.p, self.q, self.pq_parts, np.uint32(SIDE))
        loop.add(self.advance, *self.sizes, self.x, self.r, self.p, self.q, self.pq_parts, self.rr, self.rr_parts)
        loop.add(
            self.turn, *self.sizes, self.p, self.r, self.rr_parts, self.rr, self.next_rr, self.limit, self.converged
        )
        self.loop = loop.swap(self.rr, self.next_rr).until(self.converged)

    def reset(self) -> None:
        self.x.set(np.zeros_like(self.b))
        self.r.set(self.b)
        self.p.set(self.b)
        self.rr.set(np.array([np.vdot(self.b, self.b)], np.float32))

    def as_loop(self) -> int:
        return self.loop.run(MOST_ITERATIONS).wait()

    def from_python(self) -> int:
        x, r, p, q, rr, next_rr = (array.data for array in (self.x, self.r, self.p, self.q, self.rr, self.next_rr))
        pq_parts, rr_parts, converged = self.pq_parts.data, self.rr_parts.data, cast(cl.Buffer, self.converged.data)
        side, flag, iterations = np.uint32(SIDE), np.zeros(1, np.uint32), 0
        while not flag[0] and iterations < MOST_ITERATIONS:
            self.multiply(self.queue, *self.sizes, p, q, pq_parts, side)
            self.advance(self.queue, *self.sizes, x, r, p, q, pq_parts, rr, rr_parts)
            self.turn(self.queue, *self.sizes, p, r, rr_parts, rr, next_rr, self.limit, converged)
            cl.enqueue_copy(self.queue, flag, converged)
            rr, next_rr = next_rr, rr
            iterations += 1
        return iterations


def is_solution(x: np.ndarray, b: np.ndarray) -> bool:
    padded = np.pad(x.astype(np.float64), 1)
    product = 4 * padded[1:-1, 1:-1] - padded[:-2, 1:-1] - padded[2:, 1:-1] - padded[1:-1, :-2] - padded[1:-1, 2:]
    # Single precision leaves the true residual above the one that the solver tracks.
    return bool(np.linalg.norm(b - product) < 100 * TOLERANCE * np.linalg.norm(b))


def main() -> int:
    reprise.enable()
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    b = np.random.default_rng(1).standard_normal((SIDE, SIDE), np.float32)
    solver = Solver(queue, b)

    ways = {"from Python": solver.from_python, "as a loop": solver.as_loop}
    times: dict[str, list[float]] = {name: [] for name in ways}
    results: set[tuple[int, bytes]] = set()
    end = time.perf_counter() + float(sys.argv[1] if len(sys.argv) > 1 else 5)
    while not results or time.perf_counter() < end:
        for name, solve in ways.items():
            solver.reset()
            start = time.perf_counter()
            iterations = solve()
            times[name].append((time.perf_counter() - start) / iterations)
            results.add((iterations, solver.x.get().tobytes()))

    right = len(results) == 1 and is_solution(solver.x.get(), b)
    print(f"On {queue.device.name}\n{b.size} unknowns, {iterations} iterations  {'right' if right else 'WRONG'}")
    for name, all_times in times.items():
        print(f"{name}: {1e6 * statistics.median(all_times[len(all_times) // 2 :]):.1f} us an iteration")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
