// Each kernel makes one enqueue that must fail, and stores its status.
#include "nest.h"

kernel void refuse(global int* out, int which) {
  void (^child)(void) = ^{ out[1] = 1; };
  queue_t none = CLK_NULL_QUEUE;
  clk_event_t gate = create_user_event(), marker;
  set_user_event_status(gate, CL_COMPLETE);
  switch (which) {
    case 0: *out = enqueue_kernel(none, AFTER, ONE, child); break;
    case 1: *out = enqueue_kernel(QUEUE, AFTER, ndrange_1D(1 << 20, 1 << 20), child); break;
    case 2: *out = enqueue_kernel(QUEUE, AFTER, ndrange_1D(5, 2), child); break;
    case 3: *out = enqueue_kernel(QUEUE, AFTER, ONE, 1, NULL, NULL, child); break;
    case 4: *out = enqueue_kernel(QUEUE, AFTER, ONE, 0, &gate, NULL, child); break;
    case 5: *out = enqueue_kernel(QUEUE, AFTER, ONE, ^(local void* none) { out[1] = 1; }, out[1]); break;
    case 6: *out = enqueue_kernel(QUEUE, AFTER, ONE, ^(local void* all) { out[1] = 1; }, 1U << 30); break;
    case 7: *out = enqueue_marker(none, 1, &gate, &marker); break;
#ifndef NATIVE
    case 8: {
      clk_event_t invalid = CLK_NULL_EVENT;
      out[1] = is_valid_event(invalid) || invalid != CLK_NULL_EVENT;
      *out = enqueue_kernel(QUEUE, AFTER, ONE, 1, &invalid, NULL, child);
    }
#endif
  }
  release_event(gate);
}
