// The executor's kernel. Launched as one work-group, it is the single-group mode; as many, the resident grid; and as
// a wave, it takes the one step that the planner left to the host.

#define __RP_NOTE_BUFFER(n) buffers[n] = (ulong)__rp_buffer_##n;
#define __RP_ADD_ADDRESS(n) +(ulong)__rp_buffer_##n

// `startedAt` is the host's time for the planner, and ~0 for a wave.
kernel __attribute__((reqd_work_group_size(__RP_LANES, 1, 1))) void __rp_execute(__RP_EXECUTOR_PARAMETERS,
                                                                                 ulong startedAt) {
  local struct {
    __rp_schedule schedule[1 + __RP_DRAINS];
    uint limits[2 * (__RP_EDGE + 1)];
  } state;
  local ulong buffers[__RP_BUFFER_COUNT];
  local uchar pool[__RP_POOL_BYTES ? __RP_POOL_BYTES + __RP_FRAME_BYTES : 1] __attribute__((aligned(128)));
  local uint joinOrder;
  local ulong since;
  // A launch without arguments only makes the driver compile.
  if (!__rp_shared) return;
  __RP_DECLARE_LANE(lane);
  local __rp_schedule* const s = state.schedule;
  const bool wave = startedAt == ~0UL;
  __rp_machine m = __RP_MACHINE;
  m.schedule = s;
  m.copied = true;
  m.lane = __RP_SERIAL ? 0 : lane;
  m.lanes = __RP_LANES;
  m.pool = pool;

  if (m.lane == 0) {
    joinOrder = __RP_RESIDENT && !wave ? atomic_inc(&m.control->grid.joined) : get_group_id(0);
    if (wave || joinOrder == 0) __RP_COPY(local, *s, global, m.control->schedule);
    s->plan.ticket = s->plan.arrivals = s->plan.joined = s->step.barriers = 0;
    s->plan.groups = get_num_groups(0);
    if (!wave && joinOrder == 0) {
      const ulong addresses = (ulong)__rp_variable_memory __RP_BUFFERS(__RP_ADD_ADDRESS);
      if (s->step.action == __RP_START) {
        __RP_BUFFERS(__RP_NOTE_BUFFER)
        s->plan.addresses = addresses;
      }
      if (addresses != s->plan.addresses) s->counters.fatal = __RP_BUFFER_MOVED;
      s->step.now = max(s->step.now, startedAt);
      s->plan.pauseAt = s->step.now + __RP_SLICE_NANOSECONDS;
    }
    since = __rp_ticks();
  }
  for (;;) {
    if (m.lane == 0 && !wave) {
      if (joinOrder == 0) {
        ulong lap = since;
        __rp_finish_step(&m, __rp_lap(&lap));
        since = lap;
        __rp_plan_step(&m);
      }
#if __RP_RESIDENT
      if (joinOrder != 0) __rp_await_step(&m, joinOrder);
      if (joinOrder == 0 && s->step.place == __RP_GRID) __rp_publish_step(&m, false);
#endif
    }
    __rp_group_barrier();
    const uint action = s->step.action, place = s->step.place;
    if (action >= __RP_PAUSE || (place >= __RP_WAVE && !wave)) break;
    m.alone = place == __RP_ALONE;
    m.rank = joinOrder - !!(s->step.flags & __RP_DELEGATED);
    if (action == __RP_PREPARE) {
      __rp_prepare(&m, buffers);
    } else if (action == __RP_FIND_DEADLOCK) {
      __rp_find_deadlock(&m);
    } else if (__RP_ANY_PARENTS && action == __RP_RUN && s->step.list >= __RP_PARENT_ITEMS) {
      __rp_run_parents(&m);
#if __RP_DRAINS && !__RP_SERIAL
      if (s->step.flags & __RP_ONLY_ITEM) __rp_serve_producer(&m);
#endif
#if __RP_SEQUENCES
    } else if (action == __RP_SEQUENCE) {
      __rp_run_sequence(m);
#endif
    } else {
      __rp_take_leaf_step(&m, state.limits);
    }
    if (wave) return;
    __rp_group_barrier();
#if __RP_RESIDENT
    if (m.lane == 0 && joinOrder != 0) __rp_increment_release(&m.control->grid.arrived);
    if (m.lane == 0 && joinOrder == 0 && place == __RP_GRID) __rp_await_members(&m);
#endif
  }
  if (m.lane != 0) return;
  if (joinOrder == 0) __RP_COPY(global, m.control->schedule, local, *s);
#if __RP_RESIDENT
  __rp_leave_grid(&m, joinOrder);
#endif
}
