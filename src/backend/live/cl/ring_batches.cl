// How records reach a work-group's local memory, a batch at a time. The first group to start leads: it polls the host,
// passes a batch on to as many of the others as its records need, and alone decides when the kernel ends.

#define __RP_DISMISS_ALL 0xffffU
// How long the leader gives late groups before it shares a record out among fewer.
#define __RP_JOINING_POLLS 2000

typedef struct {
  // Read by all lanes.
  uint rank;
  uint end;       // Of the batch, in words.
  uint widest;    // The most members of any of its records.
  uint arrivals;  // At the grid barrier, before the batch.
  uint number;    // Of the last batch that was passed on.
  uint cursor;
  uint polled;   // How many cells the next poll reads,
  uint written;  // and how many of them it has found.
  uint leaves;   // The kernel ends after this batch.
  // The first lane's own.
  uint done;
  uint joined;
  ulong launchedAt, busyAt;  // In the executor's ticks,
  ulong recordAt;           // and in the ring's.
} __rp_batch;

typedef struct {
  global uint* state;
  ulong host;
  uint instance;   // Launches of the kernel are numbered from 1.
  uint firstRank;  // How many work-groups the earlier ones had.
  uint idleTicks, sliceTicks;
} __rp_ring;

__RP_FUNCTION ulong __rp_state_cell(const private __rp_ring* ring, uint word) { return (ulong)(ring->state + word); }

__RP_FUNCTION void __rp_tell_host(const private __rp_ring* ring, uint done, uint lastToLeave) {
  __rp_store_cell(ring->host, (uint4)(done, lastToLeave, 0, 0));
}

// Groups that have joined stay until they are dismissed, so nobody waits for one that the device has not started.
__RP_FUNCTION uint __rp_count_joined(const private __rp_ring* ring, local __rp_batch* batch) {
#if __RP_RESIDENT
  for (uint polls = batch->joined ? 1 : __RP_JOINING_POLLS; polls && batch->joined != get_num_groups(0); --polls) {
    batch->joined = __rp_load_acquire(ring->state + __RP_STATE_JOINED) - ring->firstRank;
  }
  return batch->joined;
#else
  return 1;
#endif
}

// One lane takes the whole records among the cells that were found, up to a stop, and gives the records of a company
// work-groups of their own.
__RP_FUNCTION void __rp_delimit_batch(const private __rp_ring* ring, local __rp_batch* batch, local uint4* records) {
  const uint found = min(batch->written, batch->polled), words = found * __RP_CELL_WORDS;
  const ulong now = __rp_ticks();
  // A launch always gets as far as its first batch.
  const bool hasWorked = batch->end != 0;
  if (hasWorked) batch->busyAt = now;
  bool leaves = hasWorked && now - batch->launchedAt > ring->sliceTicks;
  uint end = 0, widest = 1, company = 0, width = 0;
  while (!leaves && end < words) {
    const uint4 head = records[end / 4];
    if (end + (head.y & 0xffff) > words) break;
    leaves = (head.x & __RP_OPERATION_MASK) == __RP_DO_STOP && ring->instance < records[end / 4 + 1].x;
    if (__RP_RESIDENT && __RP_RARELY((head.x & __RP_IS_BESIDE) && end != 0)) {
      records[company / 4].y |= __RP_HAS_COMPANY;
      records[end / 4].w = width;
    } else {
      company = end, width = 0;
    }
    width += head.y >> 16;
    widest = max(widest, width);
    end += head.y & 0xffff;
  }
  batch->leaves = leaves || (end == 0 && now - batch->busyAt > ring->idleTicks);
  if (end == 0) __rp_pause_polling(now - batch->busyAt);
  batch->end = end;
  batch->widest = widest > 1 ? min(widest, __rp_count_joined(ring, batch)) : 1;
  batch->number += batch->widest > 1;
  batch->cursor += end / __RP_CELL_WORDS;
  batch->polled = found >= __RP_POLLED_CELLS ? __RP_BATCH_CELLS : __RP_POLLED_CELLS;
  batch->written = UINT_MAX;
}

__RP_FUNCTION void __rp_delay_poll(uint ticks) {
  if (ticks == 0) return;
  const uint began = __rp_ticks();
  while ((uint)__rp_ticks() - began < ticks) {
  }
}

// Returns with a batch, or when it is time to leave.
__RP_FUNCTION void __rp_fetch_batch(const private __rp_ring* ring, local __rp_batch* batch, local uint4* records,
                                    const local __rp_aliasing_uint* addresses, uint lane) {
  local __rp_aliasing_uint* const words = (local __rp_aliasing_uint*)records;
  do {
    for (uint i = lane; i < batch->polled; i += __RP_LANES) {
      const uint position = batch->cursor + i;
      const uint4 cell = __rp_load_cell(ring->host + __RP_RECORDS_AT + position % __RP_RECORD_CELLS * __RP_CELL_BYTES);
      if (cell.w >> __RP_LAP_SHIFT != position / __RP_RECORD_CELLS + 1) {
        if (i < batch->written) atomic_min(&batch->written, i);
        break;
      }
      words[3 * i] = cell.w & 1 ? addresses[cell.x] : cell.x;
      words[3 * i + 1] = cell.w & 2 ? addresses[cell.y] : cell.y;
      words[3 * i + 2] = cell.w & 4 ? addresses[cell.z] : cell.z;
    }
    __rp_group_barrier();
    if (lane == 0) __rp_delimit_batch(ring, batch, records);
    __rp_group_barrier();
  } while (!batch->end && !batch->leaves);

  if (batch->widest == 1) return;
  const uint cells = batch->end / __RP_CELL_WORDS;
  for (uint i = lane; i < cells; i += __RP_LANES) {
    __rp_store_cell(__rp_state_cell(ring, __RP_STATE_BATCH + 4 * i),
                    (uint4)(words[3 * i], words[3 * i + 1], words[3 * i + 2], batch->number));
  }
  if (lane != 0) return;
  __rp_store_cell(__rp_state_cell(ring, __RP_STATE_ANNOUNCEMENT),
                  (uint4)(ring->instance, batch->widest << 16 | cells, batch->arrivals, batch->number));
}

// The other groups' part. The leader passes on no batch until every member of the one before has run its share.
__RP_FUNCTION void __rp_receive_batch(const private __rp_ring* ring, local __rp_batch* batch, local uint4* records,
                                      uint lane) {
  local __rp_aliasing_uint* const words = (local __rp_aliasing_uint*)records;
  if (lane == 0) {
    const uint rank = batch->rank, seen = batch->number;
    uint4 cell;
    do {
      cell = __rp_load_cell(__rp_state_cell(ring, __RP_STATE_ANNOUNCEMENT));
    } while (cell.x != ring->instance || cell.w == seen || rank >= cell.y >> 16);
    batch->widest = cell.y >> 16;
    batch->leaves = batch->widest == __RP_DISMISS_ALL;
    batch->end = (cell.y & 0xffff) * __RP_CELL_WORDS;
    batch->arrivals = cell.z;
    batch->number = cell.w;
  }
  __rp_group_barrier();
  for (uint i = lane; 3 * i < batch->end; i += __RP_LANES) {
    uint4 cell;
    do {
      cell = __rp_load_cell(__rp_state_cell(ring, __RP_STATE_BATCH + 4 * i));
    } while (cell.w != batch->number);
    words[3 * i] = cell.x, words[3 * i + 1] = cell.y, words[3 * i + 2] = cell.z;
  }
  __rp_group_barrier();
}
