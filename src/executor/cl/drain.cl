// Back-pressure: the arena is full, and the only running work-item wants a slot. It pauses while its children run,
// until no leaf is ready.

#if __RP_DRAINS
// Plans on a copy of the schedule, which the rest of the group may still be reading.
__RP_FUNCTION void __rp_plan_drain(__rp_machine m, uint producer) {
  local __rp_schedule* const own = m.schedule;
  local __rp_schedule* const s = m.schedule = own + 1;
  __RP_COPY(local, *s, local, *own);
  s->step.flags = (s->step.flags & ~__RP_ONLY_ITEM) | __RP_SLICING | __RP_DELEGATED;
#if !__RP_SERIAL
  if (__rp_joined(&m) < 2) return;
#endif
  __rp_ended(&m)[s->step.endedBase] = 0;
  __rp_slot(&m, producer)->unfinished = 1;
  s->plan.phase = __RP_LISTS;
  ulong since = __rp_ticks();
  for (;;) {
    // Work-groups that need the host must wait, and so must the rest of their list.
    const bool inTeam = __RP_POOL_BYTES && !s->counters.needsWave;
    if (!__rp_plan_round(&m, inTeam ? __RP_PARENT_ITEMS : __RP_LEAF_GROUPS)) break;
#if __RP_SERIAL
    s->step.members = 1;
    __rp_take_leaf_step(&m, (local uint*)(own + 2));
#else
    s->step.place = __RP_GRID;
    __rp_publish_step(&m, true);
    __rp_await_members(&m);
#endif
    __rp_finish_step(&m, __rp_lap(&since));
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

#if __RP_SERIAL
__RP_OUT_OF_LINE void __rp_drain(__rp_machine m, uint producer) { __rp_plan_drain(m, producer); }
#else
// An idle warp plans for the producer: a call from user code would cost the whole kernel its registers.
__RP_FUNCTION void __rp_serve_producer(const private __rp_machine* m) {
  volatile local uint* request = &m->schedule->plan.drainRequest;
  if (m->lane == 0) *request = __RP_PRODUCER_DONE;
  if (m->lane != __RP_WARP) return;
  for (uint producer = 0; producer != __RP_PRODUCER_DONE;) {
    __RP_SPIN();
    producer = *request;
    if (!producer) continue;
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (producer != __RP_PRODUCER_DONE) __rp_plan_drain(*m, producer);
    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    *request = 0;
  }
}
#endif
#endif
