// The SEQUENCE step: a few small launches, such as a parent's children and the launch that waits for them, run in the
// planner's group in the order in which they were made, and so do the launches that they make. None passes through a
// ready list, and one RESOLVE step retires them all afterwards.

#if __RP_SEQUENCES

// More new records than this gain from running side by side.
#define __RP_LONGEST_BACKLOG 8U
// About what the steps cost that a launch is spared.
#define __RP_SEQUENCE_NANOSECONDS (4 * __RP_ALONE_NANOSECONDS)

// `backlog` counts this record and the newer ones. All but the last, which mostly waits, might have run side by side.
__RP_FUNCTION bool __rp_is_short(const private __rp_machine* m, __rp_head head, uint backlog) {
  const float nanoseconds = __rp_cost(m, __rp_entry_of(head.kind)) * max(head.items, __RP_LANES);
  return (nanoseconds * max(backlog - 1, 1U) <= __RP_SEQUENCE_NANOSECONDS) |
         ((backlog == 1) & (head.items <= __RP_WARP));
}

__RP_FUNCTION bool __rp_fits_sequence(const private __rp_machine* m, __rp_head head, uint spareSlots) {
  const uint entry = __rp_entry_of(head.kind);
  const uint traits = __rp_traits[entry] & (__RP_USES_RUNTIME | __RP_COOPERATIVE | __RP_ISOLATED);
  const bool plainParent =
      traits == __RP_USES_RUNTIME && (head.items == 1 || head.items <= __rp_parents_for(m, spareSlots));
  return (plainParent | !!(head.kind & __RP_IN_LINE) | (entry == __RP_NOTHING)) & !(head.kind & __RP_CANCELLED);
}

// Admits the oldest new launch and makes it the sequence's next, if it can start and is small.
__RP_FUNCTION bool __rp_extend_sequence(const private __rp_machine* m) {
  local __rp_schedule* s = m->schedule;
  local __rp_sequence* turn = &s->plan.sequence;
  const uint free = __rp_free_slots(m), taken = s->counters.taken;
  turn->slot = 0;
  if ((free <= m->capacity / 2) | !!s->counters.exhausted) return false;
  for (uint position = s->plan.admitted; taken - position - 1 < __RP_LONGEST_BACKLOG; s->plan.admitted = ++position) {
    const uint slot = __rp_slot_at(m, position, s->step.ringEnd, s->step.fresh);
    global __rp_record* record = __rp_slot(m, slot);
    __rp_head head = __rp_head_of(record);
    const uint blockers = record->deps.blockers;
    if (head.kind & __RP_UNUSED) __rp_ended(m)[s->counters.ended++] = slot | __RP_RELEASED;
    if (head.kind & (__RP_UNUSED | __RP_USER_EVENT)) continue;
    if (!((blockers == 1) & __rp_fits_sequence(m, head, free - m->capacity / 2) &
          __rp_is_short(m, head, taken - position))) {
      return false;
    }
    if (__rp_traits[__rp_entry_of(head.kind)] & __RP_USES_RUNTIME) {
      record->head.kind = head.kind = __rp_open_parent(record, head);
      if (__RP_UNBOUNDED) s->plan.parentItems = head.items;
    }
    record->deps.blockers = 0;
    __rp_ended(m)[s->step.endedBase = s->counters.ended++] = slot;
    s->step.flags = (s->step.flags & ~__RP_ONLY_ITEM) | (head.items == 1 ? __RP_ONLY_ITEM : 0);
    s->plan.admitted = position + 1;
    turn->head = head;
    turn->slot = slot;
    turn->takenBefore = taken;
    turn->began = __rp_ticks();
    return true;
  }
  return false;
}

// The waiters of a launch in a sequence are not yet admitted, so none becomes ready here.
__RP_FUNCTION void __rp_release_waiters(const private __rp_machine* m, global __rp_record* record, uint waiter,
                                        uint link) {
  record->head.successor = record->deps.waiters = 0;
  for (; waiter || link; waiter = 0) {
    if (!waiter) {
      waiter = link / 2;
      link = __rp_slot(m, waiter)->links[link & 1];
    }
    global __rp_record* waiting = __rp_slot(m, waiter);
    const __rp_head head = __rp_head_of(waiting);
    const bool isEmpty = (head.kind & (__RP_ENTRY_MASK | __RP_CANCELLED)) == __RP_NOTHING;
    // A join is newer than the launch that it serves, whose turn would come first.
    if ((--waiting->deps.blockers == 1) & isEmpty & (head.successor != 0)) {
      --__rp_slot(m, head.successor)->deps.blockers;
      waiting->head.successor = 0;
    }
  }
}

// The planner's lane does this between two launches.
__RP_FUNCTION void __rp_continue_sequence(const private __rp_machine* m) {
  local __rp_schedule* s = m->schedule;
  local __rp_sequence* turn = &s->plan.sequence;
  global __rp_record* record = __rp_slot(m, turn->slot);
  const __rp_head head = __rp_head_of(record);
  const uint waiters = record->deps.waiters;
  turn->slot = 0;
  // A RUN step is faster at tail launches. A drain, which asks for a rescan, may have left launches ready.
  if ((head.kind & __RP_TAIL_LAUNCH) || (__RP_DRAINS && s->counters.rescan)) return;
  if (__RP_ANY_LOOPS) __rp_learn_cost(m, __rp_entry_of(head.kind), __rp_cost_since(turn->began, head.items));
  const bool isChildless = s->counters.taken == turn->takenBefore;
  if (isChildless & !!(head.successor | waiters)) __rp_release_waiters(m, record, head.successor, waiters);
  if (__rp_nanoseconds(__rp_ticks() - turn->sequenceBegan) < __RP_SLICE_NANOSECONDS / 8) __rp_extend_sequence(m);
}

#if __RP_DRAINS
__RP_FUNCTION void __rp_serve_producer(const private __rp_machine* m);
#endif

__RP_FUNCTION void __rp_run_sequence(__rp_machine m) {
  m.alone = true;
  m.rank = 0;
  const local __rp_sequence* turn = &m.schedule->plan.sequence;
  for (uint slot = turn->slot; slot; slot = turn->slot) {
    // Not from the record, which a tail launch may already have taken over.
    const __rp_head head = turn->head;
    if ((m.lane < head.items) | (__RP_POOL_BYTES && !(head.kind & __RP_PARENT))) {
      __rp_context c;
      __rp_init_context_on(&c, &m);
      if (head.kind & __RP_PARENT) {
        __rp_begin_producing(&c);
        __rp_run_parent(&c, slot, head, 0, __rp_share_items(&m, 1, head.items), 0);
        __rp_end_producing(&c);
      } else {
        __rp_run_record(&c, 1, __rp_slot(&m, slot), head, false);
      }
    }
#if __RP_DRAINS
    if ((head.kind & __RP_PARENT) && head.items == 1) __rp_serve_producer(&m);
#endif
    __rp_group_barrier();
    if (m.lane == 0) __rp_continue_sequence(&m);
    __rp_group_barrier();
  }
}

// In place of a RESOLVE step, where it would have little to do and nothing else is ready.
__RP_FUNCTION bool __rp_plan_sequence(const private __rp_machine* m) {
  local __rp_schedule* s = m->schedule;
  const local ulong* top = s->counters.top;
  const bool othersAreReady = top[0] | top[1] | top[2] | top[3] | s->counters.held;
  if (othersAreReady || s->counters.ended - 1 >= __RP_LONGEST_BACKLOG || !__rp_extend_sequence(m)) return false;
  s->plan.sequence.sequenceBegan = s->plan.sequence.began;
  return true;
}

#endif
