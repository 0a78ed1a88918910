// The executor of a CPU whose driver vectorises kernels: a heavy child runs in a kernel of its own.
// vectorisesKernels = 1
