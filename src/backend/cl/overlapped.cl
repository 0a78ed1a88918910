// Runs launches that do not depend on each other, side by side. Each has a row in the table, and is cut into tasks, one
// for each of its work-groups. The tasks are in the order of their levels.

#ifdef __RP_OF_ENTRY

__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_task)(const private __rp_machine* m, const global ulong* table,
                                                const global __rp_overlapped_launch* row, uint rank, uint after) {
  ulong words[(sizeof(__RP_ARGUMENTS) + 7) / 8];
#pragma unroll
  for (uint i = 0; i < sizeof(words) / 8; ++i) words[i] = table[row->arguments + i];
  const global __rp_extent* given = &row->extent;
  const __rp_extent extent = {{given->items[0], given->items[1], given->items[2]},
                              {given->group[0], given->group[1], given->group[2]},
                              {given->offset[0], given->offset[1], given->offset[2]}};
  const uint dimensions = row->dimensions, localBytes = row->localBytes, members = row->members;
  __rp_await_tasks(m, table, after);
  __RP_OF_ENTRY(__rp_run_block)(m, words, dimensions, extent, localBytes, rank, members);
}

#else

#define __RP_NOTE_ADDRESS(n) addresses[n] = (ulong)__rp_buffer_##n;
#define __RP_OVERLAPPED_CASE(n)                          \
  case n:                                                \
    __rp_run_task_##n(&m, table, row, task.rank, after); \
    break;

// Runs the `count` tasks at `at`, one for each work-group. With `rounds`, it runs them so often, and the work-groups
// take them in turn: one that waits then waits only for groups that have started.
// With `fields`, `at` is instead the place of a list of so many places that hold the number of a buffer, and each is
// replaced by that buffer's address. The addresses follow the list.
kernel __attribute__((reqd_work_group_size(__RP_LANES, 1, 1))) void __rp_overlap(
    global ulong* table, uint at, uint count, uint rounds, uint fields __RP_BINDINGS(__RP_DECLARE_BUFFER)) {
  local uchar pool[__RP_POOL_BYTES ? __RP_POOL_BYTES + __RP_FRAME_BYTES : 1] __attribute__((aligned(128)));
  local uint taken;
  if (!table) return;
  __RP_DECLARE_LANE(lane);
  __rp_machine m = {0};
  m.lane = __RP_SERIAL ? 0 : lane % __RP_LANES;
  m.lanes = __RP_LANES;
  m.pool = pool;
  if (fields) {
    global ulong* const addresses = table + at + fields;
    if (m.lane == 0) {
      __RP_BINDINGS(__RP_NOTE_ADDRESS)
    }
    __rp_group_barrier();
    for (uint i = m.lane; i < fields; i += __RP_LANES) {
      global ulong* const field = table + table[at + i];
      *field = addresses[(ushort)*field];
    }
    return;
  }

  for (uint number = get_group_id(0);;) {
    if (__RP_RESIDENT && rounds) {
      if (m.lane == 0) taken = atomic_inc((global uint*)(table + __RP_TAKEN_AT));
      __rp_group_barrier();
      number = taken;
      if (number >= rounds * count) return;
    }
    const __rp_overlapped_task task = ((const global __rp_overlapped_task*)(table + at))[number % count];
    const global __rp_overlapped_launch* const row = (const global __rp_overlapped_launch*)(table + task.row);
    const uint after = rounds ? number - number % count + task.levelStart : 0;
    switch (row->entry) { __RP_OVERLAPPED_ENTRIES(__RP_OVERLAPPED_CASE) }
#if __RP_RESIDENT
    __rp_group_barrier();
    // A release keeps its warp waiting, so another than the first does it.
    if (rounds && m.lane == __RP_LANES - 1) __rp_increment_release((global uint*)(table + __RP_ENDED_AT));
#endif
    if (!__RP_RESIDENT || !rounds) return;
  }
}

#endif
