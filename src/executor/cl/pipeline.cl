// Software pipelining for small launches in a chain. Reading a record takes longer than such a launch does, so the
// executor's group divides into teams that take the launches in turn: each reads its record while the others run.

#define __RP_IN_PIPELINE (__RP_SMALL | __RP_FOLLOWS)

#define __RP_SMALL_CASE(n)                                    \
  case n:                                                     \
    __rp_run_small_##n(c, record, w->head, w->done != first); \
    break;

// Moves on by one record, if the run goes on.
__RP_FUNCTION bool __rp_skip_record(private __rp_cursor* w) {
  __rp_advance(w, __rp_head_after(w, w->head));
  return __rp_comes_next(w, __RP_IN_PIPELINE);
}

// Moves on to the team's next turn, without a branch for each record. Where the run ends before that, it stays.
__RP_FUNCTION bool __rp_skip_to_next_turn(private __rp_cursor* w, __rp_head next) {
  uint kinds = next.kind, at = w->head.successor;
#pragma unroll
  for (uint i = 1; i < __RP_PIPELINE_TEAMS; ++i) {
    at = next.successor;
    next = __rp_head_after(w, next);
    kinds &= next.kind;
  }
  if ((kinds & __RP_IN_PIPELINE) != __RP_IN_PIPELINE || w->most - w->done <= __RP_PIPELINE_TEAMS) return false;
  w->done += __RP_PIPELINE_TEAMS;
  w->at = at;
  w->head = next;
  return true;
}

__RP_FUNCTION void __rp_run_pipeline(private __rp_context* c, private __rp_cursor* w) {
#if __RP_TEAMS
  const uint team = c->machine.lane / __RP_PIPELINE_LANES, lane = c->machine.lane % __RP_PIPELINE_LANES,
             first = w->done;
  bool going = true;
  for (uint i = 0; i < team && going; ++i) going = __rp_skip_record(w);
  if (going) {
    __rp_head next;
    do {
      const global __rp_record* record = __rp_record_on(w, w->at);
      next = __rp_head_after(w, w->head);
      const bool signalsNext = ((next.kind & __RP_IN_PIPELINE) == __RP_IN_PIPELINE) & (w->done + 1 != w->most);
      switch (__rp_entry_of(w->head.kind)) { __RP_LIGHT_ENTRIES(__RP_SMALL_CASE) }
      if (signalsNext) __rp_team_signal((team + 1) % __RP_PIPELINE_TEAMS, 2 * __RP_PIPELINE_LANES);
      if (lane == 0) __rp_log_record(w);
      __rp_warm_cache(w, lane - (__RP_PIPELINE_LANES - __RP_WARP));
    } while (__rp_skip_to_next_turn(w, next));
    while (__rp_skip_record(w)) {
    }
  }
  __rp_group_barrier();
#endif
}
