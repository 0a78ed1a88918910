#define QUEUE get_default_queue()
#define AFTER CLK_ENQUEUE_FLAGS_WAIT_KERNEL
#define ONE ndrange_1D(1)
// Runs the statements once, in a child.
#define CHILD(...)                     \
  enqueue_kernel(QUEUE, AFTER, ONE, ^{ \
    __VA_ARGS__;                       \
  })
