#define RESULTS 4

void collect(global const int* in, global long* out) {
  const int x = in[get_global_linear_id()];
  out += RESULTS * get_global_linear_id();
  out[0] = work_group_reduce_max((float)x);
  out[1] = work_group_scan_inclusive_add((long)x * (1L << 33));
  out[2] = work_group_scan_exclusive_min(x);
  out[3] = work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1);
}

kernel void direct(global const int* in, global long* out) { collect(in, out); }

kernel void parent(global const int* in, global long* out, uint2 items, uint2 group) {
  const size_t range[] = {items.x, items.y}, shape[] = {group.x, group.y};
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_2D(range, shape), ^{
    collect(in, out);
  });
}

// Subtracts the group's least value, and adds the work-item's rank.
kernel void rank(global int* values) {
  const int x = values[get_global_id(0)];
  values[get_global_id(0)] = x - work_group_reduce_min(x) + work_group_scan_exclusive_add(1);
}

kernel void vote(global int* out) {
  const size_t own = get_local_id(0);
  out[own] = 10 * (work_group_any(own == 2) != 0) + (work_group_all(own != 2) != 0);
}
