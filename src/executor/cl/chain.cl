// The CHAIN and SCRIPT steps: leaves that each wait only for the one before, run with one barrier between them.
// Every work-item follows the records by itself, so nothing else passes between them.

// The grid hands a chain back to one group after this many small launches in a row.
#define __RP_SMALL_STREAK 8

#define __RP_TIMED_LAUNCHES min(4 * __RP_ENTRY_COUNT, 64U)

#define __RP_IN_CHAIN (__RP_IN_LINE | __RP_FOLLOWS)

__RP_FUNCTION void __rp_run_in_teams(private __rp_context* c, uint members, const global __rp_record* record,
                                     __rp_head head) {
  const uint size = __rp_group_size(head);
  uint lane;
  const __rp_share share = __rp_share_groups(c, members, size, __rp_local_bytes(head), &lane);
  __rp_enter(c, record, head);
  // Every lane goes in once, for the gate.
  for (uint group = share.first;; group += share.stride) {
    const bool runs = (ulong)group * size < head.items;
    __rp_seat_group(c, runs ? group : 0);
    __rp_seat_lane(c, lane);
    __rp_run_leaf_group(c, __rp_entry_of(head.kind), record, runs);
    if (((ulong)group + share.stride) * size >= head.items) break;
    __rp_meet_team(c);
  }
}

// Returns true if the record is an edge that ends its loop.
__RP_FUNCTION bool __rp_run_link(private __rp_context* c, uint members, global __rp_record* record, __rp_head head,
                                 bool timed) {
  const private __rp_machine* m = &c->machine;
  const uint entry = __rp_entry_of(head.kind);
  const bool inTeams = __RP_POOL_BYTES && (__rp_traits[entry] & __RP_COOPERATIVE);
  if (entry == __RP_EDGE) return __rp_run_edge(c, record);
  if (timed || entry == __RP_NOTHING) __rp_pass_gate(c);
  if (entry == __RP_NOTHING) return false;
  const ulong began = timed ? __rp_ticks() : 0;
  if (inTeams) {
    __rp_run_in_teams(c, members, record, head);
  } else {
    __rp_enter(c, record, head);
    __rp_run_leaf_items(c, entry, record, 0, __rp_share_items(m, members, head.items));
  }
  if (timed) {
    __rp_meet();
    if (m->lane == 0 && m->rank == 0) __rp_learn_cost(m, entry, __rp_cost_since(began, head.items / members));
  }
  return false;
}

// `limits` has room for two values an entry. They stay as they are during the step, so that all stop at one record.
__RP_FUNCTION void __rp_run_chain(__rp_machine m, local uint* limits, bool wide) {
  const uint members = wide ? __RP_STEP(&m, members) : 1;
  for (uint entry = m.lane; entry <= __RP_EDGE; entry += m.lanes) {
    const float cost = __rp_cost(&m, entry);
    limits[2 * entry] = max(__rp_limit_alone(__RP_CHAIN_NANOSECONDS, cost), (uint)(entry >= __RP_NOTHING));
    if (wide) limits[2 * entry + 1] = __rp_limit_grid(members, cost);
  }
  __rp_meet();

  __rp_context c;
  __rp_open_on(&c, &m);
  c.arrivals = __RP_STEP(&m, barriers);
  // No cost is learned until all members have read them.
  if (wide) __rp_reach_gate(&c, members);
  const bool scripted = __RP_STEP(&m, action) == __RP_SCRIPT, keepsBooks = m.lane == 0 && m.rank == 0;
  __rp_walk w;
  w.base = (global uchar*)(scripted ? __rp_script_record(&m, 0) : __rp_slot(&m, 0));
  w.stride = scripted ? __RP_SCRIPT_UNIT : __RP_SLOT_BYTES;
  w.log = scripted ? 0 : __rp_ended(&m) + __RP_STEP(&m, endedBase);
  w.at = __RP_STEP(&m, first);
  w.head = __rp_head_of(__rp_record_on(&w, w.at));
  w.done = w.warming = w.warmed = 0;
  w.most = __RP_STEP(&m, last);
  uint smallStreak = 0;
  bool stopped = false;
  for (;;) {
    const uint entry = __rp_entry_of(w.head.kind);
    if (__RP_TEAMS && !wide && (w.head.kind & __RP_SMALL)) {
      __rp_run_relay(&c, &w);
    } else {
      const __rp_head next = __rp_head_after(&w, w.head);
      if (!wide) __rp_warm_cache(&w, m.lane - (__RP_LANES - __RP_WARP));
      const bool timed = __RP_ANY_LOOPS && w.done < __RP_TIMED_LAUNCHES && (__rp_traits[entry] & __RP_LOOPS);
      stopped = __rp_run_link(&c, members, __rp_record_on(&w, w.at), w.head, timed);
      if (keepsBooks) __rp_log_link(&w);
      __rp_advance(&w, next);
      if (!wide) __rp_meet();
    }
    const local uint* limit = limits + 2 * __rp_entry_of(w.head.kind);
    if (stopped || !__rp_comes_next(&w, __RP_IN_CHAIN) || !__rp_within(w.head, limit[wide])) break;
    if (wide) {
      smallStreak = __rp_within(w.head, limit[0]) ? smallStreak + 1 : 0;
      if (smallStreak > __RP_SMALL_STREAK) break;
      __rp_reach_gate(&c, members);
      if (entry == __RP_EDGE && (__RP_STEP(&m, flags) & __RP_COUNTS_ITERATIONS)) __rp_pass_gate(&c);
    }
  }
  // Never true, but the driver cannot know, and so keeps the loads that warm the cache.
  if (!__RP_SERIAL && w.most == 0) __RP_SET(&m, chained, w.warmed);
  if (keepsBooks) {
    if (w.log) w.log[w.done - 1] &= ~__RP_FOLLOWED;
    __RP_SET(&m, chained, w.done);
    if (scripted) __RP_SET(&m, cursor, w.at), __RP_SET(&m, stopped, (uint)stopped);
  }
}
