// The live kernel. It stays on the device and runs the records that the host writes, one after another, or
// side by side where the host says that they are independent.

// One lane of the leader, between the record with the head `last`, which has ended, and the next.
__RP_FUNCTION void __rp_account_for_record(const private __rp_ring* ring, local __rp_batch* batch, uint lastFlags,
                                           uint4 last, uint nextFlags) {
  if ((lastFlags | nextFlags) & __RP_TELL_TIME) {
    const ulong now = __rp_ring_ticks(), ticks = now - batch->recordAt;
    if (lastFlags & __RP_TELL_TIME) __rp_put_result(ring->host, last.w, ticks, ticks >> 32, 0);
    batch->recordAt = now;
  }
  if (lastFlags & __RP_TELL_END) __rp_tell_host(ring, last.z, ring->instance - 1);
}

#define __RP_RECORD_CASE(n)                                  \
  case n:                                                    \
    __rp_run_record_##n(&m, record, head.x, members, turn); \
    break;

__RP_OUT_OF_LINE void __rp_serve_ring(__rp_ring ring, local __rp_batch* batch, local uint4* records,
                                      const local __rp_aliasing_uint* addresses, local uchar* pool, uint lane) {
  __rp_machine m = {0};
  m.lane = lane;
  m.lanes = __RP_LANES;
  m.pool = pool;
  const uint rank = m.rank = __RP_RESIDENT ? batch->rank : 0;
  for (;;) {
    if (m.rank == 0) __rp_fetch_batch(&ring, batch, records, addresses, lane);
#if __RP_RESIDENT
    if (m.rank != 0) __rp_receive_batch(&ring, batch, records, lane);
#endif
    if (batch->end == 0) return;

    __rp_turn turn = {__RP_HAS_TURN, batch->arrivals, ring.state + __RP_STATE_ARRIVALS};
    const local uint4 *record = records, *lastRecord = records;
    const local uint4* const end = records + batch->end / 4;
    uint lastFlags = 0, lastMembers = 1;
    do {
      const uint4 head = *record;
      const uint members = __RP_RESIDENT ? min(head.y >> 16, batch->widest) : 1;
      // Its groups have had no other record of the company, so they still wait for the company's turn.
      const bool isBeside = __RP_RESIDENT && (head.x & __RP_IS_BESIDE) && record != records &&
                            head.w == lastMembers && head.w + members <= batch->widest;
      if (!isBeside) __rp_pass_turn(&m, &turn, lastMembers, members | (head.y & __RP_HAS_COMPANY));
      const uint firstRank = isBeside ? head.w : 0;
      m.rank = rank - firstRank;
      if (m.rank < members) {
        if (__RP_RARELY(!isBeside && ((lastFlags & __RP_TELL_END) | ((lastFlags | head.x) & __RP_TELL_TIME)))) {
          __rp_await_turn(&m, turn);
          turn.comes = __RP_HAS_TURN;
          if (m.rank == 0 && lane == 0) __rp_account_for_record(&ring, batch, lastFlags, *lastRecord, head.x);
        }
        switch (head.x & __RP_OPERATION_MASK) {
          __RP_LIVE_ENTRIES(__RP_RECORD_CASE)
          default:
            __rp_await_turn(&m, turn);
            __rp_move_memory(head.x & __RP_OPERATION_MASK, record, ring.host, m.rank * __RP_LANES + lane,
                             members * __RP_LANES);
        }
      }
      m.rank = rank;
      lastFlags = head.x | (isBeside ? lastFlags & __RP_TELL_END : 0);
      lastMembers = firstRank + members;
      lastRecord = record;
      record += (head.y & __RP_LENGTH_MASK) / 4;
    } while (record != end);

    __rp_pass_turn(&m, &turn, lastMembers, 1);
    const bool leaves = batch->leaves;
    const uint4 last = *lastRecord;
    if (m.rank == 0) __rp_await_turn(&m, turn);
    if (m.rank == 0 && lane == 0) {
      // The host hears of a stop only together with the kernel's end.
      __rp_account_for_record(&ring, batch, leaves ? lastFlags & ~__RP_TELL_END : lastFlags | __RP_TELL_END, last, 0);
      batch->done = last.z;
      batch->arrivals = turn.arrivals;
    }
    if (m.rank != 0) __rp_group_barrier();
    if (leaves) return;
    if (m.rank == 0 && lane < batch->polled) __rp_delay_poll(lastFlags >> __RP_DELAY_SHIFT);
  }
}

// Whole, though records take them in halves: twice the stores would nearly double NVIDIA's time to compile.
#define __RP_NOTE_ADDRESS(n) addresses[n] = (ulong)__rp_buffer_##n;

kernel __attribute__((reqd_work_group_size(__RP_LANES, 1, 1))) void __rp_live(
    global uint* state, ulong host, uint instance, uint firstRank, uint idleTicks,
    uint sliceTicks __RP_BINDINGS(__RP_DECLARE_BUFFER)) {
  local uchar pool[__RP_POOL_BYTES ? __RP_POOL_BYTES + __RP_FRAME_BYTES : 1] __attribute__((aligned(128)));
  local uint4 records[__RP_BATCH_CELLS * __RP_CELL_WORDS / 4];
  local ulong addresses[__RP_BINDING_COUNT];
  local __rp_batch batch;
  if (!state) return;
  __RP_DECLARE_LANE(ownLane);
  const uint lane = __RP_SERIAL ? 0 : ownLane % __RP_LANES;
  const __rp_ring ring = {state, host, instance, firstRank, idleTicks, sliceTicks};

  if (lane == 0) {
    batch.rank = __RP_RESIDENT ? atomic_inc(state + __RP_STATE_JOINED) - firstRank : 0;
    batch.number = batch.joined = batch.end = 0;
    if (batch.rank == 0) {
      __RP_BINDINGS(__RP_NOTE_ADDRESS)
      batch.cursor = state[__RP_STATE_CURSOR];
      batch.done = state[__RP_STATE_DONE];
      batch.number = state[__RP_STATE_BATCHES];
      batch.arrivals = state[__RP_STATE_ARRIVALS];
      batch.polled = __RP_POLLED_CELLS;
      batch.written = UINT_MAX;
      batch.launchedAt = batch.busyAt = __rp_ticks();
    }
  }
  __rp_group_barrier();
  __rp_serve_ring(ring, &batch, records, (const local __rp_aliasing_uint*)addresses, pool, lane);

  if (lane != 0 || batch.rank != 0) return;
  state[__RP_STATE_CURSOR] = batch.cursor;
  state[__RP_STATE_DONE] = batch.done;
  state[__RP_STATE_BATCHES] = ++batch.number;
  __rp_store_cell(__rp_state_cell(&ring, __RP_STATE_ANNOUNCEMENT),
                  (uint4)(instance, __RP_DISMISS_ALL << 16, 0, batch.number));
  __rp_tell_host(&ring, batch.done, instance);
}
