// A parent enqueues a few children, and the next level as a launch that waits for them all.

#define ENQUEUE(items, ...) \
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), __VA_ARGS__)

// At every `period`th level, the first child leaves its work to children of its own. The last level has `leaves`.
kernel void levels(global uint* total, global uint* sum, uint children, uint width, uint period, uint left,
                   uint leaves) {
  *total = *total * 3 + *sum;
  *sum = 0;
  clk_event_t done[5];
  for (uint n = 0; n < (left ? children : leaves); ++n) {
    if (!left) {
      ENQUEUE(1, ^{ atomic_inc(sum); });
      continue;
    }
    ENQUEUE(width, 0, NULL, &done[n], ^{
      const uint added = *total + n;
      if (n == 0 && left % period == 0) {
        ENQUEUE(1, ^{ atomic_add(sum, added); });
      } else {
        atomic_add(sum, added);
      }
    });
  }
  if (left) ENQUEUE(1, children, done, NULL, ^{ levels(total, sum, children, width, period, left - 1, leaves); });
}
