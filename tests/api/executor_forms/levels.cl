// A parent enqueues a few children, and the next level as a launch that waits for them all.

#define ENQUEUE(items, ...) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(items), __VA_ARGS__)

// At every `period`th level, the first child leaves its work to children of its own.
#define CHILD(n)                                                                \
  if (n < children) {                                                           \
    ENQUEUE(width, 0, NULL, &done[n], ^{                                        \
      const uint added = *total + n;                                            \
      if (n == 0 && level % period == period - 1) {                             \
        ENQUEUE(1, ^{ atomic_add(sum, added); });                               \
      } else {                                                                  \
        atomic_add(sum, added);                                                 \
      }                                                                         \
    });                                                                         \
  }

kernel void levels(global uint* total, global uint* sum, uint children, uint width, uint period, uint level, uint last) {
  *total = *total * 3 + *sum;
  *sum = 0;
  if (level == last) return;
  clk_event_t done[5];
  CHILD(0) CHILD(1) CHILD(2) CHILD(3) CHILD(4)
  ENQUEUE(1, children, done, NULL, ^{ levels(total, sum, children, width, period, level + 1, last); });
}
