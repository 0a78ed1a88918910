// The live kernel. It stays on the device and runs the records that the host writes, one after another.

// Returns to the members of the next record when those of the last have all finished it.
__RP_FUNCTION void __rp_follow_record(const private __rp_machine* m, global uint* counter, private uint* arrivals,
                                      uint last, uint next) {
  if (m->rank < last) __rp_group_barrier();
#if __RP_RESIDENT
  if (last == 1 && next == 1) return;
  *arrivals += last;
  if (m->lane == 0 && m->rank < last) __rp_increment_release(counter);
  if (m->rank >= next) return;
  if (m->lane == 0) __rp_await(counter, *arrivals);
  __rp_group_barrier();
#endif
}

// One lane of the leader, between a record that has ended and the one with this head.
__RP_FUNCTION void __rp_account_for_record(const private __rp_ring* ring, local __rp_batch* batch, bool isFirst,
                                           bool isLast, uint4 next) {
  const uint owed = isFirst ? 0 : batch->owed;
  const ulong now = isLast || ((owed | next.x) & __RP_TELL_TIME) ? __rp_ring_ticks() : 0;
  if (owed & __RP_TELL_TIME) {
    const ulong ticks = now - batch->recordAt;
    __rp_put_result(ring->host, batch->owedAt, ticks, ticks >> 32, 0);
  }
  batch->done += !isFirst;
  // The host hears of a stop only together with the kernel's end.
  if (isLast ? !batch->leaves : owed & __RP_TELL_END) __rp_tell_host(ring, batch, ring->instance - 1);
  batch->owed = next.x;
  batch->owedAt = next.w;
  batch->recordAt = now;
  if (isLast) batch->busyAt = now, batch->hasWorked = true;
}

#define __RP_RECORD_CASE(n)                                                                  \
  case n:                                                                                    \
    __rp_run_record_##n(&m, record, head.x >> __RP_RECORD_DIMENSIONS_SHIFT & 3, members); \
    break;

__RP_OUT_OF_LINE void __rp_serve_ring(__rp_ring ring, local __rp_batch* batch, local uint4* records,
                                      const local uint* addresses, local uchar* pool, uint lane) {
  __rp_machine m = {0};
  m.lane = lane;
  m.lanes = __RP_LANES;
  m.pool = pool;
  m.rank = __RP_RESIDENT ? batch->rank : 0;
  for (;;) {
    if (m.rank == 0) __rp_fetch_batch(&ring, batch, records, addresses, lane);
#if __RP_RESIDENT
    if (m.rank != 0) __rp_receive_batch(&ring, batch, records, lane);
#endif
    const uint end = batch->end;
    if (end == 0) return;

    uint arrivals = batch->arrivals;
    for (uint at = 0, last = 1;;) {
      const local uint4* record = records + at / 4;
      const uint4 head = at == end ? (uint4)(0, 0, 1, 0) : *record;
      const uint members = __RP_RESIDENT ? min(head.z, batch->widest) : 1;
      if (at != 0 || members > 1) __rp_follow_record(&m, ring.state + __RP_STATE_ARRIVALS, &arrivals, last, members);
      if (m.rank == 0 && lane == 0) __rp_account_for_record(&ring, batch, at == 0, at == end, head);
      if (at == end) break;
      at += head.y;
      last = members;
      if (m.rank >= members) continue;
      switch (head.x & __RP_OPERATION_MASK) {
        __RP_LIVE_ENTRIES(__RP_RECORD_CASE)
        default:
          __rp_move_memory(head.x & __RP_OPERATION_MASK, record, ring.host, m.rank * __RP_LANES + lane,
                           members * __RP_LANES);
      }
    }
    const bool leaves = batch->leaves;
    __rp_group_barrier();
    if (lane == 0) batch->arrivals = arrivals;
    if (leaves) return;
  }
}

#define __RP_NOTE_ADDRESS(n) \
  addresses[2 * n] = (ulong)__rp_buffer_##n, addresses[2 * n + 1] = (ulong)__rp_buffer_##n >> 32;

kernel __attribute__((reqd_work_group_size(__RP_LANES, 1, 1))) void __rp_live(
    global uint* state, ulong host, uint instance, uint firstRank, uint idleTicks,
    uint sliceTicks __RP_BINDINGS(__RP_DECLARE_BUFFER)) {
  local uchar pool[__RP_POOL_BYTES ? __RP_POOL_BYTES + __RP_FRAME_BYTES : 1] __attribute__((aligned(128)));
  local uint4 records[__RP_BATCH_CELLS * __RP_CELL_WORDS / 4];
  local uint addresses[2 * __RP_BINDING_COUNT];
  local __rp_batch batch;
  if (!state) return;
  __RP_DECLARE_LANE(ownLane);
  const uint lane = __RP_SERIAL ? 0 : ownLane % __RP_LANES;
  const __rp_ring ring = {state, host, instance, firstRank, idleTicks, sliceTicks};

  if (lane == 0) {
    batch.rank = __RP_RESIDENT ? atomic_inc(state + __RP_STATE_JOINED) - firstRank : 0;
    batch.number = batch.joined = batch.hasWorked = 0;
    if (batch.rank == 0) {
      __RP_BINDINGS(__RP_NOTE_ADDRESS)
      batch.cursor = state[__RP_STATE_CURSOR];
      batch.done = state[__RP_STATE_DONE];
      batch.number = state[__RP_STATE_BATCHES];
      batch.arrivals = state[__RP_STATE_ARRIVALS];
      batch.polled = __RP_POLLED_CELLS;
      batch.written = UINT_MAX;
      batch.launchedAt = batch.busyAt = __rp_ring_ticks();
    }
  }
  __rp_group_barrier();
  __rp_serve_ring(ring, &batch, records, addresses, pool, lane);

  if (lane != 0 || batch.rank != 0) return;
  state[__RP_STATE_CURSOR] = batch.cursor;
  state[__RP_STATE_DONE] = batch.done;
  state[__RP_STATE_BATCHES] = ++batch.number;
  __rp_store_cell(__rp_state_cell(&ring, __RP_STATE_ANNOUNCEMENT),
                  (uint4)(instance, __RP_DISMISS_ALL << 16, 0, batch.number));
  __rp_tell_host(&ring, &batch, instance);
}
