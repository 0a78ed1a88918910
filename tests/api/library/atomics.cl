typedef struct {
  atomic_int sum, least;
  atomic_uint greatest, bits;
  atomic_long wide;
  atomic_float total;
  atomic_flag first;
  int firsts, groups;
} Tally;

void addFloat(volatile atomic_float* total, float value) {
  float seen = atomic_load_explicit(total, memory_order_relaxed, memory_scope_all_svm_devices);
  while (!atomic_compare_exchange_weak(total, &seen, seen + value)) {
  }
}

kernel void count(global Tally* tally) {
  local atomic_uint arrived;
  const int id = get_global_id(0);
  const memory_order order = memory_order_acq_rel;
  if (get_local_id(0) == 0) atomic_init(&arrived, 0);
  work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
  atomic_fetch_add_explicit(&tally->sum, id, order, memory_scope_device);
  atomic_fetch_min(&tally->least, -id);
  atomic_fetch_max(&tally->greatest, (uint)-id);
  atomic_fetch_or(&tally->bits, 1U << id % 8);
  atomic_fetch_sub(&tally->wide, 1L << 32);
  addFloat(&tally->total, 0.5f);
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
  if (!atomic_flag_test_and_set(&tally->first)) ++tally->firsts;
  if (atomic_fetch_add(&arrived, 1) == get_local_size(0) - 1) atomic_inc(&tally->groups);
}
