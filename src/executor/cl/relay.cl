// A run of small launches in a chain. Reading a record takes longer than such a launch does, so the executor's group
// divides into teams that take the launches in turn: each has read its record by the time that the team before it ends.

#define __RP_IN_RELAY (__RP_SMALL | __RP_FOLLOWS)

#define __RP_SMALL_CASE(n)                                    \
  case n:                                                     \
    __rp_run_small_##n(c, record, w->head, w->done != first); \
    break;

// Moves on by one record, if the run goes on.
__RP_FUNCTION bool __rp_pass_by(private __rp_walk* w) {
  __rp_advance(w, __rp_head_after(w, w->head));
  return __rp_comes_next(w, __RP_IN_RELAY);
}

// Moves on to the team's next turn, without a branch for each record. Where the run ends before that, it stays.
__RP_FUNCTION bool __rp_pass_round(private __rp_walk* w, __rp_head next) {
  uint kinds = next.kind, at = w->head.successor;
#pragma unroll
  for (uint i = 1; i < __RP_RELAY_TEAMS; ++i) {
    at = next.successor;
    next = __rp_head_after(w, next);
    kinds &= next.kind;
  }
  if ((kinds & __RP_IN_RELAY) != __RP_IN_RELAY || w->most - w->done <= __RP_RELAY_TEAMS) return false;
  w->done += __RP_RELAY_TEAMS;
  w->at = at;
  w->head = next;
  return true;
}

__RP_FUNCTION void __rp_run_relay(private __rp_context* c, private __rp_walk* w) {
#if __RP_TEAMS
  const uint team = c->machine.lane / __RP_RELAY_LANES, lane = c->machine.lane % __RP_RELAY_LANES, first = w->done;
  bool going = true;
  for (uint i = 0; i < team && going; ++i) going = __rp_pass_by(w);
  if (going) {
    __rp_head next;
    do {
      const global __rp_record* record = __rp_record_on(w, w->at);
      next = __rp_head_after(w, w->head);
      const bool handsOn = ((next.kind & __RP_IN_RELAY) == __RP_IN_RELAY) & (w->done + 1 != w->most);
      switch (__rp_entry_of(w->head.kind)) { __RP_LIGHT_ENTRIES(__RP_SMALL_CASE) }
      if (handsOn) __rp_team_signal((team + 1) % __RP_RELAY_TEAMS, 2 * __RP_RELAY_LANES);
      if (lane == 0) __rp_log_link(w);
      __rp_warm_cache(w, lane - (__RP_RELAY_LANES - __RP_WARP));
    } while (__rp_pass_round(w, next));
    while (__rp_pass_by(w)) {
    }
  }
  __rp_meet();
#endif
}
