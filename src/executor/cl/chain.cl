// The CHAIN and SCRIPT steps: leaves that each wait only for the one before, run with one barrier between them.
// Every work-item follows the records by itself, so nothing else passes between them.

// The grid hands a chain back to one group after this many small launches in a row.
#define __RP_SMALL_STREAK 8

#define __RP_TIMED_LAUNCHES 64

#define __RP_IN_CHAIN (__RP_IN_LINE | __RP_FOLLOWS)

__RP_FUNCTION void __rp_run_in_line(private __rp_context* c, local uchar* pool, uint members,
                                    const global __rp_record* record, __rp_head head) {
  const uint entry = __rp_entry_of(head.kind);
  if (__RP_POOL_BYTES && (__rp_traits[entry] & __RP_COOPERATIVE)) {
    const uint size = __rp_group_size(head);
    uint lane;
    const __rp_share share =
        __rp_share_groups(c, pool, members, head.items == size ? 1 : head.items / size, size, __rp_local_bytes(head), &lane);
    for (uint group = share.first; group < share.end; group += share.stride) {
      __rp_enter(c, record, head);
      __rp_seat_group(c, group);
      __rp_seat_lane(c, lane);
      __rp_run_leaf_group(c, entry, record);
      if (group + share.stride < share.end) __rp_barrier(c, CLK_LOCAL_MEM_FENCE);
    }
    return;
  }
  const __rp_share share = __rp_share_items(&c->machine, members, head.items);
  if (share.first >= share.end) return;
  __rp_enter(c, record, head);
  __rp_run_leaf_items(c, entry, record, 0, share);
}

// `limits` has room for two values an entry. They stay as they are during the step, so that all stop at one record.
__RP_FUNCTION void __rp_run_chain(__rp_machine m, local uchar* pool, local uint* limits, bool wide) {
  const uint members = wide ? __RP_STEP(&m, members) : 1;
  for (uint entry = m.lane; entry <= __RP_EDGE; entry += m.lanes) {
    const float cost = __rp_cost(&m, entry);
    limits[2 * entry] = max(__rp_limit_alone(__RP_CHAIN_NANOSECONDS, cost), (uint)(entry >= __RP_NOTHING));
    if (wide) limits[2 * entry + 1] = __rp_limit_grid(members, cost);
  }
  __rp_meet();

  __rp_context c = {false};
  c.machine = m;
  const bool scripted = __RP_STEP(&m, action) == __RP_SCRIPT;
  global uchar* const base = (global uchar*)(scripted ? __rp_script_record(&m, 0) : __rp_slot(&m, 0));
  const uint stride = scripted ? __RP_SCRIPT_UNIT : __RP_SLOT_BYTES, most = __RP_STEP(&m, last);
  const bool keepsBooks = m.lane == 0 && m.rank == 0;
  global uint* const log = __rp_ended(&m) + __RP_STEP(&m, endedBase);
  uint at = __RP_STEP(&m, first), done = 0, smallStreak = 0, arrivals = __RP_STEP(&m, barriers);
  global __rp_record* record = (global __rp_record*)(base + (ulong)at * stride);
  __rp_head head = record->head;
  bool stopped = false;
  for (;;) {
    // The last record of a chain reads its own head again, which is cheaper than a branch.
    global __rp_record* const next = head.successor ? (global __rp_record*)(base + (ulong)head.successor * stride) : record;
    const __rp_head nextHead = next->head;
    __RP_PREFETCH(next + 1);
    const uint entry = __rp_entry_of(head.kind);
    const bool timed = __RP_ANY_LOOPS && keepsBooks && done < __RP_TIMED_LAUNCHES;
    const ulong began = timed ? __rp_ticks() : 0;
    if (entry == __RP_EDGE) {
      stopped = __rp_run_edge(&m, record);
    } else {
      __rp_run_in_line(&c, pool, members, record, head);
    }
    __rp_meet();
    const float cost = timed ? __rp_cost_since(began, head.items / members) : 0;
    if (wide) __rp_meet_grid(&m, arrivals += members);
    if (timed) __rp_learn_cost(&m, entry, cost);

    const local uint* limit = limits + 2 * __rp_entry_of(nextHead.kind);
    bool follows = ++done != most && !stopped && head.successor && (nextHead.kind & __RP_IN_CHAIN) == __RP_IN_CHAIN &&
                   __rp_within(nextHead, limit[wide]);
    if (wide) {
      smallStreak = __rp_within(nextHead, limit[0]) ? smallStreak + 1 : 0;
      follows &= smallStreak <= __RP_SMALL_STREAK;
    }
    if (keepsBooks && !scripted) log[done - 1] = at | (follows ? __RP_FOLLOWED : 0);
    at = head.successor;
    if (!follows) break;
    record = next;
    head = nextHead;
  }
  if (keepsBooks) {
    __RP_SET(&m, chained, done);
    if (scripted) __RP_SET(&m, cursor, at), __RP_SET(&m, stopped, (uint)stopped);
  }
}
