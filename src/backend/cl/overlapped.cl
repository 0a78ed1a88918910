// Runs launches that do not depend on each other, side by side. Each has a row in the table, and `widest` of the
// kernel's work-groups, of which it may need fewer.

#ifdef __RP_OF_ENTRY

__RP_FUNCTION void __RP_OF_ENTRY(__rp_run_overlapped)(const private __rp_machine* m, const global ulong* arguments,
                                                      uint dimensions, __rp_extent extent, uint localBytes, uint rank,
                                                      uint members) {
  ulong words[(sizeof(__RP_ARGUMENTS) + 7) / 8];
#pragma unroll
  for (uint i = 0; i < sizeof(words) / 8; ++i) words[i] = arguments[i];
  __RP_OF_ENTRY(__rp_run_block)(m, words, dimensions, extent, localBytes, rank, members);
}

#else

typedef struct {
  uint entry, dimensions, members, localBytes;
  ulong arguments;  // Where they are in the table.
  __rp_extent extent;
} __rp_overlapped_launch;

#define __RP_NOTE_ADDRESS(n) addresses[n] = (ulong)__rp_buffer_##n;
#define __RP_OVERLAPPED_CASE(n)                                                                       \
  case n:                                                                                             \
    __rp_run_overlapped_##n(&m, table + row->arguments, row->dimensions, extent, row->localBytes, rank, \
                            row->members);                                                            \
    break;

// `at` is the place of the first row. With `fields`, it is instead that of a list of so many places that hold the
// number of a buffer, and one work-item replaces each by that buffer's address. The addresses follow the list.
kernel __attribute__((reqd_work_group_size(__RP_LANES, 1, 1))) void __rp_overlap(
    global ulong* table, uint at, uint widest, uint fields __RP_BINDINGS(__RP_DECLARE_BUFFER)) {
  local uchar pool[__RP_POOL_BYTES ? __RP_POOL_BYTES + __RP_FRAME_BYTES : 1] __attribute__((aligned(128)));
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

  const uint group = get_group_id(0), rank = group % widest;
  const global __rp_overlapped_launch* const row = (const global __rp_overlapped_launch*)(table + at) + group / widest;
  if (rank >= row->members) return;
  const __rp_extent extent = row->extent;
  switch (row->entry) { __RP_OVERLAPPED_ENTRIES(__RP_OVERLAPPED_CASE) }
}

#endif
