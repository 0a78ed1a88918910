// What a program defines for drivers that lack these built-ins. A driver that has them refuses it.
int work_group_scan_inclusive_max(int x) { return 7 * x; }
int to_local(int x);
int to_local(int x) { return 3 * x; }
__attribute__((overloadable)) int work_group_all(int x, int y) { return x * y; }
int ndrange_2D(int x) { return x + 1; }
int retain_event(int x) { return x + 2; }
int read_pipe(int x) { return x + 3; }

void compute(global int* out) {
  out[0] = work_group_scan_inclusive_max(2);
  out[1] = to_local(2);
  out[2] = work_group_all(3, 3);
  out[3] = ndrange_2D(retain_event(read_pipe(4)));
}

kernel void k(global int* out) {
#ifdef NESTED
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ compute(out); });
#else
  compute(out);
#endif
}
