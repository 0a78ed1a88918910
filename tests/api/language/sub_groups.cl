// For each range: the parent's two answers, then what the child sees.
#include "nest.h"
#pragma OPENCL EXTENSION cl_khr_subgroups : enable

kernel void ask(global int* out) {
  const size_t items[2] = {20, 6}, group[2] = {10, 3};
  const ndrange_t ranges[] = {ndrange_1D(200, 100), ndrange_1D(96), ndrange_1D(6, 3), ndrange_2D(items, group)};
  for (int i = 0; i < 4; ++i) {
    void (^child)(void) = ^{
      if (get_global_linear_id() == 0) out[8 + 2 * i] = get_max_sub_group_size(), out[9 + 2 * i] = get_num_sub_groups();
    };
    out[2 * i] = get_kernel_max_sub_group_size_for_ndrange(ranges[i], child);
    out[2 * i + 1] = get_kernel_sub_group_count_for_ndrange(ranges[i], child);
    enqueue_kernel(QUEUE, AFTER, ranges[i], child);
  }
}
