"""Sums an array with a kernel that halves it and then enqueues itself, on a queue that is passed as an argument.

usage: reprise run -- python3 tree_sum.py
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void halve(queue_t queue, global ulong* values, uint count) {
  if (count == 1) return;
  uint kept = (count + 1) / 2;
  clk_event_t folded;
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(count - kept), 0, NULL, &folded,
                 ^{ values[get_global_id(0)] += values[kept + get_global_id(0)]; });
  enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &folded, NULL, ^{ halve(queue, values, kept); });
  release_event(folded);
}
"""


def main() -> int:
    context = cl.create_some_context(interactive=False)
    device = context.devices[0]
    if device.device_enqueue_capabilities == 0:
        sys.exit(f"{device.name} has no device enqueue; start this with `reprise run --`")
    queue = cl.CommandQueue(context)
    flags = cl.command_queue_properties
    device_queue = cl.CommandQueue(context, properties=flags.ON_DEVICE | flags.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    program = cl.Program(context, SOURCE).build("-cl-std=CL2.0")

    values = np.random.default_rng(1).integers(1 << 32, size=1_000_003, dtype=np.uint64)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    program.halve(queue, (1,), None, device_queue, buffer, np.uint32(values.size))
    total = np.zeros(1, np.uint64)
    cl.enqueue_copy(queue, total, buffer)

    right = total[0] == values.sum()
    print(f"On {device.name}\nsum of {values.size} values: {total[0]}  {'right' if right else 'WRONG'}")
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
