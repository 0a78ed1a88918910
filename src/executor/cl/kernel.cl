// The executor's kernel. Launched as one work-group, it is the single-group mode; as many, the resident grid; and as
// a wave, it takes the one step that the planner left to the host.

__RP_FUNCTION uint __rp_step_items(const private __rp_machine* m) {
  const uint size = __RP_STEP(m, list) & 1 ? __rp_key_size(__RP_STEP(m, key)) : 1;
  return __rp_divide_up(__rp_window_units(m), __RP_STEP(m, members)) * size;
}

// Every step but PREPARE and AUDIT. With `parents` false, no code that enqueues is reached.
__RP_FUNCTION void __rp_take_step(const private __rp_machine* m, local uint* limits, bool parents) {
  const uint action = __RP_STEP(m, action);
  if (action == __RP_RUN) {
    const bool timed = __RP_ANY_LOOPS && m->lane == 0 && m->rank == 0;
    const ulong began = timed ? __rp_ticks() : 0;
    if (parents && __RP_STEP(m, list) >= __RP_PARENT_ITEMS) {
      __rp_run(*m, true);
    } else {
      __rp_run(*m, false);
    }
    if (__RP_ANY_LOOPS) __rp_meet();
    if (timed) __RP_SET(m, sample, __rp_cost_since(began, __rp_step_items(m)));
  } else if (action == __RP_SETTLE) {
    __rp_settle(m);
  } else if (__RP_RESIDENT && __RP_STEP(m, members) > 1) {
    __rp_run_chain(*m, limits, true);
  } else {
    __rp_run_chain(*m, limits, false);
  }
}

__RP_FUNCTION float __rp_lap(private ulong* since) {
  const ulong ticks = __rp_ticks();
  const float nanoseconds = __RP_HAS_CLOCK ? __rp_nanoseconds(ticks - *since) : __RP_SLICE_NANOSECONDS / 1000;
  *since = ticks;
  return nanoseconds;
}

#if __RP_DRAINS
// The arena is full, and the only running work-item wants a slot. It becomes the planner until no leaf is ready, on a
// copy of the schedule, which the rest of its group may still be reading.
__attribute__((noinline)) static void __rp_drain(__rp_machine m, uint producer) {
  local __rp_schedule* const own = m.schedule;
  local __rp_schedule* const s = m.schedule = own + 1;
  __RP_COPY(local, *s, local, *own);
  s->step.flags = (s->step.flags & ~__RP_SOLE) | __RP_SLICING | __RP_DELEGATED;
#if !__RP_SERIAL
  if (__rp_joined(&m) < 2) return;
#endif
  __rp_ended(&m)[s->step.endedBase] = 0;
  __rp_slot(&m, producer)->unfinished = 1;
  s->plan.phase = __RP_LISTS;
  ulong since = __rp_ticks();
  for (;;) {
    // Work-groups that need the host must wait, and so must the rest of their list.
    const bool teamed = __RP_POOL_BYTES && !s->counters.unteamed;
    if (!__rp_plan_round(&m, teamed ? __RP_PARENT_ITEMS : __RP_LEAF_GROUPS)) break;
#if __RP_SERIAL
    s->step.members = 1;
    __rp_take_step(&m, (local uint*)(own + 2), false);
#else
    s->step.place = __RP_GRID;
    __rp_hand_out(&m, true);
    __rp_gather(&m);
#endif
    __rp_conclude(&m, __rp_lap(&since));
  }
  __rp_slot(&m, producer)->unfinished = 0;
  s->counters.rescan = 1;
  __RP_COPY(local, own->counters, local, s->counters);
  s->plan.phase = own->plan.phase;
  __RP_COPY(local, own->plan, local, s->plan);
  own->step.ringEnd = s->step.ringEnd;
  own->step.fresh = s->step.fresh;
  own->step.barriers = s->step.barriers;
  own->step.heldSide = s->step.heldSide;
  own->step.endedBase = own->counters.ended++;
  __rp_ended(&m)[own->step.endedBase] = producer;
}
#endif

#define __RP_NOTE_BUFFER(n) buffers[n] = (ulong)__rp_buffer_##n;

// `startedAt` is the host's time for the planner, and ~0 for a wave.
kernel __attribute__((reqd_work_group_size(__RP_LANES, 1, 1))) void __rp_execute(__RP_EXECUTOR_PARAMETERS,
                                                                                 ulong startedAt) {
  local struct {
    __rp_schedule schedule[1 + __RP_DRAINS];
    uint limits[2 * (__RP_EDGE + 1)];
  } state;
  local ulong buffers[__RP_BUFFER_COUNT];
  local uchar pool[__RP_POOL_BYTES ? __RP_POOL_BYTES + __RP_FRAME_BYTES : 1] __attribute__((aligned(128)));
  local uint seat;
  local ulong since;
  local __rp_schedule* const s = state.schedule;
  const bool wave = startedAt == ~0UL;
  __rp_machine m = __RP_MACHINE;
  m.schedule = s;
  m.copied = true;
  m.lane = __RP_SERIAL ? 0 : get_local_id(0);
  m.lanes = __RP_LANES;
  m.pool = pool;

  if (m.lane == 0) {
    seat = __RP_RESIDENT && !wave ? atomic_inc(&m.control->grid.joined) : get_group_id(0);
    if (wave || seat == 0) __RP_COPY(local, *s, global, m.control->schedule);
    s->plan.ticket = s->plan.arrivals = s->plan.joined = s->step.barriers = 0;
    s->plan.groups = get_num_groups(0);
    if (!wave && seat == 0) {
      if (s->step.action == __RP_START) {
        __RP_BUFFERS(__RP_NOTE_BUFFER)
      }
      s->step.now = max(s->step.now, startedAt);
      s->plan.pauseAt = s->step.now + __RP_SLICE_NANOSECONDS;
    }
    since = __rp_ticks();
  }
  for (;;) {
    if (m.lane == 0 && !wave) {
      if (seat == 0) {
        ulong lap = since;
        __rp_conclude(&m, __rp_lap(&lap));
        since = lap;
        __rp_plan_step(&m);
      }
#if __RP_RESIDENT
      if (seat != 0) __rp_await_step(&m, seat);
      if (seat == 0 && s->step.place == __RP_GRID) __rp_hand_out(&m, false);
#endif
    }
    __rp_meet();
    const uint action = s->step.action, place = s->step.place;
    if (action >= __RP_PAUSE || (place >= __RP_WAVE && !wave)) break;
    m.alone = place == __RP_ALONE;
    m.rank = seat - !!(s->step.flags & __RP_DELEGATED);
    if (action == __RP_PREPARE) {
      __rp_prepare(&m, buffers);
    } else if (action == __RP_AUDIT) {
      __rp_audit(&m);
    } else {
      __rp_take_step(&m, state.limits, __RP_ANY_PARENTS);
    }
    if (wave) return;
    __rp_meet();
#if __RP_RESIDENT
    if (m.lane == 0 && seat != 0) __rp_increment_release(&m.control->grid.arrived);
    if (m.lane == 0 && seat == 0 && place == __RP_GRID) __rp_gather(&m);
#endif
  }
  if (m.lane != 0) return;
  if (seat == 0) __RP_COPY(global, m.control->schedule, local, *s);
#if __RP_RESIDENT
  __rp_leave_grid(&m, seat);
#endif
}
