// The RESOLVE step: admits new records, retires ended ones, and puts those that can start on the ready lists.
// No user code runs meanwhile, so no list of waiters grows while it is read.

__RP_FUNCTION uint __rp_free_slots(const private __rp_machine* m) {
  const local __rp_schedule* s = m->schedule;
  return max((int)(s->step.ringEnd + (m->capacity - s->step.fresh) - s->counters.taken), 0);
}

// How many work-items of parents may run at once, if their children have so many slots.
__RP_FUNCTION uint __rp_parents_for(const private __rp_machine* m, uint slots) {
  return slots / 4 / (__RP_UNBOUNDED ? m->schedule->plan.recordsPerItem : __RP_RECORDS_PER_ITEM);
}

__RP_FUNCTION void __rp_free(const private __rp_machine* m, uint slot) {
  __rp_slot(m, slot)->head.kind = __RP_FREE;
  *__rp_ring_cell(m, __RP_ADD(m, freed, 1U)) = slot;
}

#if __RP_WIDE_ATOMICS
__RP_FUNCTION void __rp_append_ready(const private __rp_machine* m, uint list, uint slot, uint entry, ulong units) {
  const ulong amount = units << __RP_SLOT_BITS | 1;
  const ulong top = __RP_ADD_WITH(m, atom_add, top[list], amount);
  if (top + amount < top) __RP_SET(m, fatal, entry << __RP_FAULT_BITS | __RP_TOO_MANY_ITEMS);
  __rp_list(m, list)[top & __RP_SLOT_MASK] = (top & ~(ulong)__RP_SLOT_MASK) | slot;
}

__RP_FUNCTION void __rp_sum_ready_lists(const private __rp_machine* m) {}
#else
// With 32-bit atomics, appending changes only the list's length. The new cell holds its own units and this flag,
// until the planner turns them into a prefix sum after the step.
#define __RP_UNSUMMED (1UL << 63)
#ifdef __ENDIAN_LITTLE__
#define __RP_LOW_WORD 0
#else
#define __RP_LOW_WORD 1
#endif

__RP_FUNCTION void __rp_append_ready(const private __rp_machine* m, uint list, uint slot, uint entry, ulong units) {
  const uint top = m->alone ? atomic_inc((local uint*)__RP_LOCAL_COUNTER(m, top[list]) + __RP_LOW_WORD)
                            : atomic_inc((global uint*)__RP_GLOBAL_COUNTER(m, top[list]) + __RP_LOW_WORD);
  if (units >= __RP_UNSUMMED >> __RP_SLOT_BITS) __RP_SET(m, fatal, entry << __RP_FAULT_BITS | __RP_TOO_MANY_ITEMS);
  __rp_list(m, list)[top & __RP_SLOT_MASK] = __RP_UNSUMMED | units << __RP_SLOT_BITS | slot;
}

__RP_FUNCTION void __rp_sum_ready_lists(const private __rp_machine* m) {
  local __rp_counters* counters = &m->schedule->counters;
  // The tops were last written through pointers of another type.
  __RP_KEEP_ORDER();
  for (uint list = 0; list < __RP_LISTS; ++list) {
    global ulong* cells = __rp_list(m, list);
    const uint length = __rp_cell_slot(counters->top[list]);
    ulong sum = counters->top[list] - length;
    uint cell = length;
    while (cell && (cells[cell - 1] & __RP_UNSUMMED)) --cell;
    for (; cell < length; ++cell) {
      const uint slot = __rp_cell_slot(cells[cell]);
      const ulong units = cells[cell] - __RP_UNSUMMED - slot;
      cells[cell] = sum | slot;
      sum += units;
      if (sum & __RP_UNSUMMED) {
        counters->fatal = __rp_entry_of(__rp_slot(m, slot)->head.kind) << __RP_FAULT_BITS | __RP_TOO_MANY_ITEMS;
      }
    }
    counters->top[list] = sum | length;
  }
}
#endif

// Readies the record of a launch that may have children, and returns its new kind.
__RP_FUNCTION uint __rp_open_parent(global __rp_record* record, __rp_head head) {
  // Drop an event with no reference and no waiter: it would keep this record alive until all its descendants end.
  if (__RP_ANY_EVENTS && (head.kind & __RP_HAS_EVENT) && !(head.kind & __RP_PARENT) && !head.successor &&
      !record->deps.waiters && !record->event.references && !__RP_PROFILES) {
    head.kind &= ~__RP_HAS_EVENT;
    record->event.serial = 0;
  }
  record->unfinished = 0;
  return head.kind | __RP_PARENT;
}

__RP_FUNCTION void __rp_make_ready(const private __rp_machine* m, uint slot, __rp_head head) {
  global __rp_record* record = __rp_slot(m, slot);
  if (__RP_ANY_EVENTS && (head.kind & __RP_CANCELLED)) {
    if (__rp_entry_of(head.kind) != __RP_NOTHING) __rp_report_fault(m, __RP_FAILED_WAIT, __rp_entry_of(head.kind));
    head.kind = __RP_NOTHING | (head.kind & (__RP_HAS_EVENT | __RP_CANCELLED));
    head.items = 1;
    record->head = head;
  }
  const uint entry = __rp_entry_of(head.kind);
  const bool parent = __RP_ANY_PARENTS && (__rp_traits[entry] & __RP_USES_RUNTIME);
  if (parent) head.kind = __rp_open_parent(record, head);
  if (parent || (head.kind & __RP_TAIL_LAUNCH)) record->head.kind = head.kind & ~__RP_TAIL_LAUNCH;
  if (__RP_TIMED) __rp_times_of(record)->started = __RP_STEP(m, now);

  uint list = parent ? __RP_PARENT_ITEMS : __RP_LEAF_ITEMS;
  ulong units = __rp_count_items(record, head);
  if (__rp_runs_in_groups(entry)) {
    const __rp_extent extent = __rp_extent_of(record, head);
    ++list;
    units = __rp_count_groups(&extent);
    __RP_UPDATE(m, atomic_min, leastKey[parent], __rp_key(entry, __rp_smallest_group(&extent)));
    __RP_UPDATE(m, atomic_max, mostLocal[parent], __rp_local_bytes(head));
    __RP_UPDATE(m, atomic_max, largestGroup[parent], __rp_group_size(head));
    if (__RP_DRAINS && !parent && !(head.kind & __RP_IN_LINE)) __RP_SET(m, needsWave, 1U);
  }
  __rp_append_ready(m, list, slot, entry, units);
}

// A failure travels in the counter itself, since no portable fence would order a separate flag before the decrement.
#define __RP_FAILURE_BIT (1U << 31)

__RP_FUNCTION void __rp_unblock(const private __rp_machine* m, uint slot, bool failed) {
  global __rp_record* record = __rp_slot(m, slot);
  __rp_head head = __rp_head_of(record);
  if (failed) atomic_or(&record->deps.blockers, __RP_FAILURE_BIT);
  const uint blockers = __RP_ANY_EVENTS && (head.kind & __RP_WAITS) ? __rp_add(m, &record->deps.blockers, -1) : 1;
  if ((blockers & ~__RP_FAILURE_BIT) != 1) return;
  if (blockers & __RP_FAILURE_BIT) head.kind |= __RP_CANCELLED;
  __rp_make_ready(m, slot, head);
}

// Unless slots are short, no child starts before the last slice of its parent. Many programs rely on that, even with
// CLK_ENQUEUE_FLAGS_NO_WAIT.
__RP_FUNCTION void __rp_admit(const private __rp_machine* m, uint slot) {
  const global __rp_record* record = __rp_slot(m, slot);
  const uint kind = record->head.kind, flags = __RP_STEP(m, flags);
  if (kind & __RP_UNUSED) return __rp_free(m, slot);
  // A user event may even be complete and gone by now.
  if (kind & (__RP_USER_EVENT | __RP_FREE)) return;
  if (__RP_ANY_PARENTS && (flags & __RP_SLICING) && ((kind & __RP_AWAITS_PARENT) || !(flags & __RP_LOW_ON_SLOTS)) &&
      record->deps.parent && __rp_slot(m, record->deps.parent)->unfinished) {
    __rp_held(m, __RP_STEP(m, heldSide))[__RP_ADD(m, held, 1U)] = slot;
    return;
  }
  __rp_unblock(m, slot, false);
}

__RP_FUNCTION void __rp_reclaim_event(const private __rp_machine* m, uint slot) {
  __rp_slot(m, slot)->event.serial = 0;
  __rp_free(m, slot);
}

__RP_FUNCTION void __rp_complete(const private __rp_machine* m, uint slot, bool failed, bool followed) {
  global __rp_record* record = __rp_slot(m, slot);
  uint waiter = followed ? 0 : record->head.successor;
  for (uint link = record->deps.waiters; waiter || link; waiter = 0) {
    if (!waiter) {
      waiter = link / 2;
      link = __rp_slot(m, waiter)->links[link & 1];
    }
    __rp_unblock(m, waiter, failed);
  }
  if (__RP_PROFILES) {
    global __rp_times* times = __rp_times_of(record);
    times->completed = __RP_STEP(m, now);
    if (times->capture) __rp_write_profile(times, (global ulong*)times->capture);
  }
  // A stale handle reads as success, so a failed event has to stay.
  if (failed || (__RP_PROFILES && record->event.references)) {
    record->event.status = __RP_COMPLETE | (failed ? __RP_FAILED : 0);
  } else {
    __rp_reclaim_event(m, slot);
  }
}

__RP_FUNCTION void __rp_note_end(const private __rp_machine* m, global __rp_record* record, uint kind) {
#if __RP_TIMED
  global __rp_times* times = __rp_times_of(record);
  times->ended = __RP_STEP(m, now);
  if (!__RP_TRACE_ROWS || __rp_entry_of(kind) == __RP_NOTHING) return;
  const __rp_trace_row row = {__rp_entry_of(kind), record->id,     record->parentId,
                              record->depth,       times->started, times->ended};
  const uint place = __RP_ADD(m, traced, 1U);
  if (place < __RP_TRACE_ROWS) m->trace[place] = row;
#endif
}

__RP_FUNCTION void __rp_retire(const private __rp_machine* m, uint item) {
  uint slot = item & __RP_SLOT_MASK;
  if (!slot) return;
  global __rp_record* record = __rp_slot(m, slot);
  if (item & __RP_RELEASED) return __rp_reclaim_event(m, slot);
  const __rp_head head = __rp_head_of(record);
  if (__RP_ANY_PARENTS && (head.kind & __RP_TAIL_LAUNCH)) return __rp_make_ready(m, slot, head);
  __rp_note_end(m, record, head.kind);
  if (!__RP_ANY_EVENTS) return __rp_free(m, slot);

  bool failed = (head.kind & __RP_CANCELLED) || ((head.kind & __RP_USER_EVENT) && (record->event.status & __RP_FAILED));
  bool followed = item & __RP_FOLLOWED, childless = !(head.kind & __RP_PARENT);
  if (!(head.kind & __RP_HAS_EVENT)) {
    const uint scope = record->deps.scope;
    __rp_free(m, slot);
    slot = scope;
    followed = childless = false;
  }
  // A scope with no unfinished record is complete, which may in turn complete the scope that holds it.
  for (; slot; followed = childless = false) {
    record = __rp_slot(m, slot);
    if (!childless) {
      if (failed) atomic_or(&record->event.open, __RP_FAILURE_BIT);
      const uint open = __rp_add(m, &record->event.open, -1);
      if ((open & ~__RP_FAILURE_BIT) != 1) return;
      failed = open & __RP_FAILURE_BIT;
    }
    const uint scope = record->deps.scope;
    __rp_complete(m, slot, failed, followed);
    slot = scope;
  }
}

__RP_FUNCTION void __rp_resolve(const private __rp_machine* m) {
  const uint ended = __RP_STEP(m, first), held = __RP_STEP(m, last), from = __RP_STEP(m, from);
  const uint made = (uint)__RP_STEP(m, to) - from;
  const __rp_share share = __rp_share_items(m, __RP_STEP(m, members), ended + held + made);
  for (uint i = share.first; i < share.end; i += share.stride) {
    if (i < ended) {
      __rp_retire(m, __rp_ended(m)[i]);
    } else {
      const uint k = i - ended;
      __rp_admit(m, k < held ? __rp_held(m, !__RP_STEP(m, heldSide))[k]
                             : __rp_slot_at(m, from + k - held, __RP_STEP(m, ringEnd), __RP_STEP(m, fresh)));
    }
  }
}

// The FIND_DEADLOCK step: nothing is ready, so any launch that is left can never start.
__RP_FUNCTION void __rp_find_deadlock(const private __rp_machine* m) {
  for (uint slot = 1 + m->lane; __RP_ANY_EVENTS && slot < __RP_STEP(m, fresh); slot += m->lanes) {
    const global __rp_record* record = __rp_slot(m, slot);
    const uint kind = record->head.kind;
    if ((kind & __RP_WAITS) && __rp_entry_of(kind) != __RP_NOTHING && (record->deps.blockers & ~__RP_FAILURE_BIT)) {
      __RP_UPDATE(m, atomic_min, stuck, slot);
    }
  }
}
