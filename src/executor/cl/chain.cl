// The CHAIN and COMMANDS steps: leaves that each wait only for the one before, run with one barrier between them.
// Every lane follows the linked records by itself, so the lanes need no other communication.

// The grid hands a chain back to one group after this many small launches in a row.
#define __RP_SMALL_STREAK 8

#define __RP_TIMED_LAUNCHES min(4 * __RP_ENTRY_COUNT, 64U)

#define __RP_IN_CHAIN (__RP_IN_LINE | __RP_FOLLOWS)

__RP_FUNCTION void __rp_run_in_teams(private __rp_context* c, uint members, const global __rp_record* record,
                                     __rp_head head) {
  __rp_team_loop loop = __rp_begin_team_loop(c, members, __rp_group_size(head), __rp_local_bytes(head), head.items);
  __rp_load_range(c, record, head);
  // A lane without a work-group goes in too, since all must wait at the grid barrier.
  do {
    __rp_run_leaf_group(c, __rp_entry_of(head.kind), record, __rp_enter_team_group(c, &loop));
  } while (__rp_next_team_group(c, &loop));
}

// Returns true if the record is an edge that ends its loop.
__RP_FUNCTION bool __rp_run_record(private __rp_context* c, uint members, global __rp_record* record, __rp_head head,
                                   bool timed) {
  const private __rp_machine* m = &c->machine;
  const uint entry = __rp_entry_of(head.kind);
  const bool inTeams = __RP_POOL_BYTES && (__rp_traits[entry] & __RP_COOPERATIVE);
  if (entry == __RP_EDGE) return __rp_run_edge(c, record);
  if (timed || entry == __RP_NOTHING) __rp_grid_barrier_wait(c);
  if (entry == __RP_NOTHING) return false;
  const ulong began = timed ? __rp_ticks() : 0;
  if (inTeams) {
    __rp_run_in_teams(c, members, record, head);
  } else {
    __rp_load_range(c, record, head);
    __rp_run_leaf_items(c, entry, record, 0, __rp_share_items(m, members, head.items));
  }
  if (timed) {
    __rp_group_barrier();
    if (m->lane == 0 && m->rank == 0) __rp_learn_cost_in_chain(m, head, members, began);
  }
  return false;
}

// A launch with loops can take any time. Once the step has run for too long, the leader lowers its length to `most`:
// a count that no lane reaches before a barrier has shown it the new value, so that all stop at the same record.
__RP_FUNCTION void __rp_watch_clock(const private __rp_machine* m, uint began, uint most) {
  if (__rp_nanoseconds((uint)__rp_ticks() - began) <= __RP_SLICE_NANOSECONDS / 4) return;
  __RP_SET(m, chained, min(__RP_GET(m, chained), most));
}

// `limits` gets each entry's largest launch for one group, and for the grid. They are fixed for the step, so that all
// lanes stop at the same record. `wide` means on the grid.
__RP_FUNCTION void __rp_run_chain(__rp_machine m, local uint* limits, bool wide) {
  const uint members = wide ? __RP_STEP(&m, members) : 1;
  if (!wide) m.rank = 0;
  for (uint entry = m.lane; entry <= __RP_EDGE; entry += m.lanes) {
    const float cost = __rp_cost(&m, entry);
    limits[2 * entry] = max(__rp_limit_in_chain(cost), (uint)(entry >= __RP_NOTHING));
    if (wide) limits[2 * entry + 1] = __rp_limit_grid(members, cost);
  }
  __rp_group_barrier();

  __rp_context c;
  __rp_init_context_on(&c, &m);
  c.arrivals = __RP_STEP(&m, barriers);
  // The leader must not update a cost before every group has read it.
  if (wide) __rp_grid_barrier_arrive(&c, members);
  const bool fromHost = __RP_STEP(&m, action) == __RP_COMMANDS, isLeader = m.lane == 0 && m.rank == 0;
  __rp_cursor w;
  w.base = (global uchar*)(fromHost ? __rp_command_record(&m, 0) : __rp_slot(&m, 0));
  w.stride = fromHost ? __RP_COMMAND_UNIT : __RP_SLOT_BYTES;
  w.log = fromHost ? 0 : __rp_ended(&m) + __RP_STEP(&m, endedBase);
  w.at = __RP_STEP(&m, first);
  w.head = __rp_head_of(__rp_record_on(&w, w.at));
  w.done = w.warming = w.warmed = 0;
  w.most = __RP_STEP(&m, last);
  uint smallStreak = 0;
  bool stopped = false, overdue = false;
  const uint began = __RP_ANY_LOOPS ? __rp_ticks() : 0;
  for (;;) {
    const uint entry = __rp_entry_of(w.head.kind);
    if ((__RP_ALL_TRAITS & __RP_LIGHT) && !wide && (w.head.kind & __RP_SMALL)) {
      __rp_run_pipeline(&c, &w);
    } else {
      const __rp_head next = __rp_head_after(&w, w.head);
      if (!wide) __rp_warm_cache(&w, m.lane - (__RP_LANES - __RP_WARP));
      const bool loops = __RP_ANY_LOOPS && (__rp_traits[entry] & __RP_LOOPS);
      const bool timed = loops && w.done < __RP_TIMED_LAUNCHES;
      // On the grid this load overlaps the wait at the barrier.
      uint most = wide && loops ? __RP_GET(&m, chained) : ~0U;
      stopped = __rp_run_record(&c, members, __rp_record_on(&w, w.at), w.head, timed);
      if (isLeader) __rp_log_record(&w);
      __rp_advance(&w, next);
      if (loops && isLeader) __rp_watch_clock(&m, began, w.done + (wide ? 2 : 0));
      if (!wide) __rp_group_barrier();
      if (!wide && loops) most = __RP_GET(&m, chained);
      overdue = loops && w.done >= most;
    }
    const local uint* limit = limits + 2 * __rp_entry_of(w.head.kind);
    if (stopped || overdue || !__rp_comes_next(&w, __RP_IN_CHAIN) || !__rp_within(w.head, limit[wide])) break;
    if (wide) {
      smallStreak = __rp_within(w.head, limit[0]) ? smallStreak + 1 : 0;
      if (smallStreak > __RP_SMALL_STREAK) break;
      __rp_grid_barrier_arrive(&c, members);
      if (entry == __RP_EDGE && (__RP_STEP(&m, flags) & __RP_COUNTS_ITERATIONS)) __rp_grid_barrier_wait(&c);
    }
  }
  // Never true, but the driver cannot know, and so keeps the loads that warm the cache.
  if (!__RP_SERIAL && w.most == 0) __RP_SET(&m, chained, w.warmed);
  if (isLeader) {
    if (w.log) w.log[w.done - 1] &= ~__RP_FOLLOWED;
    __RP_SET(&m, chained, w.done);
    if (fromHost) __RP_SET(&m, cursor, w.at), __RP_SET(&m, stopped, (uint)stopped);
  }
}
