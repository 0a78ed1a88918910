import contextlib
import gc
import io
import random
import signal
import threading
import time
import unittest

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from processes import run_script
from pyopencl.tools import ImmediateAllocator, MemoryPool

import reprise

SOURCE = """
kernel void mix_in(global const uint* from, global uint* to, uint value) {
  size_t i = get_global_id(0);
  to[i] = from[i] * 3 + value;
}
kernel void count(global ulong* sum, ulong step, ulong goal, global uint* flags) {
  *sum += step;
  flags[1] = *sum >= goal;
}
kernel void place(global uint* grid, local uint* scratch) {
  scratch[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  grid[get_global_id(1) * 8 + get_global_id(0)] = scratch[1 - get_local_id(0)] + 1;
}
"""
SIZE = 64
FOREVER = 1 << 62


class Loops(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        reprise.enable(fuse="always")
        cls.queue = cl.CommandQueue(cl.create_some_context(interactive=False))
        program = cl.Program(cls.queue.context, SOURCE).build()
        cls.mix_in, cls.count, cls.place = program.mix_in, program.count, program.place

    def zeros(self, shape: int | tuple[int, int] = SIZE, dtype: type = np.uint32) -> cl_array.Array:
        return cl_array.to_device(self.queue, np.zeros(shape, dtype))

    def counting_loop(self, step: object, goal: int) -> tuple["reprise.Loop", cl_array.Array]:
        total, flags = self.zeros(1, np.uint64), self.zeros(2)
        loop = reprise.Loop(self.queue).add(self.count, (1,), None, total, step, np.uint64(goal), flags)
        return loop.until(flags[1:]), total

    def test_repeats_with_swapped_arrays_and_the_iteration_number(self) -> None:
        pool = MemoryPool(ImmediateAllocator(self.queue))
        now, following = (cl_array.zeros(self.queue, SIZE, np.uint32, allocator=pool) for _ in range(2))
        loop = reprise.Loop(self.queue).add(self.mix_in, (SIZE,), None, now, following, reprise.Iteration())
        run = loop.swap(now, following).run(1001)
        self.assertEqual((run.wait(), run.state), (1001, reprise.LoopState.REACHED_MAX))
        self.assertGreater(run.fused_iterations, 900)
        expected = sum(step * 3 ** (1000 - step) for step in range(1001)) % (1 << 32)
        np.testing.assert_array_equal(following.get(), expected)

    def test_refuses_to_swap_the_start_of_a_pooled_array(self) -> None:
        pool = MemoryPool(ImmediateAllocator(self.queue))
        for allocator in (pool, lambda size: pool.allocate(size)):
            now, following = (cl_array.zeros(self.queue, SIZE, np.uint32, allocator=allocator) for _ in range(2))
            with self.assertRaisesRegex(ValueError, "whole buffers"):
                reprise.Loop(self.queue).swap(now[:8], following[:8])
            loop = reprise.Loop(self.queue).add(self.mix_in, (SIZE,), None, now, following, np.uint32(1))
            with self.assertRaisesRegex(ValueError, "whole buffers"):
                loop.swap(now[:-1], following[:-1])
            loop.swap(now, following)

    def test_ends_when_the_device_sets_the_flag(self) -> None:
        loop, total = self.counting_loop(reprise.Iteration(np.uint64), 5050)
        run = loop.run(FOREVER)
        self.assertEqual((run.wait(), run.state, total.get()[0]), (101, reprise.LoopState.FLAG_SET, 5050))

    def test_runs_again_while_pending_and_outlives_its_loop_object(self) -> None:
        loop, total = self.counting_loop(np.uint64(1), FOREVER)
        gate = cl.UserEvent(self.queue.context)
        for _ in range(30):
            loop.run(10, wait_for=[gate])
            loop.enqueue()
        self.assertEqual(loop.run(0).state, reprise.LoopState.PENDING)
        del loop
        gc.collect()
        gate.set_status(cl.command_execution_status.COMPLETE)
        # On another queue, only the array's events can make this wait.
        self.assertEqual(total.get(cl.CommandQueue(self.queue.context))[0], 330)

    def test_takes_ranges_offsets_and_local_memory(self) -> None:
        recorded, direct = self.zeros((4, 8)), self.zeros((4, 8))
        launch = (4, 2), (2, 1)
        self.place(self.queue, *launch, direct.data, cl.LocalMemory(8), global_offset=(2, 1))
        commands = reprise.CommandBuffer(self.queue)
        commands.add(self.place, *launch, recorded, cl.LocalMemory(8), global_offset=(2, 1)).enqueue().wait()
        self.assertEqual(np.count_nonzero(direct.get()), 8)
        np.testing.assert_array_equal(recorded.get(), direct.get())

    def test_random_commands_do_what_numpy_does(self) -> None:
        for seed in range(10):
            choose = random.Random(seed)
            arrays, model = [self.zeros() for _ in range(3)], np.zeros((3, SIZE), np.uint32)
            loop, steps = reprise.Loop(self.queue), []
            for _ in range(choose.randint(1, 8)):
                kind, (a, b), value = choose.randrange(3), choose.sample(range(3), 2), choose.randrange(1 << 32)
                length = choose.randint(1, SIZE)
                to, origin = (slice(start, start + length) for start in choose.choices(range(SIZE - length + 1), k=2))
                steps.append((kind, a, b, value, to, origin))
                if kind == 0:
                    loop.add(self.mix_in, (SIZE,), None, arrays[a], arrays[b].data, np.uint32(value))
                elif kind == 1:
                    loop.copy(arrays[b][to], arrays[a][origin])
                else:
                    loop.fill(arrays[b][to], value)
            for kind, a, b, value, to, origin in steps * loop.run(20).wait():
                if kind == 0:
                    model[b] = model[a] * np.uint32(3) + np.uint32(value)
                else:
                    model[b][to] = model[a][origin] if kind == 1 else value
            np.testing.assert_array_equal([array.get() for array in arrays], model, f"seed {seed}")

    def test_ctrl_c_cancels_after_a_whole_iteration(self) -> None:
        loop, total = self.counting_loop(np.uint64(1), FOREVER)
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        run = loop.run(FOREVER)

        def interrupt() -> None:
            while run.iterations == 0:
                time.sleep(0.01)
            signal.raise_signal(signal.SIGINT)

        with self.assertRaises(KeyboardInterrupt):
            threading.Timer(0.2, interrupt).start()
            run.wait()
        self.assertEqual((run.state, run.iterations), (reprise.LoopState.CANCELLED, total.get()[0]))

    def test_shows_progress(self) -> None:
        with contextlib.redirect_stderr(io.StringIO()) as bar:
            self.counting_loop(np.uint64(1), 500)[0].run(9999).wait(progress=True)
        self.assertIn("500/500", bar.getvalue())

    def test_a_failure_is_raised(self) -> None:
        gate = cl.UserEvent(self.queue.context)
        loop = reprise.Loop(cl.CommandQueue(self.queue.context)).fill(self.zeros(), 1)
        run = loop.run(5, wait_for=[gate])
        gate.set_status(-5)
        with self.assertRaises(reprise.LoopError) as raised:
            run.wait()
        self.assertLess(raised.exception.code, 0)
        self.assertEqual(run.state, reprise.LoopState.FAILED)

    def test_names_the_cause_of_bad_input(self) -> None:
        a, b, one = self.zeros(), self.zeros(), np.uint32(1)
        loop = reprise.Loop(self.queue)
        for error, cause, call in (
            (TypeError, "takes 3 arguments, not 2", lambda: loop.add(self.mix_in, (SIZE,), None, a, b)),
            (ValueError, "local_size", lambda: loop.add(self.mix_in, (8, 8), (8,), a, b, one)),
            (ValueError, "global_size", lambda: loop.add(self.mix_in, (-1,), None, a, b, one)),
            (ValueError, "start there", lambda: loop.add(self.mix_in, (8,), None, a[8:], b, one)),
            (reprise.LoopError, "WORK_", lambda: loop.add(self.mix_in, (1 << 30,), (1 << 30,), a, b, one)),
            (ValueError, "has 256 bytes, and the source 32", lambda: loop.copy(a, b[:8])),
            (ValueError, "differ in type", lambda: loop.copy(a, self.zeros(SIZE, np.float32))),
            (ValueError, "not contiguous", lambda: loop.fill(a[::2], 0)),
            (TypeError, "NumPy scalar", lambda: loop.fill(a.data, 0)),
            (TypeError, "not ndarray", lambda: loop.until(np.zeros(1))),
            (ValueError, "32-bit", lambda: loop.until(self.zeros(8, np.uint8))),
            (ValueError, "whole buffers", lambda: loop.swap(a[8:], b[8:])),
            (ValueError, "whole buffers", lambda: loop.swap(a[:8], b[:8])),
            (ValueError, "max_iterations", lambda: loop.run(-1)),
        ):
            with self.subTest(cause), self.assertRaisesRegex(error, cause):
                call()
        self.assertEqual(loop.fill(a, 7).run(1).wait(), 1)
        np.testing.assert_array_equal(a.get(), 7)
        with self.assertRaisesRegex(reprise.LoopError, "after the first run"):
            loop.fill(a, 0)

    def test_says_that_the_layer_is_off(self) -> None:
        end = run_script("import pyopencl as cl, reprise; reprise.Loop(cl.CommandQueue(cl.create_some_context(False)))")
        self.assertRegex(end.stderr, r"LoopError: .* has no cl_reprise_loop: call reprise.enable\(\)")
